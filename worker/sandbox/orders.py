"""What the worker says to a warm parent."""

from collections.abc import Callable
from pathlib import Path

from pydantic import BaseModel

from worker.sandbox.channel import Inside
from worker.sandbox.policy import Budget, Policy

READY = b"ready"
"""From a warm parent, the names of the top-level modules that it has imported follow."""
ORDER_BYTES = 64 * 1024

Body = Callable[[bytes, Inside], None]
"""What runs in a sandbox, given the worker's first message."""


class Setup(BaseModel):
    warm_up: str
    """A function, as `module:name`. It does the slow imports, and returns the `Body` of each sandbox."""
    arguments: list[str] = []
    policy: Policy


class Order(BaseModel):
    """For one sandbox. The descriptors of its status, messages and output come with it."""

    folder: Path
    budget: Budget
    devices: list[Path] = []
    """Nodes that it may open and control."""
    packages: Path | None = None
    """A folder that it may read, beside those of the policy."""
