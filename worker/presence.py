"""Tells the service what this worker can run, and goes on saying that it is there."""

import logging
import threading
from dataclasses import replace
from typing import Self

from npubolt.models.workers import WorkerState
from store.work.workers import Announcement, Workers

log = logging.getLogger(__name__)

_LONGEST_SILENCE_SECONDS = 5


class Presence:
    def __init__(self, workers: Workers, announcement: Announcement, lease_seconds: float) -> None:
        self.announcement = announcement
        self._workers = workers
        self._seconds = min(lease_seconds / 4, _LONGEST_SILENCE_SECONDS)
        self._lock = threading.Lock()
        self._done = threading.Event()

    def __enter__(self) -> Self:
        self._announce()
        threading.Thread(target=self._repeat, name="presence", daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self.become("gone", self.announcement.problem)

    def become(self, state: WorkerState, problem: str | None = None) -> None:
        self.announcement = replace(self.announcement, state=state, problem=problem)
        self._announce()

    def _repeat(self) -> None:
        while not self._done.wait(self._seconds):
            self._announce()

    def _announce(self) -> None:
        try:
            with self._lock:  # so that an older state is never written last
                self._workers.announce(self.announcement)
        except Exception as error:
            log.warning("Cannot announce this worker, and will try again: %s", error.__cause__ or error)
