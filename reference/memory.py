"""Memory as bytes, and the strided views that buffers are."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from operator import mul

import numpy as np

from reference.errors import Fault, Unsupported
from reference.types import BOOL, FLOAT64, FLOATS, Array, DType, bits_type


class Storage:
    """One allocation. A widened run also keeps each stored float in float64, which stands for as long as it still
    rounds to the bytes. So aliases, bit casts and raw addresses mean the same at either precision."""

    def __init__(self, data: Array, address: int | None = None, *, packs_bits: bool = False) -> None:
        self.data = data
        self.address = address
        """Where the caller has it. None if it is the kernel's own."""
        self.packs_bits = packs_bits
        """Whether an i1 takes a bit, as on the chip, rather than a byte."""
        self._wide: dict[DType, Array] = {}

    @classmethod
    def allocate(cls, size: int, *, packs_bits: bool = False) -> "Storage":
        return cls(np.zeros(size, np.uint8), packs_bits=packs_bits)

    def wide(self, dtype: DType, *, create: bool = False) -> Array | None:
        """The float64 values of the elements of this type."""
        if create and dtype not in self._wide:
            self._wide[dtype] = np.zeros(len(self.data) // dtype.itemsize + 1)
        return self._wide.get(dtype)

    def gather(self, dtype: DType, offsets: Array) -> Array:
        values = self._at_every_byte(dtype)[offsets]
        if dtype == BOOL:
            return np.asarray(values.view(np.uint8) != 0)
        wide = self.wide(dtype)
        return values if wide is None else _freshest(values, wide[offsets // dtype.itemsize])

    def scatter(self, dtype: DType, offsets: Array, values: Array) -> None:
        self._at_every_byte(dtype)[offsets] = values.astype(dtype, copy=False)
        if (wide := self.wide(dtype, create=_is_widened(values, dtype))) is not None:
            wide[offsets // dtype.itemsize] = values

    def _at_every_byte(self, dtype: DType) -> Array:
        return np.ndarray(len(self.data) - dtype.itemsize + 1, dtype, self.data, strides=(1,))


def _is_widened(values: Array, dtype: DType) -> bool:
    return values.dtype == FLOAT64 and dtype != FLOAT64 and dtype in FLOATS


def _freshest(stored: Array, wide: Array) -> Array:
    bits = bits_type(stored.dtype)
    with np.errstate(all="ignore"):
        return np.where(wide.astype(stored.dtype).view(bits) == stored.view(bits), wide, stored.astype(FLOAT64))


def dense_strides(shape: Sequence[int]) -> tuple[int, ...]:
    return tuple(accumulate(reversed(shape), mul, initial=1))[-2::-1] if shape else ()


def out_of_bounds(verb: str, name: str, storage: Storage, origin: int, offset: int, itemsize: int) -> Fault:
    """`origin` is the byte at which the named thing starts, and `offset` the byte that was accessed."""
    first, end = -(origin // itemsize), (len(storage.data) - origin) // itemsize
    extent = f"which has {end:,} elements" if first == 0 else f"whose storage has elements {first:,} to {end - 1:,}"
    return Fault("out-of-bounds", f"The kernel {verb} element {(offset - origin) // itemsize:,} of {name}, {extent}.")


@dataclass(frozen=True, slots=True)
class View:
    """A memref. `base` is in bytes; `offset` and `strides` are in elements."""

    name: str
    storage: Storage
    dtype: DType
    base: int
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    whole: "View | None" = None
    """The buffer that it was cut from."""

    def read(self) -> Array:
        if not self._check("reads"):
            return np.zeros(self.shape, self.dtype)
        if self._is_packed:
            return self._unpacked()[1].astype(BOOL)
        values = self._window(self.storage.data, self.dtype, self._start)
        if self.dtype == BOOL:
            return np.asarray(values.view(np.uint8) != 0)
        wide = self.storage.wide(self.dtype)
        return values.copy() if wide is None else _freshest(values, self._wide_window(wide))

    def write(self, values: Array) -> None:
        if not self._check("writes"):
            return
        if self._is_packed:
            bits, window, span = self._unpacked()
            window[...] = values
            span[:] = np.packbits(bits, bitorder="little")
            return
        self._window(self.storage.data, self.dtype, self._start)[...] = values.astype(self.dtype, copy=False)
        if (wide := self.storage.wide(self.dtype, create=_is_widened(values, self.dtype))) is not None:
            self._wide_window(wide)[...] = values

    def offsets(self) -> Array:
        """Each element's byte in the storage."""
        steps = np.indices(self.shape, sparse=True)
        elements = sum(index * stride for index, stride in zip(steps, self.strides, strict=True))
        return np.asarray(self._start + elements * self.dtype.itemsize)

    def stray_byte(self) -> int | None:
        """Where its first or last element is, if that is outside the storage."""
        size = self.dtype.itemsize
        for element in self._reach():
            byte = self.base + (element // 8 if self._is_packed else element * size)
            if not 0 <= byte <= len(self.storage.data) - size:
                return byte
        return None

    def part(self, offsets: Sequence[int], sizes: Sequence[int], steps: Sequence[int]) -> "View":
        offset = self.offset + sum(map(mul, offsets, self.strides))
        strides = tuple(map(mul, steps, self.strides))
        # A size below zero is how a mask says that nothing is left.
        shape = tuple(max(size, 0) for size in sizes)
        return View(self.name, self.storage, self.dtype, self.base, offset, shape, strides, self.whole or self)

    def is_at(self, other: "View") -> bool:
        """Whether both are the same elements, axes of size 1 aside."""
        own, others = ([axis for axis in zip(v.shape, v.strides, strict=True) if axis[0] != 1] for v in (self, other))
        return self.storage is other.storage and self._start == other._start and own == others

    def can_collapse(self, groups: Sequence[Sequence[int]]) -> bool:
        return all(
            self.strides[outer] == self.strides[inner] * self.shape[inner]
            for group in groups
            for outer, inner in pairwise(axis for axis in group if self.shape[axis] != 1)
        )

    def regrouped(self, groups: Sequence[Sequence[int]], shape: Sequence[int] | None = None) -> "View":
        """Each group of axes collapsed into one; or, given the new shape, each axis expanded into a group."""
        if shape is not None:
            strides = [
                stride * inner
                for group, stride in zip(groups, self.strides, strict=True)
                for inner in dense_strides([shape[axis] for axis in group])
            ]
            return replace(self, shape=tuple(shape), strides=tuple(strides or [1] * len(shape)))
        innermost = [next((axis for axis in group[::-1] if self.shape[axis] != 1), group[-1]) for group in groups]
        sizes = tuple(math.prod(self.shape[axis] for axis in group) for group in groups)
        return replace(self, shape=sizes, strides=tuple(self.strides[axis] for axis in innermost))

    def retyped(self, dtype: DType) -> "View":
        if dtype.itemsize != self.dtype.itemsize or (dtype == BOOL) != (self.dtype == BOOL):
            raise Unsupported(f"a bit cast of a buffer from {self.dtype} to {dtype}")
        return replace(self, dtype=dtype)

    @property
    def _is_packed(self) -> bool:
        return self.storage.packs_bits and self.dtype == BOOL

    @property
    def _start(self) -> int:
        return self.base + self.offset * self.dtype.itemsize

    def _reach(self) -> tuple[int, int]:
        """The lowest and the highest element."""
        low = high = self.offset
        for size, stride in zip(self.shape, self.strides, strict=True):
            if stride < 0:
                low += (size - 1) * stride
            else:
                high += (size - 1) * stride
        return low, high

    def _check(self, verb: str) -> bool:
        """Whether there is any element."""
        if 0 in self.shape:
            return False
        if (byte := self.stray_byte()) is not None:
            raise out_of_bounds(verb, self.name, self.storage, self.base, byte, self.dtype.itemsize)
        return True

    def _window(self, data: Array, dtype: DType, start: int) -> Array:
        return np.ndarray(self.shape, dtype, data, start, [stride * dtype.itemsize for stride in self.strides])

    def _wide_window(self, wide: Array) -> Array:
        return self._window(wide, FLOAT64, self._start // self.dtype.itemsize * FLOAT64.itemsize)

    def _unpacked(self) -> tuple[Array, Array, Array]:
        """The bits of the bytes that it spans, its own among them, and those bytes."""
        low, high = self._reach()
        span = self.storage.data[self.base + low // 8 : self.base + high // 8 + 1]
        bits = np.unpackbits(span, bitorder="little")
        return bits, self._window(bits, bits.dtype, self.offset - low // 8 * 8), span
