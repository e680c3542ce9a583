"""What the store asks of a local disk: that writes outlast a power cut, and that room can be made when it is full."""

import os
from pathlib import Path


def sync_folder(folder: Path) -> None:
    """A file's name is on the disk only once its folder is."""
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


class SpareRoom:
    """A file that only takes up space. SQLite needs room even to delete, and gets it from here."""

    def __init__(self, folder: Path, size: int) -> None:
        self._path = folder / "spare"
        self._size = size

    def set_aside(self) -> None:
        with self._path.open("ab") as file:
            if file.tell() < self._size:
                os.posix_fallocate(file.fileno(), 0, self._size)

    def release(self) -> None:
        self._path.unlink(missing_ok=True)
