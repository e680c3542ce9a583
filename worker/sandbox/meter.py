"""Measures what a sandbox's process group uses. Control groups would need privileges, so this reads /proc."""

import contextlib
import os
import stat
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import psutil

from worker.sandbox.policy import Budget

Resource = Literal["time", "memory", "disk", "processes", "output"]

THREADS_PER_PROCESS = 32
_BLOCK_BYTES = 4096
# A folder of very many files is slow to walk. It is then walked less often, to take this share of the time.
_DISK_DUTY = 0.1


class Meter:
    def __init__(self, group: int, folder: Path, budget: Budget) -> None:
        self._group = group
        self._folder = folder
        self._budget = budget
        self._next_walk = 0.0
        self.restart_clock()

    @property
    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    def restart_clock(self) -> None:
        self._deadline = time.monotonic() + self._budget.seconds

    def exceeded(self) -> Resource | None:
        now = time.monotonic()
        if now > self._deadline:
            return "time"
        processes = members(self._group)
        if len(processes) > self._budget.processes:
            return "processes"
        if _total(processes, "threads") > self._budget.processes * THREADS_PER_PROCESS:
            return "processes"
        # Resident sizes are quick to read, but count a page that forks share once for each of them.
        if all(_total(processes, size) > self._budget.memory_bytes for size in ("resident", "proportional")):
            return "memory"
        if now >= self._next_walk:
            if self.disk_exceeded(_unlinked_bytes(processes)):
                return "disk"
            self._next_walk = now + (time.monotonic() - now) / _DISK_DUTY
        return None

    def disk_exceeded(self, used: int = 0) -> bool:
        try:
            for _, status in walk(self._folder):
                used += max(status.st_size, _BLOCK_BYTES)
                if used > self._budget.disk_bytes:
                    break
        except OSError:  # a folder that is unreadable or nested too deeply could hide any amount
            return True
        return used > self._budget.disk_bytes


def members(group: int) -> list[psutil.Process]:
    found = []
    for pid in psutil.pids():
        with contextlib.suppress(OSError, psutil.Error):
            if os.getpgid(pid) == group:
                found.append(psutil.Process(pid))
    return found


def resident_bytes(group: int) -> int:
    return _total(members(group), "resident")


def walk(root: Path) -> Iterator[tuple[str, os.stat_result]]:
    """Everything under a folder, without following links or recursing."""
    folders = [str(root)]
    while folders:
        with contextlib.suppress(FileNotFoundError, NotADirectoryError), os.scandir(folders.pop()) as entries:
            for entry in entries:
                with contextlib.suppress(FileNotFoundError):
                    status = entry.stat(follow_symlinks=False)
                    if stat.S_ISDIR(status.st_mode):
                        folders.append(entry.path)
                    yield entry.path, status


def _total(processes: list[psutil.Process], figure: Literal["threads", "resident", "proportional"]) -> int:
    total = 0
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            total += process.num_threads() if figure == "threads" else _memory(process, figure == "proportional")
    return total


def _memory(process: psutil.Process, proportional: bool) -> int:
    if proportional:
        with contextlib.suppress(psutil.AccessDenied):
            return process.memory_full_info().pss
    return process.memory_info().rss


def _unlinked_bytes(processes: list[psutil.Process]) -> int:
    """Files that are open but have no name, as tempfile.TemporaryFile makes them."""
    sizes = {}
    for process in processes:
        with contextlib.suppress(OSError):
            for descriptor in Path(f"/proc/{process.pid}/fd").iterdir():
                with contextlib.suppress(OSError):
                    status = descriptor.stat()
                    if status.st_nlink == 0:
                        sizes[status.st_dev, status.st_ino] = status.st_blocks * 512
    return sum(sizes.values())
