"""What the back end hands to the simulator."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from npubolt.result import SourceLine
from npubolt.toolchain import Target

CoreKind = Literal["vector", "cube"]


class Parameter(BaseModel):
    """One argument of the kernel's entry function."""

    role: Literal["user", "ffts", "locks", "workspace", "grid", "tiling"] = "user"
    """The launcher supplies all but `user`."""
    dtype: str
    """A `DType` name. MLIR's signless integers are named as signed."""
    shape: list[int | None] | None = None
    """None for a scalar; None in the list for a dynamic extent."""
    result: bool = False
    """Whether this buffer stands for a result of the function that the user wrote."""


class Site(BaseModel):
    """An operation of final HIVM to which the simulator attributes what happens."""

    operation: str
    stack: list[SourceLine]
    """Its source line, then the calls that it was inlined into."""


class Executable(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    kernel: str
    target: Target
    parameters: list[Parameter]
    blocks: int | None = None
    """How many programs the compiler tiled the function for, where it chose."""
    workspace_bytes: int = 0
    """For each program."""
    locks: int = 0
    lock_value: int = 0
    objects: dict[CoreKind, bytes]
    """Host object code for each kind of core that the kernel uses."""
    sites: list[Site]

    @property
    def arguments(self) -> list[Parameter]:
        """The parameters that a caller passes."""
        return [parameter for parameter in self.parameters if parameter.role == "user"]
