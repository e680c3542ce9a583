"""Triton's pointers, block pointers, loads, stores and atomics."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np

from reference.core import Core
from reference.elements import ATOMICS, signed
from reference.launch import ADDRESS_MASK
from reference.memory import dense_strides
from reference.steps import Step, runs
from reference.types import INT64, Array, DType, shaped

_ATOMIC_KINDS = (None, "and", "or", "xor", "add", "add", "max", "min", "umax", "umin", "xchg")
_PAD_NAN = 2


@dataclass(frozen=True)
class BlockPointer:
    base: Array
    extents: Sequence[Array]
    strides: Sequence[Array]
    offsets: Sequence[Array]
    block: tuple[int, ...]
    dtype: DType

    def elements(self, checked_axes: Sequence[int]) -> tuple[Array, Array]:
        """Their pointers, and which are inside the tensor."""
        pointers, inside = self.base, np.ones(self.block, bool)
        for axis, steps in enumerate(np.indices(self.block, sparse=True)):
            index = steps + self.offsets[axis]
            pointers = pointers + index * self.strides[axis] * self.dtype.itemsize
            if axis in checked_axes:
                inside &= (index >= 0) & (index < self.extents[axis])
        return pointers, inside


def _active(pointers: Array, mask: Any, values: Any) -> Array:
    spread = np.broadcast_to(values, pointers.shape)
    return spread.ravel() if mask is None else spread[np.broadcast_to(mask, pointers.shape)]


def _read_row(core: Core, step: Step, pointers: Array, dtype: DType, verb: str = "reads") -> Array:
    values = core.held(step, np.zeros(len(pointers), dtype), dtype)
    for storage, offsets, lanes in core.run.launch.locate(pointers, dtype.itemsize, verb):
        values[lanes] = storage.gather(dtype, offsets)
    return values


def _spread(pointers: Array, mask: Any, row: Array, other: Any) -> Array:
    if mask is None:
        return row.reshape(pointers.shape)
    result = np.array(np.broadcast_to(other, pointers.shape), row.dtype)
    result[np.broadcast_to(mask, pointers.shape)] = row
    return result


def _read(core: Core, step: Step, pointers: Array, mask: Any = None, other: Any = 0) -> Array:
    return _spread(pointers, mask, _read_row(core, step, _active(pointers, mask, pointers), step.type.dtype), other)


def _write_row(core: Core, step: Step, pointers: Array, dtype: DType, values: Array) -> None:
    for storage, offsets, lanes in core.run.launch.locate(pointers, dtype.itemsize, "writes"):
        core.scatter(step, storage, dtype, offsets, values[lanes])


def _write(core: Core, step: Step, dtype: DType, pointers: Array, values: Array, mask: Any = None) -> None:
    _write_row(core, step, _active(pointers, mask, pointers), dtype, _active(pointers, mask, values))


@runs("tt.addptr")
def add_pointer(core: Core, step: Step, pointers: Array, offsets: Array) -> Any:
    return pointers + signed(offsets).astype(INT64) * step.type.pointee.dtype.itemsize


@runs("tt.ptr_to_int", "tt.int_to_ptr")
def raw_address(core: Core, step: Step, value: Array) -> Any:
    return value & ADDRESS_MASK if step.name == "tt.ptr_to_int" else value


@runs("tt.make_tensor_ptr", "tt.make_tensor_descriptor")
def make_block_pointer(core: Core, step: Step, base: Array, *rest: Array) -> BlockPointer:
    block = shaped(step.type.element.partition("<")[2][:-1].removesuffix(", 1"))
    rank = len(block.shape)
    return BlockPointer(base, rest[:rank], rest[rank : 2 * rank], rest[2 * rank :], block.sizes(), block.dtype)


@runs("tt.advance")
def advance(core: Core, step: Step, pointer: BlockPointer, *steps: Array) -> BlockPointer:
    return replace(pointer, offsets=[offset + by for offset, by in zip(pointer.offsets, steps, strict=True)])


@runs("tt.load")
def load(core: Core, step: Step, *operands: Any) -> Array:
    (pointers,), mask, other = step.groups(operands)
    if isinstance(pointers, BlockPointer):
        padding = np.nan if step.integer("padding", 0) == _PAD_NAN else 0
        return _read(core, step, *pointers.elements(step.integers("boundaryCheck")), padding)
    return _read(core, step, pointers, *mask, *other)


@runs("tt.store")
def store(core: Core, step: Step, pointers: Any, values: Array, mask: Any = None) -> None:
    if isinstance(pointers, BlockPointer):
        pointers, mask = pointers.elements(step.integers("boundaryCheck"))
    _write(core, step, step.operand_types[1].dtype, pointers, values, mask)


@runs("tt.descriptor_load")
def descriptor_load(core: Core, step: Step, descriptor: BlockPointer, *offsets: Array) -> Array:
    return _read(core, step, *replace(descriptor, offsets=offsets).elements(range(len(offsets))))


@runs("tt.descriptor_store")
def descriptor_store(core: Core, step: Step, descriptor: BlockPointer, values: Array, *offsets: Array) -> None:
    pointers, mask = replace(descriptor, offsets=offsets).elements(range(len(offsets)))
    _write(core, step, descriptor.dtype, pointers, values, mask)


@runs("tt.indirect_load")
def indirect_load(core: Core, step: Step, base: Array, offsets: Array, *rest: Array) -> Array:
    return _read(core, step, base + offsets.astype(INT64) * step.type.dtype.itemsize, *rest)


@runs("tt.indirect_store")
def indirect_store(core: Core, step: Step, base: Array, offsets: Array, values: Array, *mask: Array) -> None:
    dtype = step.operand_types[2].dtype
    _write(core, step, dtype, base + offsets.astype(INT64) * dtype.itemsize, values, *mask)


@runs("tt.index_select_simd")
def index_select(core: Core, step: Step, *operands: Any) -> Array:
    (base,), (chosen,), extents, offsets = step.groups(operands)
    elements: Any = 0
    for axis, steps in enumerate(np.indices(step.type.sizes(), sparse=True)):
        index = chosen[steps] if axis == step.integer("dim") else steps + offsets[axis]
        elements = elements * extents[axis] + index.astype(INT64)
    return _read(core, step, base + elements * step.type.dtype.itemsize)


@runs("tt.embedding_gather")
def embedding(core: Core, step: Step, base: Array, rows: Array, bound: Array, block: Array, *rest: Array) -> Array:
    """Pieces of a table's rows. `rest` is the tile's offset in the whole result, then the extents of that."""
    offsets, extents = rest[: len(rest) // 2], rest[len(rest) // 2 :]
    places = [steps + offset for steps, offset in zip(np.indices(step.type.sizes(), sparse=True), offsets, strict=True)]
    rows = rows[..., None].astype(INT64)
    inside = _below([rows, *places], [bound, *extents])
    return _read(core, step, base + (rows * extents[-1] + places[-1]) * step.type.dtype.itemsize, inside)


@runs("tt.gather_out_to_ub")
def gather(core: Core, step: Step, *operands: Any) -> Array:
    (base,), (chosen,), (bound,), (axis,), strides, extents, offsets, other = step.groups(operands)
    places = [steps + offset for steps, offset in zip(np.indices(chosen.shape, sparse=True), offsets, strict=True)]
    inside = _below([chosen, *places], [bound, *extents])
    places[int(axis)] = chosen.astype(INT64)
    elements = sum(place * stride for place, stride in zip(places, strides, strict=True))
    return _read(core, step, base + elements * step.type.dtype.itemsize, inside, *other)


@runs("tt.index_put")
def scatter(core: Core, step: Step, base: Array, chosen: Array, values: Array, axis: Array, *rest: Array) -> None:
    extents, offsets, dtype = rest[: values.ndim], rest[values.ndim :], step.operand_types[2].dtype
    grids: Sequence[Any] = np.indices(values.shape, sparse=True)
    places = [steps + offset for steps, offset in zip(grids, offsets, strict=True)]
    places[int(axis)] = chosen.astype(INT64)[grids[int(axis)]]
    elements = sum(place * stride for place, stride in zip(places, dense_strides([*map(int, extents)]), strict=True))
    _write(core, step, dtype, base + elements * dtype.itemsize, values, _below(places, extents))


def _below(indices: Sequence[Any], bounds: Sequence[Any]) -> Any:
    return reduce(
        np.logical_and, ((index >= 0) & (index < bound) for index, bound in zip(indices, bounds, strict=True))
    )


def _update(core: Core, step: Step, pointers: Array, mask: Any, change: Callable[..., Any], *operands: Array) -> Array:
    """Returns the old values. Lanes that share an address take turns."""
    dtype, row = step.type.dtype, _active(pointers, mask, pointers)
    rows = [_active(pointers, mask, operand) for operand in operands]
    order = np.argsort(row, kind="stable")
    turns = np.arange(len(row)) - np.searchsorted(row[order], row[order])
    old = core.held(step, np.zeros(len(row), dtype), dtype)
    for lanes in np.split(order[np.argsort(turns, kind="stable")], np.cumsum(np.bincount(turns))[:-1]):
        old[lanes] = _read_row(core, step, row[lanes], dtype, "writes")
        _write_row(core, step, row[lanes], dtype, change(old[lanes], *(each[lanes] for each in rows)))
    return _spread(pointers, mask, old, 0)


@runs("tt.atomic_rmw")
def atomic(core: Core, step: Step, pointers: Array, values: Array, mask: Any = None) -> Array:
    return _update(core, step, pointers, mask, ATOMICS[str(_ATOMIC_KINDS[step.integer("atomic_rmw_op")])], values)


@runs("tt.atomic_cas")
def compare_and_swap(core: Core, step: Step, pointers: Array, expected: Array, values: Array) -> Array:
    return _update(core, step, pointers, None, lambda old, seen, new: np.where(old == seen, new, old), expected, values)
