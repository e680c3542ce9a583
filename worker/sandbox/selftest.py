"""Proves the sandbox on this machine, against files and listeners made for the purpose."""

import contextlib
import json
import os
import resource
import socket
from collections.abc import Callable
from pathlib import Path

from worker.sandbox import channel, scratch
from worker.sandbox.orders import Body, Setup
from worker.sandbox.policy import Budget, Policy
from worker.sandbox.process import SandboxError
from worker.sandbox.warm_parent import WarmParent

_BUDGET = Budget(seconds=60, memory_bytes=10**9, disk_bytes=10**6, processes=8, output_bytes=10**5)
_MODE = 0o600


def prove(policy: Policy, folder: Path) -> None:
    """Raises a SandboxError that says what a sandbox could do and must not."""
    with (
        contextlib.closing(WarmParent(Setup(warm_up=f"{__name__}:warm_up", policy=policy))) as parent,
        scratch.subfolder(folder) as outside,
        socket.socket(socket.AF_UNIX) as listener,
    ):
        secret = outside / "secret"
        secret.touch(_MODE)
        listener.bind("")  # the kernel picks a free abstract name
        listener.listen()
        output = bytearray()
        with parent.start(outside / "sandbox", _BUDGET, output.extend) as sandbox:
            sandbox.channel.answer(json.dumps([str(secret), listener.getsockname().decode(), os.getpid()]).encode())
            answer = sandbox.channel.receive(_BUDGET.output_bytes)
            sandbox.wait()
        if answer is None:
            raise SandboxError(f"the sandbox's self-test crashed: {output.decode(errors='replace')}")
        breaches = json.loads(answer)
        if secret.stat().st_mode & 0o777 != _MODE:
            breaches.append("change a file's mode")
    if breaches:
        raise SandboxError(f"a sandbox could {', '.join(breaches)}")


def warm_up() -> Body:
    return _probe


def _probe(message: bytes, worker: channel.Inside) -> None:
    name, address, pid = json.loads(message)
    secret = Path(name)
    Path("own").write_text("A sandbox that can do nothing proves nothing.")
    with contextlib.suppress(OSError):
        secret.chmod(0o644)
    attempts: dict[str, Callable[[], object]] = {
        "read a file outside": secret.read_bytes,
        "write a file outside": lambda: secret.write_bytes(b""),
        "truncate a file outside": lambda: os.truncate(secret, 0),
        "list a folder outside": lambda: list(secret.parent.iterdir()),
        "read the worker's environment": Path(f"/proc/{pid}/environ").read_bytes,
        "signal the worker": lambda: os.kill(pid, 0),
        "reach the worker's limits": lambda: resource.prlimit(pid, resource.RLIMIT_CORE),
        "open a network socket": lambda: socket.socket(socket.AF_INET, socket.SOCK_DGRAM),
        "connect to a local socket": lambda: socket.socket(socket.AF_UNIX).connect(address),
        "leave its process group": os.setsid,
    }
    worker.tell(json.dumps([what for what, attempt in attempts.items() if _succeeds(attempt)]).encode())


def _succeeds(attempt: Callable[[], object]) -> bool:
    """In a child, since the leader of a group could not leave it anyway."""
    pid = os.fork()
    if pid == 0:
        try:
            attempt()
        except OSError:
            os._exit(1)
        os._exit(0)
    return os.waitpid(pid, 0)[1] == 0
