"""One running sandbox, as the worker holds it."""

import contextlib
import fcntl
import os
import select
import signal
import socket
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

from worker.sandbox import channel
from worker.sandbox.meter import Meter, Resource
from worker.sandbox.orders import READY, Order

_READING_SECONDS = 0.05
_NUMBER_BYTES = 32
_START_SECONDS = 60


class SandboxError(Exception):
    """The service's fault, not that of what ran in the sandbox."""


@dataclass(frozen=True)
class Ending:
    exit_code: int
    """Negative for a signal."""
    exceeded: Resource | None


class Tether:
    """Kills a process group when cut, or when this process dies, however it dies.

    The kernel signals the owner of one end of a pipe when the other end closes. It knows the group by identity, so a
    reused process id is never hit.
    """

    def __init__(self, group: int) -> None:
        self._ends = list(os.pipe())
        self._lock = threading.Lock()
        for end in self._ends:
            fcntl.fcntl(end, fcntl.F_SETOWN, -group)
            fcntl.fcntl(end, fcntl.F_SETSIG, signal.SIGKILL)
            fcntl.fcntl(end, fcntl.F_SETFL, os.O_ASYNC)

    def cut(self) -> None:
        with self._lock:
            while self._ends:
                os.close(self._ends.pop())


class Sandbox:
    """A confined process that waits for `channel.answer` to give it its work.

    A thread passes on its output and kills it if it exceeds its budget. Leaving the `with` block kills it too.
    """

    def __init__(self, order: Order, fork: Callable[[list[int]], None], on_output: Callable[[bytes], None]) -> None:
        self._order = order
        self._on_output = on_output
        self._output_bytes = 0
        self._exceeded: Resource | None = None
        self._ending: Ending | None = None
        with contextlib.ExitStack() as ours:
            with contextlib.ExitStack() as theirs:
                self._status, status = channel.pair()
                self._messages, messages = channel.pair()
                self._output, output = os.pipe()
                for stack, sockets, pipe in (
                    (ours, (self._status, self._messages), self._output),
                    (theirs, (status, messages), output),
                ):
                    stack.callback(os.close, pipe)
                    for connection in sockets:
                        stack.enter_context(connection)
                fork([status.fileno(), messages.fileno(), output])
            self.channel = channel.Outside(self._messages)
            group = self._await_ready()
            self._tether = Tether(group)
            self.meter = Meter(group, order.folder, order.budget)
            self._descriptors = ours.pop_all()
        self._watcher = threading.Thread(target=self._watch, name=f"sandbox-{group}", daemon=True)
        self._watcher.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
        self._watcher.join()
        self._descriptors.close()

    @property
    def has_ended(self) -> bool:
        return not self._watcher.is_alive()

    def kill(self) -> None:
        self._tether.cut()

    def wait(self) -> Ending:
        """Returns once every process of the sandbox is dead and all its output has been passed on."""
        self._watcher.join()
        if self._ending is None:
            raise SandboxError("the sandbox's parent process died")
        return self._ending

    def _await_ready(self) -> int:
        self._status.settimeout(_START_SECONDS)
        try:
            pid = self._status.recv(_NUMBER_BYTES)
        except OSError as error:
            raise SandboxError(f"the sandbox's parent process does not answer: {error}") from error
        if not pid:
            raise SandboxError("the sandbox's parent process died, or could not fork")
        if self.channel.receive(len(READY)) != READY:
            reason = os.read(self._output, 1 << 16).decode(errors="replace").strip().rpartition("\n")[2]
            raise SandboxError(f"a sandbox could not confine itself: {reason}")
        return int(pid)

    def _watch(self) -> None:
        try:
            exit_code = self._await_exit()
            self.kill()
            os.set_blocking(self._output, False)
            with contextlib.suppress(BlockingIOError):
                while self._pass_output():
                    pass
            if exit_code:
                if self.meter.disk_exceeded():
                    self._stop("disk")
                self._ending = Ending(int(exit_code), self._exceeded)
        finally:
            self.kill()
            self._messages.shutdown(socket.SHUT_RDWR)

    def _await_exit(self) -> bytes:
        poll = select.poll()
        poll.register(self._status, select.POLLIN)
        poll.register(self._output, select.POLLIN)
        next_reading = time.monotonic() + _READING_SECONDS
        while True:
            for source, _ in poll.poll(max(0, next_reading - time.monotonic()) * 1000):
                if source != self._output:
                    return self._status.recv(_NUMBER_BYTES)
                if not self._pass_output():
                    poll.unregister(self._output)
            if time.monotonic() >= next_reading:
                if resource := self.meter.exceeded():
                    self._stop(resource)
                next_reading = time.monotonic() + _READING_SECONDS

    def _pass_output(self) -> bool:
        data = os.read(self._output, 1 << 16)
        room = self._order.budget.output_bytes - self._output_bytes
        if data and room > 0:
            self._on_output(data[:room])
        self._output_bytes += len(data)
        if len(data) > room:
            self._stop("output")
        return bool(data)

    def _stop(self, resource: Resource) -> None:
        self._exceeded = self._exceeded or resource
        self.kill()
