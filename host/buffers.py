"""The host memory on which launches work."""

import ctypes

import numpy as np
from numpy.typing import NDArray

_ALIGNMENT = 512


def aligned_bytes(size: int) -> NDArray[np.uint8]:
    """Aligned as by the device's allocator. Triton specialises kernels on the alignment of their pointers."""
    room = np.empty(size + _ALIGNMENT, np.uint8)
    return room[-room.ctypes.data % _ALIGNMENT :][:size]


def bytes_at(address: int, size: int) -> NDArray[np.uint8]:
    return np.frombuffer(memoryview((ctypes.c_uint8 * size).from_address(address)), np.uint8)
