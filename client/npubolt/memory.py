"""Where a compilation put its buffers on the chip: the artifact `compilations/N/memory.json`."""

from typing import Literal

from npubolt.models.result import Model, SourceLine

MEMORY_ARTIFACT = "memory.json"
SpaceName = Literal["UB", "L1", "L0A", "L0B", "L0C"]


class PlannedBuffer(Model):
    name: str
    """Its value in the IR, such as `%3`."""
    shape: list[int]
    """Of its data. The compiler gives a tile of dynamic shape a buffer of bytes."""
    element: str
    """As MLIR spells it: `f32`."""
    size: int
    """The bytes of one copy, padding included."""
    padding: int
    """The bytes of `size` that only align its rows or its end."""
    copies: int
    """More than 1 under multi-buffering."""
    offsets: list[int]
    """Of each copy, in bytes. Empty if the compiler failed without placing it."""
    first: int
    """The line of the space's dump, from 1, on which it is first used."""
    last: int
    """The line until which it is needed. A result may take over the bytes of an operand that ends on its first line."""
    temporary: bool = False
    """Whether it is scratch space for one operation, and no value of the kernel."""
    stack: list[SourceLine]
    """Its source line, then the calls that it was inlined into. Empty if that is unknown."""


class MemorySpace(Model):
    """One memory of one core, as one function of the kernel uses it."""

    name: SpaceName
    function: str
    capacity: int
    """In bytes."""
    needed: int
    """The bytes up to the end of the last buffer. More than `capacity` in an overflow. Where neither offsets nor
    the compiler's figure are known, the bytes that are live at `peak`."""
    dump: int
    """The index of the pass whose dump the buffers' names and lifetimes refer to."""
    peak: int
    """The line of that dump on which the most bytes are live."""
    buffers: list[PlannedBuffer]
    """In order of first use."""


class MemoryPlan(Model):
    spaces: list[MemorySpace]
