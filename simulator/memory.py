"""GM for one launch: the caller's tensors, and what the launcher allocates."""

import ctypes
import mmap
from enum import IntEnum

from npubolt.models.execution import Tensor
from simulator import native
from simulator.native import constant, ffi

_SMALL_BYTES = 16 << 20
_TAG_SHIFT = constant("kTagShift")


class Role(IntEnum):
    TENSOR = constant("Role_Tensor")
    WORKSPACE = constant("Role_Workspace")
    LOCKS = constant("Role_Locks")


class GlobalMemory:
    def __init__(self) -> None:
        self._regions: list[dict[str, native.Struct]] = []
        self._allocations: list[mmap.mmap] = []

    def add(self, buffer: Tensor, role: Role = Role.TENSOR) -> int:
        """Returns the pointer by which a kernel reaches the buffer."""
        self._regions.append(
            {
                "name": ffi.new("char[]", buffer.name.encode(errors="replace")),
                "address": buffer.address,
                "storage_address": buffer.storage_address,
                "storage_bytes": buffer.storage_bytes,
                "element_bytes": buffer.element_bytes,
                "role": role,
            }
        )
        return buffer.address + (len(self._regions) << _TAG_SHIFT)

    def allocate(self, name: str, count: int, element_bytes: int) -> Tensor:
        """Zeroed memory. A large piece costs nothing until it is touched; a small one is cheaper mapped at once."""
        size = max(1, count * element_bytes)
        pages = mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE | (mmap.MAP_POPULATE if size < _SMALL_BYTES else 0))
        self._allocations.append(pages)
        address = ctypes.addressof(ctypes.c_char.from_buffer(pages))
        return Tensor(name, address, address, count * element_bytes, element_bytes, (count,))

    def table(self) -> native.Struct:
        """An array of the regions, with those that overlap numbered as one storage. It is valid while this lives."""
        storage, end = -1, 0
        for region in sorted(self._regions, key=lambda region: region["storage_address"]):
            storage += region["storage_address"] >= end
            end = max(end, region["storage_address"] + region["storage_bytes"])
            region["storage"] = storage
        return ffi.new("Region[]", self._regions)

    @staticmethod
    def index(pointer: int) -> int:
        return (pointer >> _TAG_SHIFT) - 1
