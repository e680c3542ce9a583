"""The folders of installed packages that a machine keeps, for all its slots and worker processes.

A folder gets its name only when it is whole. Whoever fills or uses one holds a shared lock on it, and whoever removes
one holds the exclusive lock, so a process that dies leaves nothing locked.
"""

import contextlib
import fcntl
import os
import secrets
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from worker.sandbox import scratch
from worker.sandbox.meter import walk

_DRAFT = "draft-"
_SIZE = "size"
_WAIT_SECONDS = 0.05
_ANSWER_SECONDS = 600


class Shelf:
    def __init__(self, root: Path, most_bytes: int) -> None:
        self._most_bytes = most_bytes
        self._folders, self._answers, self._turns = root / "folders", root / "answers", root / "turns"
        for folder in (root, self._folders, self._answers, self._turns):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)

    def hold(self, name: str, holds: contextlib.ExitStack) -> Path | None:
        """The kept folder of that name, which stays until `holds` is closed."""
        folder = self._folders / name
        if not _lock(folder, fcntl.LOCK_SH, holds):
            return None
        os.utime(folder)
        return folder

    @contextlib.contextmanager
    def draft(self) -> Iterator[Path]:
        """A folder to work in, which counts towards the limit."""
        folder = self._folders / f"{_DRAFT}{secrets.token_hex(8)}"
        with contextlib.ExitStack() as holds:
            while not _lock(folder, fcntl.LOCK_SH, holds):  # twice only if it is swept before it is locked
                folder.mkdir()
            try:
                yield folder
            finally:
                scratch.remove(folder)

    def keep(self, folder: Path, name: str, holds: contextlib.ExitStack) -> Path:
        """Moves a folder of a draft to its name, unless another job was first, and holds what is there."""
        (folder / _SIZE).write_text(str(size_of(folder)))
        _lock(folder, fcntl.LOCK_SH, holds)
        while not (kept := self.hold(name, holds)):
            try:
                folder.rename(self._folders / name)
            except OSError:
                if not (self._folders / name).exists():
                    raise
        return kept

    def make_room(self) -> bool:
        """Removes abandoned drafts, and the folders unused for longest. False if those in use pass the limit."""
        entries = []
        for folder in self._folders.iterdir():
            with contextlib.suppress(FileNotFoundError):
                if not folder.name.startswith(_DRAFT):
                    entries.append((folder.stat().st_mtime, int((folder / _SIZE).read_text()), folder))
                elif not self._discard(folder):
                    entries.append((time.time(), size_of(folder), folder))
        total = sum(size for _, size, _ in entries)
        for _, size, folder in sorted(entries):
            if total > self._most_bytes and self._discard(folder):
                total -= size
        return total <= self._most_bytes

    @contextlib.contextmanager
    def turn(self, question: str, check: Callable[[], None]) -> Iterator[None]:
        """Jobs that ask the same go one after the other, so that only the first fetches. `check` ends the wait."""
        folder = self._turns / question[:3]
        folder.mkdir(exist_ok=True)
        with contextlib.ExitStack() as holds:
            while not _lock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB, holds):
                check()
                time.sleep(_WAIT_SECONDS)
            yield

    def recall(self, question: str) -> str | None:
        """What the index answered lately."""
        with contextlib.suppress(FileNotFoundError):
            if _is_fresh(self._answers / question):
                return (self._answers / question).read_text()
        return None

    def remember(self, question: str, answer: str, draft: Path) -> None:
        for file in self._answers.iterdir():
            with contextlib.suppress(FileNotFoundError):
                if not _is_fresh(file):
                    file.unlink()
        (draft / question).write_text(answer)
        (draft / question).rename(self._answers / question)

    def _discard(self, folder: Path) -> bool:
        with contextlib.ExitStack() as holds:
            if not _lock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB, holds):
                return False
            # Renamed first, so that half a folder never has a kept one's name.
            scratch.remove(folder.rename(self._folders / f"{_DRAFT}{secrets.token_hex(8)}"))
            return True


def size_of(folder: Path) -> int:
    """A file with several names counts once."""
    return sum({status.st_ino: max(status.st_size, status.st_blocks * 512) for _, status in walk(folder)}.values())


def _is_fresh(file: Path) -> bool:
    return time.time() - file.stat().st_mtime < _ANSWER_SECONDS


def _lock(folder: Path, mode: int, holds: contextlib.ExitStack) -> bool:
    """False if the folder is taken or gone, also if it went during the wait."""
    with contextlib.ExitStack() as opened, contextlib.suppress(FileNotFoundError, BlockingIOError):
        descriptor = os.open(folder, os.O_DIRECTORY)
        opened.callback(os.close, descriptor)
        fcntl.flock(descriptor, mode)
        if os.path.samestat(os.fstat(descriptor), folder.stat()):
            holds.push(opened.pop_all())
            return True
    return False
