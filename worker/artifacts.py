"""Collects the files that a job left, once all its processes are dead and nothing can change under us."""

import os
import stat
from pathlib import Path

from store.attempt import Attempt
from worker.sandbox.meter import walk

MOST_ARTIFACTS = 1_000
_NAME_CHARACTERS = 255


def collect(folder: Path, attempt: Attempt) -> int:
    """Stores the regular files, and returns how many other things, or files past the cap, it left out."""
    if not folder.is_dir() or folder.is_symlink():
        return 0
    stored = left_out = 0
    for path, status in walk(folder):
        if stat.S_ISDIR(status.st_mode):
            continue
        name = os.path.relpath(path, folder)
        is_plain = stat.S_ISREG(status.st_mode) and status.st_mode & stat.S_IRUSR
        if is_plain and _is_portable(name) and stored < MOST_ARTIFACTS:
            with os.fdopen(os.open(path, os.O_RDONLY | os.O_NOFOLLOW), "rb") as file:
                attempt.add_artifact(name, file)
            stored += 1
        else:
            left_out += 1
    return left_out


def _is_portable(name: str) -> bool:
    """Clients write artifacts under these names, on Windows too."""
    return name.isprintable() and len(name) <= _NAME_CHARACTERS and "\\" not in name
