"""Leaves Python's stack in a file if the process crashes or is about to run out of time, so that its line is known."""

import faulthandler
from pathlib import Path

_SHARE_OF_THE_TIME = 0.9


class Stacks:
    def __init__(self, path: Path | None, seconds: float) -> None:
        self._file = path.open("ab", buffering=0) if path else None
        self._seconds = seconds
        if self._file:
            faulthandler.enable(self._file, all_threads=False)
        self.restart_clock()

    def restart_clock(self) -> None:
        if self._file:
            self._file.truncate(0)
            faulthandler.dump_traceback_later(self._seconds * _SHARE_OF_THE_TIME, file=self._file)
