"""Keeps a job's lease while it runs, and kills its sandboxes when there is no point in going on."""

import contextlib
import contextvars
import errno
import logging
import threading
import time
from collections.abc import Callable, Iterator
from typing import Self

from store.work.attempt import Attempt, LeaseLost
from worker.sandbox.process import Sandbox

log = logging.getLogger(__name__)

# Each beat also stores what the job has printed and reported, and notices a cancellation.
_BEAT_SECONDS = 0.2
_RENEWALS_PER_LEASE = 10


class Stopping(Exception):
    """The worker is shutting down."""


class Lease:
    def __init__(
        self, attempt: Attempt, seconds: float, stopping: threading.Event, has_room: Callable[[], bool]
    ) -> None:
        self._attempt = attempt
        self._seconds = seconds
        self._stopping = stopping
        self._has_room = has_room
        self._lost = self._disk_was_full = False
        self._sandboxes: list[Sandbox] = []
        self._done = threading.Event()
        self._thread = threading.Thread(
            target=contextvars.copy_context().run, args=[self._keep], name=f"lease-{attempt.job_id}", daemon=True
        )

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._thread.join()

    @contextlib.contextmanager
    def supervise(self, sandbox: Sandbox) -> Iterator[Sandbox]:
        """One that is supervised inside another's block works for that one, and dies with it."""
        self._sandboxes.append(sandbox)
        try:
            with sandbox:
                yield sandbox
        finally:
            self._sandboxes.pop()
            self.check()
            # A tool that cannot write blames its input, or goes on with half a file. Neither may be kept or cached.
            if self._disk_filled():
                raise OSError(errno.ENOSPC, "The disk of NPUBOLT_SCRATCH_DIR is full")

    def check(self) -> None:
        if self._lost:
            raise LeaseLost(self._attempt.job_id)
        if self._stopping.is_set():
            raise Stopping

    def _disk_filled(self) -> bool:
        if not self._has_room():
            self._disk_was_full = True
        return self._disk_was_full

    def _keep(self) -> None:
        renewed = time.monotonic()
        while not self._done.wait(_BEAT_SECONDS):
            try:
                is_due = time.monotonic() - renewed > self._seconds / _RENEWALS_PER_LEASE
                self._lost = self._lost or not self._attempt.heartbeat(renew=is_due)
                if is_due:
                    renewed = time.monotonic()
            except Exception as error:  # such as a full disk, which may have room again before the lease runs out
                log.warning("Job %s: cannot renew its lease: %s", self._attempt.job_id, error)
                self._lost = time.monotonic() - renewed > self._seconds
            doomed = self._lost or self._stopping.is_set() or self._disk_filled()
            for sandbox in self._sandboxes[:]:
                if doomed:
                    sandbox.kill()
                doomed = doomed or sandbox.has_ended
