"""The worker's hold on a warm parent."""

import logging
import os
import select
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from worker.sandbox import channel
from worker.sandbox.orders import ORDER_BYTES, READY, Order, Setup
from worker.sandbox.policy import Budget
from worker.sandbox.process import Sandbox, SandboxError

log = logging.getLogger(__name__)

_WARM_UP_SECONDS = 300
_START = "from npubolt.namespace import load; load('worker.sandbox.parent').main()"
_ENVIRONMENT = {
    "PATH": f"{Path(sys.executable).parent}:/usr/bin:/bin",
    "LANG": "C.UTF-8",
    "USER": "npubolt",
    "PYTHONHASHSEED": "0",
    "PYTHONUNBUFFERED": "1",
    # Or importing NumPy would start threads, which a fork must not have.
    "OPENBLAS_NUM_THREADS": "1",
    # Some builds of Python do not start without it.
    **{name: os.environ[name] for name in ["LD_LIBRARY_PATH"] if name in os.environ},
}


class WarmParent:
    """Starts a warm parent at once, and again if it has died. Safe to share between threads."""

    def __init__(self, setup: Setup, variables: Mapping[str, str] | None = None) -> None:
        self._setup = setup
        self._environment = {**_ENVIRONMENT, **(variables or {})}
        self._lock = threading.Lock()
        self._imported: list[str] = []
        self._launch()

    @property
    def pid(self) -> int:
        return self._process.pid

    def wait_until_warm(self, timeout: float) -> bool:
        with self._lock:
            if self._warm and self._process.poll() is not None:
                log.warning("Restarting the warm parent of %s, which died", self._setup.warm_up)
                self._control.close()
                self._launch()
            if not self._warm and select.select([self._control], [], [], timeout)[0]:
                self._read_greeting()
            return self._warm

    def start(
        self,
        folder: Path,
        budget: Budget,
        on_output: Callable[[bytes], None],
        devices: Sequence[Path] = (),
        packages: Path | None = None,
    ) -> Sandbox:
        """Forks a sandbox that can write only in `folder`, and to `devices`. It can also read `packages`."""
        self._require_warm()
        for name in ("home", "tmp"):
            with suppress(FileExistsError):  # from an earlier sandbox of the same job
                (folder / name).mkdir(parents=True)
        order = Order(folder=folder, budget=budget, devices=list(devices), packages=packages)
        return Sandbox(order, partial(self._fork, order), on_output)

    def imported(self) -> list[str]:
        """The top-level modules that every sandbox starts with."""
        self._require_warm()
        return self._imported

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        self._control.close()

    def _require_warm(self) -> None:
        if not self.wait_until_warm(_WARM_UP_SECONDS):
            raise SandboxError(f"a sandbox's parent process did not start in {_WARM_UP_SECONDS} seconds")

    def _launch(self) -> None:
        self._warm = False
        self._control, theirs = channel.pair()
        self._control.settimeout(_WARM_UP_SECONDS)
        self._control.send(self._setup.model_dump_json().encode())
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-s", "-P", "-c", _START, str(theirs.fileno())],
                env=self._environment,
                cwd=os.sep,
                stdin=subprocess.DEVNULL,
                stdout=2,
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # Ctrl-C is for the worker, which then ends things in order
            )

    def _read_greeting(self) -> None:
        try:
            answer = self._control.recv(ORDER_BYTES)
        except OSError as error:
            answer = str(error).encode()
        self._warm = True
        greeting, *self._imported = answer.decode(errors="replace").split(" ")
        if greeting != READY.decode():
            self._process.kill()
            self._process.wait()
            raise SandboxError(f"a sandbox's parent process could not start: {answer.decode() or 'it died'}")

    def _fork(self, order: Order, descriptors: list[int]) -> None:
        try:
            socket.send_fds(self._control, [order.model_dump_json().encode()], descriptors)
        except OSError as error:
            raise SandboxError("the sandbox's parent process died") from error
