"""A launch's grid, arguments and global memory."""

import ctypes
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from npubolt.models.execution import Grid, Tensor, Value
from reference.errors import Fault
from reference.memory import Storage, View, dense_strides, out_of_bounds
from reference.types import Array, DType

# A pointer names its tensor in these bits, so that running off one tensor into the next is still out of bounds.
_TAG_SHIFT = 48
ADDRESS_MASK = (1 << _TAG_SHIFT) - 1


class Launch:
    def __init__(
        self,
        grid: Grid,
        arguments: Sequence[Value],
        reachable: Sequence[Tensor] = (),
        contents: Mapping[int, Array] | None = None,
    ) -> None:
        """Works on the caller's memory in place, unless `contents` gives each storage's bytes by its address.

        `reachable` holds the other tensors to which the kernel may find addresses in memory.
        """
        self.grid, self.arguments, self._reachable = grid, arguments, reachable
        self.tensors = [*(each for each in arguments if isinstance(each, Tensor)), *reachable]
        contents = _in_place(self.tensors) if contents is None else contents
        self.storages = {address: Storage(contents[address], address) for address in sorted(contents)}
        self._starts = list(self.storages)

    def copy(self) -> "Launch":
        """The same launch on a private copy of the memory as it is now."""
        return self.with_memory_of(self)

    def with_memory_of(self, other: "Launch") -> "Launch":
        """This launch on a private copy of the memory of another that has the same tensors."""
        contents = {address: storage.data.copy() for address, storage in other.storages.items()}
        return Launch(self.grid, self.arguments, self._reachable, contents)

    def start_of(self, tensor: Tensor) -> int:
        """The key of its storage."""
        return self._starts[bisect_right(self._starts, tensor.storage_address) - 1]

    def view(self, tensor: Tensor, dtype: DType, shape: Sequence[int], strides: Sequence[int] | None = None) -> View:
        start = self.start_of(tensor)
        strides = dense_strides(shape) if strides is None else strides
        return View(tensor.name, self.storages[start], dtype, tensor.address - start, 0, tuple(shape), tuple(strides))

    def view_at(self, address: int, dtype: DType, shape: Sequence[int]) -> View:
        """At a raw address. If that is in no tensor, any access is out of bounds."""
        index = bisect_right(self._starts, address) - 1
        start = self._starts[max(index, 0)] if self._starts else 0
        storage = self.storages.get(start) or Storage.allocate(0)
        name = f"the memory at address {address:#x}"
        return View(name, storage, dtype, address - start, 0, tuple(shape), dense_strides(shape))

    def pointer(self, tensor: Tensor) -> int:
        return tensor.address + ((self.tensors.index(tensor) + 1) << _TAG_SHIFT)

    def locate(self, pointers: Array, itemsize: int, verb: str) -> Iterator[tuple[Storage, Array, Array | slice]]:
        """For a row of pointers: each storage that they reach, their offsets in it, and which of them these are."""
        if not pointers.size:
            return
        tags = pointers >> _TAG_SHIFT
        # Raw addresses have no tag, and go by the storage that starts below them.
        if not tags.all():
            tags = np.where(tags == 0, -np.searchsorted(self._starts, pointers, side="right"), tags)
        alike = tags.min() == tags.max()
        for tag in [int(tags[0])] if alike else np.unique(tags).tolist():
            lanes = slice(None) if alike else tags == tag
            addresses = pointers[lanes] & ADDRESS_MASK
            if 0 < tag <= len(self.tensors):
                tensor = self.tensors[tag - 1]
                name, start, origin = tensor.name, self.start_of(tensor), tensor.address
            elif -len(self._starts) <= tag < 0:
                name, start, origin = "the tensor below a raw address", self._starts[-tag - 1], self._starts[-tag - 1]
            else:
                raise Fault("out-of-bounds", f"The kernel {verb} address {int(addresses[0]):#x}, in no tensor.")
            storage, offsets = self.storages[start], addresses - start
            last = len(storage.data) - itemsize
            if offsets.min() < 0 or offsets.max() > last:
                culprit = int(offsets[(offsets < 0) | (offsets > last)][0])
                raise out_of_bounds(verb, name, storage, origin - start, culprit, itemsize)
            yield storage, offsets, lanes


def _in_place(tensors: Sequence[Tensor]) -> dict[int, Array]:
    """Storages that overlap become one."""
    spans: list[list[int]] = []
    for tensor in sorted(tensors, key=lambda tensor: tensor.storage_address):
        end = tensor.storage_address + tensor.storage_bytes
        if spans and (tensor.storage_address < spans[-1][1] or tensor.storage_address == spans[-1][0]):
            spans[-1][1] = max(spans[-1][1], end)
        else:
            spans.append([tensor.storage_address, end])
    return {
        start: np.frombuffer(memoryview((ctypes.c_uint8 * (end - start)).from_address(start)), np.uint8)
        if end > start
        else np.zeros(0, np.uint8)
        for start, end in spans
    }
