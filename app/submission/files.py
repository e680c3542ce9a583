"""Checks the names of a job's files, and decides which of them to run."""

import codecs
import re
from collections.abc import Collection, Iterable
from pathlib import PurePosixPath
from typing import TypeVar

from app.problems import Invalid
from npubolt.files import MLIR_SUFFIXES, is_mlir, is_python, is_runnable, is_test
from npubolt.models.request import JobSettings
from npubolt.wording import nearest

# Linux allows 255 bytes for a name and 4,096 for a path, of which the worker's folder takes some.
_NAME_BYTES = 255
_PATH_BYTES = 1024
_ACCEPTED = f"npubolt runs Triton in Python (.py) and MLIR ({', '.join(MLIR_SUFFIXES)})."

T = TypeVar("T")


def normalise_path(name: str, field: str) -> str:
    """The one spelling of a path inside the job. The job's own folder is "."."""
    path = PurePosixPath(name.replace("\\", "/"))
    if len(name.encode()) > _PATH_BYTES or any(len(part.encode()) > _NAME_BYTES for part in path.parts):
        limit = f"{_PATH_BYTES:,} bytes, and {_NAME_BYTES} for each name in it"
        raise Invalid(field, f"The path {name[:60]!r}... is too long: the limit is {limit}.")
    if re.search(r"[\x00-\x1f\x7f-\x9f]", name):
        raise Invalid(field, f"The path {name!r} has a control character in it. Rename the file.")
    if path.is_absolute() or ".." in path.parts or re.match(r"[A-Za-z]:/", str(path)):
        raise Invalid(field, f"The path {name!r} leads out of the job's folder. Give a relative one, without '..'.")
    return str(path)


def name_files(given: Iterable[tuple[str, T]]) -> dict[str, T]:
    files: dict[str, T] = {}
    for name, file in given:
        path = normalise_path(name, "files")
        if re.split(r"[/\\]", name)[-1] in ("", "."):
            raise Invalid("files", f"{name!r} is not a file's name. Give one such as 'add.py'.")
        if path in files:
            advice = "With curl, keep their folders: -F 'file=@a/x.py;filename=a/x.py'"
            raise Invalid("files", f"Two files are named {path!r}. {advice}")
        files[path] = file
    if not files:
        raise Invalid("files", "The request has no files. Send at least one, as with: curl -F file=@add.py")
    for path in files:
        folder = path
        while folder := folder.rpartition("/")[0]:
            if folder in files:
                raise Invalid("files", f"{folder!r} is both a file and the folder of {path!r}. Rename one.")
    return files


def resolve_entry(settings: JobSettings, files: Collection[str]) -> str:
    """A file to run, or a folder of tests."""
    entry = normalise_path(settings.entry or ".", "entry")
    return entry if entry in files else _choose(entry, settings, files)


def _choose(folder: str, settings: JobSettings, files: Collection[str]) -> str:
    inside = sorted(name for name in files if folder == "." or name.startswith(f"{folder}/"))
    if not inside:
        raise Invalid("entry", f"The entry {folder!r} is not among the job's files.{nearest(folder, files)}")
    candidates = [name for name in inside if is_runnable(name)]
    if not candidates:
        raise Invalid("entry", f"There is nothing to run in {_some(inside)}. {_ACCEPTED}")
    if settings.runner == "pytest":
        return folder
    if settings.passes is not None:
        candidates = [name for name in candidates if is_mlir(name)] or candidates
    elif settings.launch is not None or settings.runner == "python":
        candidates = [name for name in candidates if not is_test(name)] or candidates
    elif len(candidates) > 1 and any(map(is_test, candidates)):
        return folder
    if len(candidates) > 1:
        raise Invalid("entry", f"Several files could be run: {_some(candidates)}. Set `entry` (--entry) to one.")
    return candidates[0]


def check_source(name: str, content: bytes) -> None:
    if not (is_python(name) or is_mlir(name)):
        raise Invalid("entry", f"The entry {name!r} cannot be run. {_ACCEPTED}")
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise Invalid("entry", f"{name!r} is saved as UTF-16. Save it as UTF-8.")
    if content.startswith(b"ML\xefR"):
        raise Invalid("entry", f"{name!r} is MLIR bytecode, which is binary. Send the module as text.")
    if b"\0" in content:
        raise Invalid("entry", f"{name!r} is a binary file, not source text. {_ACCEPTED}")
    if not content.removeprefix(codecs.BOM_UTF8).strip():
        raise Invalid("entry", f"{name!r} is empty. Check that it was saved.")


def _some(names: list[str]) -> str:
    shown = ", ".join(names[:8])
    return shown if len(names) <= 8 else f"{shown} and {len(names) - 8:,} more"
