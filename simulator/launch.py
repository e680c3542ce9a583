"""What goes into and comes out of one launch."""

from collections.abc import Callable
from dataclasses import dataclass

from npubolt.models.result import Finding
from simulator.native import Recorded
from simulator.trace import Traces


@dataclass(frozen=True)
class Buffer:
    """A tensor in the caller's memory, which the kernel works on in place."""

    name: str
    address: int
    """Of its first element."""
    storage_address: int
    storage_bytes: int
    """The kernel may touch all of the storage, as a view's kernel can on the device."""
    element_bytes: int
    shape: tuple[int, ...] = ()
    strides: tuple[int, ...] = ()
    """In elements, for the debugger. Row-major if left out."""


Value = Buffer | int | float | bool
Grid = tuple[int, int, int]


@dataclass(frozen=True)
class Observer:
    """Is shown each instruction of one program. What it is shown is valid only during the call."""

    program: int
    show: Callable[[Recorded], None]


@dataclass(frozen=True)
class Outcome:
    findings: list[Finding]
    """Those that belong to no line of the kernel, such as `grid-limit`, have no file: the caller knows the launch's."""
    stopped: bool
    """Whether a fault ended the launch early."""
    output: str
    """What the kernel printed."""
    written: frozenset[int]
    """The positions of the arguments that the kernel wrote to."""
    seconds: float = 0
    traces: Traces | None = None
    """If the launch was profiled and ran to its end."""
