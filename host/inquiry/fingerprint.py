"""The hash by which a linked job knows that it repeats a launch."""

import ctypes
from collections.abc import Sequence

import xxhash

from npubolt.models.execution import Grid, Tensor, Value

HASHED_BYTES = 8 << 20
"""Of each storage. A larger one is sampled, so that a small launch on a large tensor stays cheap."""
UNCHECKED_BYTES = 128 << 10
"""The same with checks off, when hashing whole tensors would take as long as a simple kernel."""
_SAMPLE_BYTES = 4096


def fingerprint(grid: Grid, arguments: Sequence[Value], limit: int = HASHED_BYTES) -> str:
    """The same in every run that passes the same values, wherever its tensors lie."""
    digest = xxhash.xxh3_64(repr(grid).encode())
    for value in arguments:
        if not isinstance(value, Tensor):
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
