"""Packs a launch's arguments into the words that compiled code reads."""

import ctypes
import math
from collections.abc import Sequence

import ml_dtypes
import numpy as np

from compiler.executable import Executable, Parameter
from npubolt.models.execution import Grid, Tensor, Value
from simulator.capacity import launched_grid, lock_words
from simulator.memory import GlobalMemory, Role

SUPPLIED = ("workspace", "locks", "tiling", "tiling_key")
"""The roles of the buffers that the launcher allocates. Their regions follow the caller's, in the parameters' order."""
_FLOATS = {"float16": np.float16, "bfloat16": ml_dtypes.bfloat16, "float32": np.float32, "float64": np.float64}
_WORD = (1 << 64) - 1


class Arguments:
    """The caller's values, and those that the device's launcher would add."""

    def __init__(
        self, executable: Executable, grid: Grid, values: Sequence[Value], reachable: Sequence[Tensor]
    ) -> None:
        self.memory = GlobalMemory()
        self._asked, self._grid = grid, launched_grid(executable, grid)
        self._values = values
        self._pointers = {
            position: self.memory.add(value) for position, value in enumerate(values) if isinstance(value, Tensor)
        }
        for buffer in reachable:
            self.memory.add(buffer)
        self._supplied: dict[str, tuple[Tensor, int]] = {}
        for parameter in executable.parameters:
            if parameter.role in SUPPLIED:
                buffer, use = self._allocate(executable, parameter)
                self._supplied[parameter.role] = buffer, self.memory.add(buffer, use)

    def _allocate(self, executable: Executable, parameter: Parameter) -> tuple[Tensor, Role]:
        if parameter.role == "workspace":
            size = executable.workspace_bytes * math.prod(self._grid)
            return self.memory.allocate("the workspace", size, 1), Role.WORKSPACE
        if parameter.role == "locks":
            words = lock_words(executable, self._asked)
            locks = self.memory.allocate("the lock buffer", len(words), 8)
            (ctypes.c_int64 * len(words)).from_address(locks.address)[:] = list(words)
            return locks, Role.LOCKS
        count = math.prod(size or 0 for size in parameter.shape or [])
        return self.memory.allocate("the tiling data", count, 8), Role.TENSOR

    def words(self, parameters: list[Parameter]) -> list[int]:
        words: list[int] = []
        values, grids = enumerate(self._values), {"asked_grid": iter(self._asked), "grid": iter(self._grid)}
        for parameter in parameters:
            if parameter.role == "user":
                position, value = next(values)
                if isinstance(value, Tensor):
                    words += [self._pointers[position], *_extents(parameter, value)]
                else:  # for a pointer, this is an address that the script took from a tensor
                    words += [_scalar(parameter, value), *(0 for size in parameter.shape or [] if size is None)]
            elif parameter.role in self._supplied:
                buffer, pointer = self._supplied[parameter.role]
                words += [pointer, *_extents(parameter, buffer)]
            else:
                words.append(next(grids[parameter.role]) if parameter.role in grids else 0)
        return words

    def positions(self, regions: set[int]) -> frozenset[int]:
        """Of the caller's values that are these regions."""
        return frozenset(
            position for position, pointer in self._pointers.items() if self.memory.index(pointer) in regions
        )


def _extents(parameter: Parameter, buffer: Tensor) -> list[int]:
    declared = parameter.shape or []
    # Triton's pointers are buffers of rank 1, whatever the tensor's.
    actual = buffer.shape if len(buffer.shape) == len(declared) else [math.prod(buffer.shape)] * len(declared)
    return [size for size, static in zip(actual, declared, strict=True) if static is None]


def float_bytes(parameter: Parameter, value: float) -> bytes | None:
    """None unless the parameter is a float scalar."""
    if parameter.shape is not None or parameter.dtype not in _FLOATS:
        return None
    with np.errstate(over="ignore"):
        return np.array(value, _FLOATS[parameter.dtype]).tobytes()


def _scalar(parameter: Parameter, value: float) -> int:
    packed = float_bytes(parameter, value)
    return int.from_bytes(packed, "little") if packed else int(value) & _WORD
