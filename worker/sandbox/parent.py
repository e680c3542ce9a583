"""A warm parent: it imports what its sandboxes need once, then forks one for each order from the worker.

It has one thread, sees nothing that a user sent, and knows no credentials, so a fork inherits none.
"""

import contextlib
import gc
import io
import os
import resource
import select
import signal
import site
import socket
import sys
import tempfile
import traceback
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from npubolt import namespace
from worker.sandbox import channel, libc, signals
from worker.sandbox.orders import ORDER_BYTES, READY, Body, Order, Setup
from worker.sandbox.policy import Budget

_OPEN_FILES = 1024


@dataclass
class _Child:
    status: socket.socket
    """Carries the child's process id to the worker, then its exit code once its whole group is gone."""
    exit_code: int | None = None


class _Parent:
    def __init__(self, control: socket.socket, setup: Setup) -> None:
        self._control = control
        self._confinement = None
        if setup.policy.confined:
            from worker.sandbox.confine import Confinement  # the import fails without libseccomp

            self._confinement = Confinement(setup.policy)
        for folder in setup.policy.packages:
            site.addsitedir(str(folder))
        module, _, function = setup.warm_up.partition(":")
        self._body: Body = getattr(namespace.load(module), function)(*setup.arguments)
        self._children: dict[int, _Child] = {}
        self._listeners_in, self._listeners_out = channel.pair()
        self._deaths, wakeup = os.pipe2(os.O_NONBLOCK)
        signal.set_wakeup_fd(wakeup, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        libc.enable(libc.PR_SET_CHILD_SUBREAPER)
        gc.freeze()  # or each child's first collection would copy every page that holds an object

    def serve(self) -> None:
        poll = select.poll()
        for source in (self._control.fileno(), self._deaths, self._listeners_in.fileno()):
            poll.register(source, select.POLLIN)
        while True:
            for source, events in poll.poll():
                if source == self._control.fileno():
                    order, descriptors, _, _ = socket.recv_fds(self._control, ORDER_BYTES, 3)
                    if not order:
                        return
                    self._fork(Order.model_validate_json(order), *descriptors)
                elif source == self._deaths:
                    os.read(self._deaths, 4096)
                    self._reap()
                elif source == self._listeners_in.fileno():
                    poll.register(socket.recv_fds(self._listeners_in, 1, 1)[1][0], select.POLLIN)
                elif events & select.POLLIN:
                    signals.judge(source)
                else:
                    poll.unregister(source)
                    os.close(source)

    def _fork(self, order: Order, status: int, messages: int, output: int) -> None:
        try:
            pid = os.fork()
        except OSError:  # the machine is out of memory or processes, but the running sandboxes may yet finish
            traceback.print_exc()
            for descriptor in (status, messages, output):
                os.close(descriptor)
            return
        if pid == 0:
            self._be_sandbox(order, messages, output)
        os.close(messages)
        os.close(output)
        self._children[pid] = _Child(socket.socket(fileno=status))
        self._tell(pid, pid)

    def _reap(self) -> None:
        """Orphans come to this process, so it sees the last of every group die."""
        with contextlib.suppress(ChildProcessError):
            while (death := os.waitpid(-1, os.WNOHANG))[0]:
                if child := self._children.get(death[0]):
                    child.exit_code = os.waitstatus_to_exitcode(death[1])
        for pid, child in list(self._children.items()):
            if child.exit_code is not None:
                try:
                    os.killpg(pid, signal.SIGKILL)
                except ProcessLookupError:
                    self._tell(pid, child.exit_code)
                    self._children.pop(pid).status.close()

    def _tell(self, pid: int, number: int) -> None:
        with contextlib.suppress(ConnectionError):
            self._children[pid].status.send(b"%d" % number)

    def _be_sandbox(self, order: Order, messages: int, output: int) -> NoReturn:
        exit_code = 1
        try:
            _print_to(output)
            os.setsid()
            signal.set_wakeup_fd(-1)
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            os.chdir(order.folder)
            os.environ.update(HOME=str(order.folder / "home"), TMPDIR=str(order.folder / "tmp"))
            tempfile.tempdir = None
            open_files = os.sysconf("SC_OPEN_MAX")
            _limit_resources(order.budget)
            if self._confinement and (listener := self._confinement.enter(order)) is not None:
                socket.send_fds(self._listeners_out, [b"."], [listener])
            os.closerange(3, messages)
            os.closerange(messages + 1, open_files)
            os.set_inheritable(messages, False)
            inside = channel.Inside(socket.socket(fileno=messages))
            self._body(inside.ask(READY), inside)
            exit_code = 0
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(exit_code)


def _print_to(output: int) -> None:
    """With new streams, since the parent's remember whether its log is a file or a terminal."""
    for descriptor, name in ((1, "stdout"), (2, "stderr")):
        os.dup2(output, descriptor)
        file = io.FileIO(descriptor, "w", closefd=False)
        stream = io.TextIOWrapper(file, "utf-8", errors="backslashreplace", write_through=True)
        setattr(sys, name, stream)
        setattr(sys, f"__{name}__", stream)


def _limit_resources(budget: Budget) -> None:
    """The worker's meter enforces the budget. These hold between two of its readings."""
    for kind, wanted in (
        (resource.RLIMIT_CORE, 0),
        (resource.RLIMIT_NOFILE, _OPEN_FILES),
        (resource.RLIMIT_FSIZE, budget.disk_bytes + 1),  # one more, so that the meter sees the excess and names it
    ):
        ceiling = resource.getrlimit(kind)[1]
        limit = wanted if ceiling == resource.RLIM_INFINITY else min(wanted, ceiling)
        resource.setrlimit(kind, (limit, limit))
    # If the machine runs out of memory, the kernel takes a sandbox and not the service.
    Path("/proc/self/oom_score_adj").write_text("1000")


def main() -> None:
    control = socket.socket(fileno=int(sys.argv[1]))
    control.set_inheritable(False)
    try:
        parent = _Parent(control, Setup.model_validate_json(control.recv(ORDER_BYTES)))
    except Exception as error:
        control.send(f"{type(error).__name__}: {error}".encode()[:ORDER_BYTES])
        raise
    with contextlib.suppress(ConnectionError):
        control.send(b" ".join([READY, *{name.partition(".")[0].encode() for name in sys.modules}]))
        parent.serve()
    os._exit(0)  # tearing down torch takes a second, and serves nobody
