"""A launch's tensors and scalars, as the device gets them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from compiler.executable import Parameter
from host.buffers import bytes_at
from npubolt.models.execution import Grid, Tensor, Value
from simulator.arguments import float_bytes

_POINTER_BYTES, _LEAST_BYTES = 8, 4


@dataclass
class Storage:
    """Host memory that one or more of the tensors view."""

    address: int
    size: int

    def view(self) -> NDArray[np.uint8]:
        return bytes_at(self.address, self.size)

    def holds(self, buffer: Tensor) -> bool:
        return self.address <= buffer.storage_address <= self.address + self.size - buffer.storage_bytes


def storages_of(values: Sequence[Value]) -> list[Storage]:
    """Those that overlap are one, so that tensors which alias on the host do so on the device."""
    found: list[Storage] = []
    buffers = [value for value in values if isinstance(value, Tensor)]
    for start, size in sorted({(buffer.storage_address, buffer.storage_bytes) for buffer in buffers}):
        if found and start < found[-1].address + found[-1].size:
            found[-1].size = max(found[-1].size, start + size - found[-1].address)
        else:
            found.append(Storage(start, size))
    return found


def moved(values: Sequence[Value], storages: list[Storage], addresses: Sequence[int]) -> list[Value]:
    """The values, with each tensor in the copy of its storage at that address."""

    def move(buffer: Tensor) -> Tensor:
        shift = next(new - old.address for old, new in zip(storages, addresses, strict=True) if old.holds(buffer))
        return replace(buffer, address=buffer.address + shift, storage_address=buffer.storage_address + shift)

    return [move(value) if isinstance(value, Tensor) else value for value in values]


def pack(
    parameters: list[Parameter], values: Sequence[Value], grids: Mapping[str, Grid], supplied: Mapping[str, int]
) -> bytes:
    """The argument block, laid out as by triton-ascend's launcher. It adds `grids` and `supplied`, by their roles."""
    block = b""
    own, extents = iter(values), {role: iter(grid) for role, grid in grids.items()}
    for parameter in parameters:
        if parameter.role == "user":
            value = next(own)
        else:
            value = next(extents[parameter.role]) if parameter.role in extents else supplied.get(parameter.role, 0)
        field = _field(parameter, value.address if isinstance(value, Tensor) else value).ljust(_LEAST_BYTES, b"\0")
        block += bytes(-len(block) % len(field)) + field
    return block + bytes(-len(block) % _POINTER_BYTES)


def _field(parameter: Parameter, value: float) -> bytes:
    # triton-ascend widens 16-bit floats to float32 here, which the kernel then misreads.
    if packed := float_bytes(parameter, value):
        return packed
    size = _POINTER_BYTES if parameter.shape is not None else np.dtype(parameter.dtype).itemsize
    return (int(value) % (1 << 8 * size)).to_bytes(size, "little")
