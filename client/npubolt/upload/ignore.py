"""Applies a checkout's .gitignore files. It is for where git cannot be asked, as in many CI images.

A pattern here matches a path itself and never its parents, as in git, which does not enter an ignored folder. pathspec
matches parents too, and so lets `!data/` bring back the ignored files in it.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

# fnmatch knows no classes. None of these starts with "!", which would negate its set.
_CLASSES = {
    "[:alnum:]": "0-9A-Za-z",
    "[:alpha:]": "A-Za-z",
    "[:blank:]": " \t",
    "[:cntrl:]": "\x00-\x1f\x7f",
    "[:digit:]": "0-9",
    "[:graph:]": "0-9!-~",
    "[:lower:]": "a-z",
    "[:print:]": " -~",
    "[:punct:]": ":-@!-/[-`{-~",
    "[:space:]": " \t\n\r",
    "[:upper:]": "A-Z",
    "[:xdigit:]": "0-9A-Fa-f",
}
_CLASS = re.compile("|".join(map(re.escape, _CLASSES)))
_SET = re.compile(rf"\[(!?\]?(?:{_CLASS.pattern}|[^]])*+)\]")


@dataclass(frozen=True)
class _Rule:
    base: Path
    globs: list[str]
    """One for each name in a path below `base`."""
    ignores: bool
    folders_only: bool

    @classmethod
    def parse(cls, base: Path, line: str) -> "_Rule":
        line = re.sub(r"(?<!\\) +$", "", line)
        pattern = line.removeprefix("!").removesuffix("/")
        pattern = re.sub(r"\\(.)|\[\^", lambda match: _literal(match[1]) if match[1] else "[!", pattern)
        globs = pattern.removeprefix("/").split("/") if "/" in pattern else ["**", pattern]
        if globs[-1] == "**":
            globs.append("*")
        return cls(
            base, [_SET.sub(_without_classes, glob) for glob in globs], not line.startswith("!"), line.endswith("/")
        )

    def matches(self, path: Path) -> bool:
        if not fnmatchcase(path.name, self.globs[-1]):  # the quick test, which nearly all fail
            return False
        return _matches(self.globs, path.relative_to(self.base).parts) and (not self.folders_only or path.is_dir())


@dataclass(frozen=True)
class Ignored:
    rules: tuple[_Rule, ...] = ()
    """The last that matches decides."""

    @classmethod
    def above(cls, folder: Path) -> "Ignored":
        """The rules that reach a folder from its checkout. Whoever names an ignored folder wants it all the same."""
        root = next((each for each in (folder, *folder.parents) if (each / ".git").exists()), None)
        if root is None:
            return cls()
        ignored, parent = cls()._with(root, root / ".git/info/exclude"), root
        for name in folder.relative_to(root).parts:
            ignored, parent = ignored.inside(parent), parent / name
            if ignored.covers(parent):
                return cls()
        return ignored

    def inside(self, folder: Path) -> "Ignored":
        return self._with(folder, folder / ".gitignore")

    def covers(self, path: Path) -> bool:
        return next((rule.ignores for rule in reversed(self.rules) if rule.matches(path)), False)

    def _with(self, base: Path, file: Path) -> "Ignored":
        lines = file.read_text(encoding="utf-8-sig", errors="surrogateescape").split("\n") if file.is_file() else []
        return Ignored((*self.rules, *(_Rule.parse(base, line) for line in lines if line and not line.startswith("#"))))


def _matches(globs: Sequence[str], names: Sequence[str]) -> bool:
    reached = {0}  # how many names the globs so far can have matched
    for glob in globs:
        if glob == "**":
            reached = set(range(min(reached, default=len(names) + 1), len(names) + 1))
        else:
            reached = {count + 1 for count in reached if count < len(names) and fnmatchcase(names[count], glob)}
    return len(names) in reached


def _without_classes(characters: re.Match[str]) -> str:
    return f"[{_CLASS.sub(lambda name: _CLASSES[name[0]], characters[1])}]"


def _literal(character: str) -> str:
    return f"[{character}]" if character in "*?[" else character
