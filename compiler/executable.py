"""What the back end hands to the simulator."""

from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict

from npubolt.memory import SpaceName
from npubolt.models.capabilities import Target
from npubolt.models.result import SourceLine

CoreKind = Literal["vector", "cube"]
Ordering = Literal["on-chip", "global", "cores"]
"""Of one core's pipes, in its own memories or in GM; or of the cores of one program."""
Role = Literal["user", "ffts", "locks", "workspace", "grid", "asked_grid", "tiling", "tiling_key"]

# The symbols of object code: what it exports, and what comes before the name of each intrinsic that it imports.
RUN, TILE = "npubolt_run", "npubolt_tile"
IMPORT_PREFIX = "simulator."
_CACHE_LINE_WORDS = 8


class Parameter(BaseModel):
    """One argument of the kernel's entry function."""

    role: Role = "user"
    """The launcher supplies all but `user`."""
    dtype: str
    """A `DType` name. MLIR's signless integers are named as signed."""
    shape: list[int | None] | None = None
    """None for a scalar; None in the list for a dynamic extent."""
    result: bool = False
    """Whether this buffer stands for a result of the function that the user wrote."""


class Operand(NamedTuple):
    """Of a call to the operator library. A scalar is one word; a buffer is its base, offset, sizes and strides."""

    element: str
    space: str | None = None
    """As HIVM names it. None for a scalar."""
    rank: int = 0


class Extent(NamedTuple):
    """Of an on-chip buffer, as the compiler planned it."""

    space: SpaceName
    address: int
    size: int


class Site(BaseModel):
    """An operation of final HIVM to which the simulator attributes what happens."""

    operation: str
    stack: list[SourceLine]
    """Its source line, then the calls that it was inlined into."""
    operands: list[Operand] = []
    extents: list[Extent] = []
    """The buffers of which its operands may be views."""
    widened_by: str | None = None
    """The pass that dropped the mask of the load, store or atomic for which this accesses GM."""


class ObjectCode(BaseModel):
    """Code for the host, not for an NPU."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    code: bytes
    intrinsics: list[str]


class DeviceCode(BaseModel):
    """What CANN made of the same IR."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    code: bytes
    obstacle: str | None = None
    """Why we cannot launch it on a device."""


class Grouping(BaseModel):
    """The compiler has made one program do the work of several, so the launcher shrinks an axis of the grid."""

    axis: int
    factor: int
    kind: Literal["exact", "ceiling", "resident", "cap"]
    """It divides by the factor, exactly or rounding up; `resident` then starts no more than run at once. With `cap`,
    the factor is the most that it starts."""


class GridMapping(BaseModel):
    """How the launcher turns the grid that was asked for into the programs that it starts."""

    groupings: list[Grouping] = []
    asked_axes: int = 0
    """How many extents of the grid that was asked for the kernel is also told."""
    loops: bool = False
    """Whether each core runs its share of the grid in a loop, so that the grid may be of any size."""


class Launcher(BaseModel):
    """The ways of the toolchain's own launcher. The defaults are those of triton-ascend 3.2.0."""

    widens_short_floats: bool = True
    """Whether it passes 16-bit float scalars as float32, which the kernel then misreads."""
    loop_switch: str | None = "TRITON_ALL_BLOCKS_PARALLEL=1"
    """What makes it loop over programs, unless it does wherever it can."""
    x_first: bool = False
    """Whether programs are numbered along the first axis first, and not the last."""


class Locks(BaseModel):
    ordered: int = 0
    """Programs take these in their order."""
    unordered: int = 0
    value: int = 0

    def words(self, takers: int) -> list[int]:
        """The buffer at a launch, for that many cores. Each entry has a cache line to itself."""
        first = [0 if self.unordered else self.value] * (self.ordered * _CACHE_LINE_WORDS)
        # Their count, and for each whether it is drawing a ticket, and its ticket.
        return first + [takers, *[0] * ((1 + 2 * takers) * _CACHE_LINE_WORDS - 1)] * self.unordered


class Executable(BaseModel):
    kernel: str
    target: Target
    parameters: list[Parameter]
    tiling_parameters: list[Parameter] | None = None
    """Those of the function that runs first and chooses the tile sizes, for dynamic shapes."""
    blocks: int | None = None
    """How many programs the compiler tiled the function for, where it chose."""
    mapping: GridMapping = GridMapping()
    vector_cores: int = 1
    """For each program."""
    workspace_bytes: int = 0
    """For each program."""
    locks: Locks = Locks()
    launcher: Launcher = Launcher()
    ordered_by_compiler: list[Ordering] = []
    """Where the synchronisation is the compiler's work, and not the user's."""
    objects: dict[CoreKind, ObjectCode]
    """For each kind of core that the kernel uses."""
    sites: list[Site]
    device: DeviceCode | None = None

    @property
    def arguments(self) -> list[Parameter]:
        """The parameters that a caller passes."""
        return [parameter for parameter in self.parameters if parameter.role == "user"]
