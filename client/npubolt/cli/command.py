"""Separates the user's own command, such as `pytest -x tests`, from the words for `npubolt run`."""

import argparse
import re
from itertools import dropwhile
from typing import NamedTuple

_PYTEST = ("pytest", "py.test")
_PYTHON = re.compile(r"python(3(\.\d+)?)?")
_NEEDLESS = ("-u", "-B")
"""A job's output is always live, and it writes no bytecode."""


class Command(NamedTuple):
    ours: list[str]
    args: list[str]
    runner: str | None = None


def split(words: list[str], parser: argparse.ArgumentParser) -> Command:
    """`words` are those after `run`, and `parser` is the one for them."""
    takes_value = {flag: action.nargs != 0 for action in parser._actions for flag in action.option_strings}
    is_value = has_path = False
    for index, word in enumerate(words):
        ours, rest = words[:index], words[index + 1 :]
        if word == "--" and (has_path or not rest):
            return Command(ours, rest)
        if word == "--":
            return split([*ours, *rest], parser)
        if is_value:
            is_value = False
        elif word.startswith("-"):
            is_value = takes_value.get(word, any(takes for flag, takes in takes_value.items() if flag.startswith(word)))
        elif word in _PYTEST and not has_path:
            return Command(ours, rest, "pytest")
        elif _PYTHON.fullmatch(word) and rest and not has_path and not rest[0].startswith("--"):
            return _python(ours, rest, parser)
        else:
            has_path = True
    return Command(words, [])


def _python(ours: list[str], words: list[str], parser: argparse.ArgumentParser) -> Command:
    words = list(dropwhile(_NEEDLESS.__contains__, words))
    if words[:2] == ["-m", "pytest"]:
        return Command(ours, words[2:], "pytest")
    if not words or words[0].startswith("-"):
        parser.error(f"a job runs `python SCRIPT` or `python -m pytest`, not `python {' '.join(words[:2])}`")
    return Command([*ours, words[0]], words[1:], "python")
