"""The worker process that `serve` keeps running."""

import logging
import os
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress

_log = logging.getLogger(__name__)

# -P: a user's own worker.py in the current folder must not be taken for ours.
WORKER_COMMAND = (sys.executable, "-P", "-m", "worker")
_FIRST_DELAY_SECONDS = 0.25
_LONGEST_DELAY_SECONDS = 30
_STOP_SECONDS = 15


class LocalWorker:
    """A byte on the worker's input wakes it. The end of that input stops it, also if the server was killed."""

    def __init__(self, command: Sequence[str] = (*WORKER_COMMAND, "--wake-on-stdin")) -> None:
        self._command = command
        self._stopping = threading.Event()
        self._supervisor = threading.Thread(target=self._supervise, name="supervisor")
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._input, self._wakes = os.pipe()
        os.set_blocking(self._wakes, False)

    def __enter__(self) -> "LocalWorker":
        self._supervisor.start()
        return self

    def __exit__(self, *_exception: object) -> None:
        with self._lock:
            self._stopping.set()
            os.close(self._wakes)
        self._supervisor.join(_STOP_SECONDS)
        if self._process and self._supervisor.is_alive():
            _log.warning("The worker did not stop within %d s, and is killed", _STOP_SECONDS)
            self._process.kill()
            self._supervisor.join()
        os.close(self._input)

    def wake(self) -> None:
        with self._lock, suppress(BlockingIOError):  # a full pipe will wake it anyway
            if not self._stopping.is_set():
                os.write(self._wakes, b"\n")

    def _supervise(self) -> None:
        delay = _FIRST_DELAY_SECONDS
        while not self._stopping.is_set():
            started = time.monotonic()
            try:
                # In a session of its own, so that Ctrl-C reaches only the server, which stops it in good order.
                self._process = subprocess.Popen(self._command, stdin=self._input, start_new_session=True)
                outcome = f"exited with status {self._process.wait()}"
            except OSError as error:
                outcome = f"could not start ({error})"
            if self._stopping.is_set():
                return
            if time.monotonic() - started > _LONGEST_DELAY_SECONDS:
                delay = _FIRST_DELAY_SECONDS
            _log.error("The worker %s. It starts again in %g s", outcome, delay)
            self._stopping.wait(delay)
            delay = min(delay * 2, _LONGEST_DELAY_SECONDS)
