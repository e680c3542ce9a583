"""`--with` and `--requirements`: turns them into a request's `requirements`."""

import argparse
import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from npubolt.errors import BadInput
from npubolt.models.requirements import parse_requirement
from npubolt.wording import plain

_OPTION = re.compile(r"(--[\w-]+|-\w)[=\s]*(.*)")
_COMMENT = re.compile(r"(^|\s)#.*")
_INCLUDES = ("-r", "--requirement")
_IMPLIED = ("--only-binary", "--prefer-binary")
_SOURCES = ("-i", "--index-url", "--extra-index-url", "-f", "--find-links", "--no-index", "--trusted-host")
_FLAGS = ("--no-index", "--prefer-binary")
_EDITABLE = "The job imports your project from the files that are sent. Remove the line, and list its dependencies"
_CONSTRAINT = "Put the versions on the requirements themselves, as pip-compile does"
_REMEDIES = {
    "-e": _EDITABLE,
    "--editable": _EDITABLE,
    "-c": _CONSTRAINT,
    "--constraint": _CONSTRAINT,
    "--pre": "Name the pre-release in its requirement, as in einops>=0.9.0rc1",
    "--no-binary": "Only wheels are installed. Remove the line",
}


def requirements_of(arguments: argparse.Namespace) -> list[str]:
    listed = [each for path in arguments.requirements for each in read_requirements(path)]
    return list(dict.fromkeys([*listed, *(_checked(each, "--with") for each in arguments.packages)]))


def read_requirements(path: Path, including: tuple[Path, ...] = ()) -> Iterator[str]:
    """Reads pip's format. A line that a job cannot honour is refused, unless it only says where to look."""
    if path.suffix in (".toml", ".py", ".cfg", ".lock", ".yml", ".yaml"):
        raise BadInput(f"{path} is not a requirements file. Export one that has a package on each line, or use --with.")
    try:
        data = path.read_bytes()
    except OSError as error:
        raise BadInput(f"{path} cannot be read: {error.strerror}.") from None
    # Requirements are ASCII, so the encoding of comments does not matter.
    for number, line in _logical_lines(data.decode(json.detect_encoding(data), errors="replace")):
        place = f"{path}:{number}"
        if not (match := _OPTION.fullmatch(line)):
            yield _checked(line, place)
            continue
        option, value = match.groups()
        if option in _INCLUDES and "://" not in value:
            other, chain = path.parent / value.strip("\"'"), (*including, path.resolve())
            if not other.is_file():
                raise BadInput(f"{place}: there is no file {other}.")
            if other.resolve() not in chain:
                yield from read_requirements(other, chain)
        elif option in (*_SOURCES, *_IMPLIED) and len(value.split()) > (option not in _FLAGS):
            raise BadInput(f"{place}: something follows {option}. Put each option and package on its own line.")
        elif option in _SOURCES:
            print(
                plain(f"npubolt: {place}: {option} is ignored: packages come from the server's index."), file=sys.stderr
            )
        elif option not in _IMPLIED:
            remedy = _REMEDIES.get(option, "Remove the line, or list its packages by name")
            raise BadInput(f"{place}: a job cannot take this {option}. {remedy}.")


def _logical_lines(text: str) -> Iterator[tuple[int, str]]:
    """Each with the number of its first line."""
    first, joined = 0, ""
    for number, line in enumerate([*text.splitlines(), ""], 1):
        line = _COMMENT.sub("", line).rstrip()
        first, joined = first or number, joined + line.removesuffix("\\")
        if not line.endswith("\\"):
            if joined.strip():
                yield first, " ".join(joined.split())
            first, joined = 0, ""


def _checked(text: str, place: str) -> str:
    try:
        parse_requirement(text)
    except ValueError as error:
        raise BadInput(f"{place}: {error}.") from None
    return text.strip()
