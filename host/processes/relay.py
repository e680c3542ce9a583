"""Lets a script's child processes use its compile service and its reporter.

They talk over named pipes, since a sandbox may make no socket, and `subprocess` closes what a child would inherit.
Both ends run the user's code, so neither is more trusted than the other.
"""

import os
import threading
import uuid
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

VARIABLE = "_NPUBOLT_RELAY"
"""Names the folder of the pipes. npubolt-child.pth looks for it in every new Python process."""
_DOOR = "door"
_NAME_BYTES = 32

Methods = Mapping[str, Callable[..., Any]]


def serve(folder: Path, methods: Methods) -> None:
    """For as long as this process lives."""
    os.mkfifo(folder / _DOOR)
    door = os.open(folder / _DOOR, os.O_RDWR)  # so that it stays open between children

    def admit() -> None:
        with suppress(OSError):  # the script closed every descriptor
            while name := os.read(door, _NAME_BYTES).decode():
                threading.Thread(target=_answer, args=[folder / name, methods], daemon=True).start()

    threading.Thread(target=admit, name="npubolt-relay", daemon=True).start()
    os.environ[VARIABLE] = str(folder)


def _answer(pipes: Path, methods: Methods) -> None:
    with (
        suppress(OSError, EOFError),
        Connection(os.open(f"{pipes}.answers", os.O_WRONLY), readable=False) as answers,
        Connection(os.open(f"{pipes}.calls", os.O_RDONLY), writable=False) as calls,
    ):
        while True:
            method, arguments = calls.recv()
            answers.send(methods[method](*arguments))


class Parent:
    """Has the methods that the process which serves `folder` offers. A fork must make one of its own."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._lock = threading.Lock()
        self._pipes: tuple[Connection, Connection] | None = None

    def __getattr__(self, method: str) -> Callable[..., Any]:
        return partial(self._call, method)

    def _call(self, method: str, *arguments: object) -> Any:
        with self._lock:
            try:
                calls, answers = self._pipes = self._pipes or self._connect()
                calls.send((method, arguments))
                return answers.recv()
            except (OSError, EOFError) as error:
                raise RuntimeError("This process has lost its NPU: the one that started it has ended.") from error

    def _connect(self) -> tuple[Connection, Connection]:
        name = uuid.uuid4().hex
        calls, answers = (self._folder / f"{name}.{way}" for way in ("calls", "answers"))
        os.mkfifo(calls)
        os.mkfifo(answers)
        try:
            reading = Connection(os.open(answers, os.O_RDONLY | os.O_NONBLOCK), writable=False)
            with os.fdopen(os.open(self._folder / _DOOR, os.O_WRONLY | os.O_NONBLOCK), "wb") as door:
                door.write(name.encode())
            writing = Connection(os.open(calls, os.O_WRONLY), readable=False)  # waits for the parent
            os.set_blocking(reading.fileno(), True)
            return writing, reading
        finally:
            calls.unlink()
            answers.unlink()


class Inherited:
    """Stands for `own`, and in a forked process for the parent."""

    def __init__(self, own: object, folder: Path) -> None:
        self._target = own
        os.register_at_fork(after_in_child=lambda: setattr(self, "_target", Parent(folder)))

    def __getattr__(self, method: str) -> Any:
        return getattr(self._target, method)
