"""The host memory on which launches work."""

import ctypes
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from reference.launch import Launch, Tensor
from simulator.launch import Buffer, Grid, Value

_ALIGNMENT = 512


@dataclass(frozen=True)
class TypedBuffer(Buffer):
    dtype: str = ""
    """As torch and NumPy name it. The kernel's own types do not tell signed from unsigned."""


def aligned_bytes(size: int) -> NDArray[np.uint8]:
    """Aligned as by the device's allocator. Triton specialises kernels on the alignment of their pointers."""
    room = np.empty(size + _ALIGNMENT, np.uint8)
    return room[-room.ctypes.data % _ALIGNMENT :][:size]


def bytes_at(address: int, size: int) -> NDArray[np.uint8]:
    return np.frombuffer(memoryview((ctypes.c_uint8 * size).from_address(address)), np.uint8)


def for_interpreter(grid: Grid, arguments: Sequence[Value], reachable: Sequence[Buffer]) -> Launch:
    """On the same memory. The interpreter has types of its own, since it shares no code with the simulator."""
    values = [_tensor(value) if isinstance(value, Buffer) else value for value in arguments]
    return Launch(grid, values, [_tensor(buffer) for buffer in reachable])


def _tensor(buffer: Buffer) -> Tensor:
    dtype = buffer.dtype if isinstance(buffer, TypedBuffer) and buffer.dtype in np.sctypeDict else None
    place = buffer.address, buffer.storage_address, buffer.storage_bytes
    return Tensor(buffer.name, *place, buffer.element_bytes, buffer.shape, buffer.strides or None, dtype)
