"""Collects the files that a job left, once all its processes are dead and nothing can change under us."""

import os
import stat
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

from store.work.attempt import Attempt
from worker.sandbox.meter import walk

MOST_ARTIFACTS = 1_000
_NAME_CHARACTERS = 255
_OPEN_AT_ONCE = 32


def collect(folder: Path, outputs: Mapping[str, Path], attempt: Attempt) -> int:
    """Stores the regular files of `folder`, and then `outputs`. Returns how many things it left out."""
    found = walk(folder) if folder.is_dir() and not folder.is_symlink() else ()
    paths = {os.path.relpath(path, folder): Path(path) for path, status in found if not stat.S_ISDIR(status.st_mode)}
    paths |= {name: path for name, path in outputs.items() if name not in paths}
    names = [name for name, path in paths.items() if _is_portable(name) and _is_plain(path)][:MOST_ARTIFACTS]
    for start in range(0, len(names), _OPEN_AT_ONCE):
        with ExitStack() as opened:
            batch = names[start : start + _OPEN_AT_ONCE]
            attempt.add_artifacts({name: opened.enter_context(paths[name].open("rb")) for name in batch})
    return len(paths) - len(names)


def read_start(path: Path, size: int) -> bytes:
    """Empty unless it is a regular file."""
    if not os.path.lexists(path) or not _is_plain(path):
        return b""
    with path.open("rb") as file:
        return file.read(size)


def _is_plain(path: Path) -> bool:
    mode = path.lstat().st_mode
    return stat.S_ISREG(mode) and bool(mode & stat.S_IRUSR)


def _is_portable(name: str) -> bool:
    """Clients write artifacts under these names, on Windows too."""
    return name.isprintable() and len(name) <= _NAME_CHARACTERS and "\\" not in name
