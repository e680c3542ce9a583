"""Finds the local paths among the arguments for pytest or a script."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from npubolt.files import is_python

_TAKE_TEXT = {"-k", "-m", "-p", "-o", "-W", "-r", "-n", "--override-ini", "--tb", "--capture", "--import-mode"}
_TAKE_OTHER_PATHS = {"-c", "--config-file", "--ignore", "--deselect", "--rootdir", "--confcutdir", "--cov"}


@dataclass(frozen=True)
class PathArgument:
    """A word such as `tests/test_a.py::test_b` or `--cases=cases.json`."""

    index: int
    before: str
    path: Path
    after: str
    is_test: bool

    def spelt(self, name: str) -> str:
        return f"{self.before}{name}{self.after}"


def path_arguments(words: Sequence[str], *, for_pytest: bool) -> Iterator[PathArgument]:
    for index, word in enumerate(words):
        option, before = words[index - 1] if index else "", ""
        if word.startswith("-"):
            option, equals, word = word.partition("=")
            before = option + equals
        name, colons, test = word.partition("::")
        if not name or (for_pytest and option in _TAKE_TEXT):
            continue
        may_be_test = for_pytest and not before and option not in _TAKE_OTHER_PATHS
        # In `--mode benchmark`, only pytest can tell whether a folder of that name is meant.
        is_surely_test = may_be_test and not option.startswith("--")
        if (is_surely_test and is_python(name)) or os.path.isfile(name) or os.path.isdir(name):  # noqa: PTH112, PTH113 - any length
            path, after = absolute(name), "/" if name.endswith("/") else colons + test
            is_test = is_surely_test if path.is_dir() else may_be_test and is_python(name)
            yield PathArgument(index, before, path, after, is_test)


def absolute(path: str | os.PathLike[str]) -> Path:
    # Not `resolve`: a linked file keeps the name and the neighbours that the user sees.
    return Path(os.path.normpath(Path(path).absolute()))
