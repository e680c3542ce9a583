"""Keeps this machine's paths out of what users read."""

import codecs
import re
from pathlib import Path


class Redactor:
    """Replaces folders by their aliases. Under the alias ".", paths become relative."""

    def __init__(self, aliases: dict[Path, str]) -> None:
        self._aliases: dict[str, str] = {}
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        self._held = ""
        self.add(aliases)

    def add(self, aliases: dict[Path, str]) -> None:
        # Python may be installed in /usr, which is no secret and may well be a user's own text.
        self._aliases |= {str(path): alias for path, alias in aliases.items() if len(path.parts) > 2}
        self._aliases |= {f"{path}/": "" for path, alias in self._aliases.items() if alias == "."}
        longest_first = sorted(self._aliases, key=len, reverse=True)
        self._pattern = re.compile(
            "|".join(re.escape(path) + ("" if path.endswith("/") else r"(?![\w-])") for path in longest_first)
        )

    def text(self, text: str) -> str:
        return self._pattern.sub(lambda match: self._aliases[match[0]], text)

    def stream(self, data: bytes, final: bool = False) -> str:
        """For output, which arrives cut anywhere: what may be the start of a path is held until the next piece."""
        text = self._held + self._decoder.decode(data, final)
        cut = len(text) if final else self._start_of_unfinished_path(text)
        self._held = text[cut:]
        return self.text(text[:cut])

    def _start_of_unfinished_path(self, text: str) -> int:
        longest = max(map(len, self._aliases))
        for slash in re.compile("/").finditer(text, max(0, len(text) - longest)):
            if any(path.startswith(text[slash.start() :]) for path in self._aliases):
                # Never inside a whole path, as at the slash that follows one.
                whole = (match for match in self._pattern.finditer(text) if match.end() > slash.start())
                return min([slash.start(), *(match.start() for match in whole)])
        return len(text)
