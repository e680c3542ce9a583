"""Collects the files that a job left, once all its processes are dead and nothing can change under us."""

import os
import stat
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

from store.work.attempt import Attempt
from worker.sandbox.meter import walk

MOST_ARTIFACTS = 1_000
_NAME_CHARACTERS = 255
_OPEN_AT_ONCE = 32


def collect(folder: Path, attempt: Attempt) -> int:
    """Stores the regular files, and returns how many other things, or files past the cap, it left out."""
    if not folder.is_dir() or folder.is_symlink():
        return 0
    names: list[str] = []
    left_out = 0
    for path, status in walk(folder):
        name = os.path.relpath(path, folder)
        is_plain = stat.S_ISREG(status.st_mode) and status.st_mode & stat.S_IRUSR
        if is_plain and _is_portable(name) and len(names) < MOST_ARTIFACTS:
            names.append(name)
        elif not stat.S_ISDIR(status.st_mode):
            left_out += 1
    for start in range(0, len(names), _OPEN_AT_ONCE):
        with ExitStack() as opened:
            batch = names[start : start + _OPEN_AT_ONCE]
            attempt.add_artifacts({name: opened.enter_context(_open(folder / name)) for name in batch})
    return left_out


def _open(path: Path) -> BinaryIO:
    return os.fdopen(os.open(path, os.O_RDONLY | os.O_NOFOLLOW), "rb")


def _is_portable(name: str) -> bool:
    """Clients write artifacts under these names, on Windows too."""
    return name.isprintable() and len(name) <= _NAME_CHARACTERS and "\\" not in name
