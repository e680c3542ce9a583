"""What a Python file refers to. Patterns find it, since parsing a large library would take half a minute.

They may see too much, as in a docstring. That only sends a file more.
"""

import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

_IMPORTED = re.compile(r"import\b[ \t]*(?:\(((?:[\w\s,]++|#.*+)*+)|([\w \t,.*]*+))")
_FROM = re.compile(r"\bfrom\b[ \t]*+([\w.]++)[ \t]*+$")
_STATEMENT_START = re.compile(r"(?:^|[:;])\s*+$")
_LONGEST_START = 300
_IMPORTS_BY_NAME = ("import_module", "__import__", "importorskip", "pytest_plugins")
_COMPUTES = ("import_module", "__import__", "pytest_plugins", "sys.path", "addsitedir", "syspath_prepend")
_COMPUTES_TOO = ("spec_from_file_location", "SourceFileLoader", "runpy", "pkgutil", "sys.executable")
_STRING = re.compile(r"""["']([^"'\n\0{*%\\]{1,300}+)(?=(["'{*%]))""")
_TEST = re.compile(r"^[ \t]*+(?:async )?def test", re.MULTILINE)


class Source:
    def __init__(self, file: Path) -> None:
        text = file.read_bytes().decode("utf-8-sig", "replace")
        self._text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\\\n", " ")

    @property
    def defines_test(self) -> bool:
        return bool(_TEST.search(self._text))

    @property
    def computes_imports(self) -> bool:
        """Whether no reader can tell all that it imports."""
        return any(word in self._text for word in (*_COMPUTES, *_COMPUTES_TOO))

    def imports(self) -> Iterator[str]:
        """Dotted names, with the leading dots of a relative import. The last part need not be a module."""
        for found in _IMPORTED.finditer(self._text):
            before = self._text[max(0, found.start() - _LONGEST_START) : found.start()].rpartition("\n")[2]
            listed = re.sub("#.*", "", found[1]) if found[1] else found[2] or ""
            names = [words[0] for each in listed.split(",") if (words := each.split())]
            if origin := _FROM.search(before):
                yield from (origin[1] + name if origin[1].endswith(".") else f"{origin[1]}.{name}" for name in names)
            elif _STATEMENT_START.search(before):
                yield from names
        if any(word in self._text for word in _IMPORTS_BY_NAME):
            yield from (text for text, _ in self._strings if text.replace(".", "_").isidentifier() and text[0] != ".")

    def paths(self) -> set[str]:
        """Strings that could be relative paths. Of "cases/{name}.json", the folder."""
        texts = (text if end in "\"'" else text.rpartition("/")[0] for text, end in self._strings)
        return {text.lstrip("/") for text in texts if text.strip("./")}

    @cached_property
    def _strings(self) -> list[tuple[str, str]]:
        return _STRING.findall(self._text)
