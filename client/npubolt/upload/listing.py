"""Lists the files in a folder that are the user's own: neither hidden, ignored nor installed."""

import logging
import os
from collections.abc import Iterator
from pathlib import Path

from npubolt.files import is_python
from npubolt.upload import checkout
from npubolt.upload.ignore import Ignored

_SKIPPED_FOLDERS = {"__pycache__", "node_modules"}
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")
_log = logging.getLogger(__name__)


def own_files(folder: Path) -> Iterator[tuple[Path, bool]]:
    """Each file, and whether git tracks it. Links are among them, whatever they lead to."""
    try:
        listed = checkout.files(folder)
    except checkout.GitRefused as refusal:
        _log.warning("Going by .gitignore alone, so tracked files that it covers are left out. Git says: %s", refusal)
        listed = None
    if not listed:  # also a folder that git ignores: whoever names one wants it all the same
        yield from ((file, False) for file in _walk(folder, Ignored.above(folder)))
        return
    installed = tuple(filter(None, map(_environment_of, listed)))
    for name, is_tracked in listed.items():
        if is_hidden(name) or not (is_tracked or _is_new(name, installed)):
            continue
        path = folder / name
        if path.is_symlink() or path.is_file():
            yield path, is_tracked
        elif (path / ".git").exists():  # a submodule, or a checkout within this one
            yield from ((file, is_tracked and is_too) for file, is_too in own_files(path))


def modules_in(package: Path) -> Iterator[Path]:
    """All that Python could import from a package. Builds write modules, such as _version.py, that git ignores."""
    for folder, folders, names in os.walk(package):
        folders[:] = [name for name in folders if not (is_hidden(name) or _is_generated(Path(folder, name)))]
        yield from (Path(folder, name) for name in names if name.endswith((".py", ".so")) and not is_hidden(name))


def linked_modules(link: Path) -> Iterator[Path]:
    """What Python could import through a link."""
    if link.is_file() and is_python(link.resolve().name):
        yield link
    elif link.is_dir() and any(link.glob("*.py")):
        yield from (file for file in modules_in(link) if is_python(file.resolve().name))


def is_hidden(name: str) -> bool:
    return "/." in f"/{name}"


def _environment_of(name: str) -> str | None:
    parts = name.split("/")
    depth = next((depth for depth, part in enumerate(parts) if part in _ENVIRONMENT_MARKS), 0)
    return "/".join([*parts[:depth], ""]) if depth else None


def _is_new(name: str, installed: tuple[str, ...]) -> bool:
    return not name.startswith(installed) and _SKIPPED_FOLDERS.isdisjoint(name.split("/"))


def _walk(folder: Path, ignored: Ignored) -> Iterator[Path]:
    ignored = ignored.inside(folder)
    for path in sorted(folder.iterdir()):
        if is_hidden(path.name) or ignored.covers(path):
            continue
        if path.is_symlink() or path.is_file():
            yield path
        elif path.is_dir() and not _is_generated(path):
            yield from _walk(path, ignored)


def _is_generated(folder: Path) -> bool:
    return folder.name in _SKIPPED_FOLDERS or any((folder / mark).exists() for mark in _ENVIRONMENT_MARKS)
