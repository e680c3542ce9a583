"""A launch's arguments, as the reference interpreter takes them, and as a hash."""

import ctypes
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import xxhash

from reference.launch import Launch, Tensor
from simulator.launch import Buffer, Grid, Value

HASHED_BYTES = 8 << 20
"""Of each storage. A larger one is sampled, so that a small launch on a large tensor stays cheap."""
UNCHECKED_BYTES = 128 << 10
"""The same with checks off, when hashing whole tensors would take as long as a simple kernel."""
_SAMPLE_BYTES = 4096


@dataclass(frozen=True)
class TypedBuffer(Buffer):
    dtype: str = ""
    """As torch and NumPy name it. The kernel's own types do not tell signed from unsigned."""


def in_place(grid: Grid, arguments: Sequence[Value], reachable: Sequence[Buffer]) -> Launch:
    values = [_tensor(value) if isinstance(value, Buffer) else value for value in arguments]
    return Launch(grid, values, [_tensor(buffer) for buffer in reachable])


def _tensor(buffer: Buffer) -> Tensor:
    dtype = buffer.dtype if isinstance(buffer, TypedBuffer) and buffer.dtype in np.sctypeDict else None
    place = buffer.address, buffer.storage_address, buffer.storage_bytes
    return Tensor(buffer.name, *place, buffer.element_bytes, buffer.shape, buffer.strides or None, dtype)


def fingerprint(grid: Grid, arguments: Sequence[Value], limit: int = HASHED_BYTES) -> str:
    """The same in every run that passes the same values, wherever its tensors lie."""
    digest = xxhash.xxh3_64(repr(grid).encode())
    for value in arguments:
        if not isinstance(value, Buffer):
            digest.update(f"{value!r};".encode())
            continue
        size = value.storage_bytes
        digest.update(repr((value.address - value.storage_address, size, value.shape, value.strides)).encode())
        storage = memoryview((ctypes.c_uint8 * size).from_address(value.storage_address))
        if size <= limit:
            digest.update(storage)
        else:
            for start in range(0, size, size // (limit // _SAMPLE_BYTES)):
                digest.update(storage[start : start + _SAMPLE_BYTES])
    return digest.hexdigest()
