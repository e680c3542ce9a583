"""Keeps the files that a job wrote in its folder, as the artifacts `outputs/...`."""

import os
import stat
from pathlib import Path

from worker.sandbox.meter import walk

MOST_OUTPUT_BYTES = 100_000_000
_FOLDER = "outputs"


class Outputs:
    """Make it before the job runs."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._submitted = {path: _version(status) for path, status in walk(folder)}

    def written(self) -> tuple[dict[str, Path], int]:
        """The new and changed files by artifact name, smallest first, and how many more are past the limit."""
        files = [
            (status.st_size, os.path.relpath(path, self._folder))
            for path, status in (() if self._folder.is_symlink() else walk(self._folder))
            if stat.S_ISREG(status.st_mode) and self._submitted.get(path) != _version(status)
        ]
        files = sorted((size, name) for size, name in files if not _is_cache(name))
        kept, room = {}, MOST_OUTPUT_BYTES
        for size, name in files:
            if (room := room - size) >= 0:
                kept[f"{_FOLDER}/{name}"] = self._folder / name
        return kept, len(files) - len(kept)


def _version(status: os.stat_result) -> tuple[int, int, int]:
    """A sandbox cannot set a file's time."""
    return status.st_ino, status.st_size, status.st_mtime_ns


def _is_cache(name: str) -> bool:
    *folders, _ = name.split("/")
    return any(folder.startswith(".") or folder == "__pycache__" for folder in folders)
