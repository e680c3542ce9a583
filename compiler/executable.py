"""What the back end hands to the simulator."""

from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from npubolt.models.capabilities import Target
from npubolt.models.result import SourceLine

CoreKind = Literal["vector", "cube"]
Ordering = Literal["on-chip", "global", "cores"]
"""Of one core's pipes, in its own memories or in GM; or of the cores of one program."""
Role = Literal["user", "ffts", "locks", "workspace", "grid", "tiling", "tiling_key"]

# The symbols of object code: what it exports, and what comes before the name of each intrinsic that it imports.
RUN, TILE = "npubolt_run", "npubolt_tile"
IMPORT_PREFIX = "simulator."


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


class Site(BaseModel):
    """An operation of final HIVM to which the simulator attributes what happens."""

    operation: str
    stack: list[SourceLine]
    """Its source line, then the calls that it was inlined into."""
    location: str = Field("unknown", exclude=True)
    """As the IR that the back end read spells it. Unlike `stack`, it tells apart the operations of one line."""
    operands: list[Operand] = []
    widened_by: str | None = None
    """The pass that dropped the mask of the load, store or atomic for which this accesses GM."""


class ObjectCode(BaseModel):
    """Code for the host, not for an NPU."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    code: bytes
    intrinsics: list[str]


class DeviceCode(BaseModel):
    """What CANN's hivmc made of the same final HIVM."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    code: bytes
    obstacle: str | None = None
    """Why we cannot launch it on a device."""


class Executable(BaseModel):
    kernel: str
    target: Target
    parameters: list[Parameter]
    tiling_parameters: list[Parameter] | None = None
    """Those of the function that runs first and chooses the tile sizes, for dynamic shapes."""
    blocks: int | None = None
    """How many programs the compiler tiled the function for, where it chose."""
    loops_over_programs: bool = False
    """Whether each core runs its share of the grid in a loop, so that the grid may be of any size."""
    vector_cores: int = 1
    """For each program."""
    workspace_bytes: int = 0
    """For each program."""
    locks: int = 0
    lock_value: int = 0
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
