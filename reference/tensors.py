"""Operations on whole tensors that several dialects have."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from reference.errors import Fault
from reference.types import FLOAT64, FLOATS, INT64, Array, DType

Combiner = Callable[[Sequence[Array], Sequence[Array]], Sequence[Any]]


def _combined(combine: Combiner, left: Sequence[Array], right: Sequence[Array]) -> list[Array]:
    return [np.broadcast_to(value, left[0].shape) for value in combine(left, right)]


def leading(values: Array, axes: Sequence[int]) -> Array:
    """With these axes merged into a new first one."""
    moved = np.moveaxis(values, axes, range(len(axes)))
    return moved.reshape(int(np.prod(moved.shape[: len(axes)])), *moved.shape[len(axes) :])


def reduce(combine: Combiner, rows: Sequence[Array]) -> list[Array]:
    """Along the first axis, as a tree of neighbours. The chip adds in a tree too, and the combiner need not commute."""
    while (count := len(rows[0])) > 1:
        even = count - count % 2
        pairs = _combined(combine, [row[0:even:2] for row in rows], [row[1:even:2] for row in rows])
        rows = [np.concatenate([pair, row[even:]]) for pair, row in zip(pairs, rows, strict=True)]
    return [row[0, ...] for row in rows]


def scan(combine: Combiner, operands: Sequence[Array], axis: int, reverse: bool) -> list[Array]:
    """One element after another, as the chip does it."""
    rows = [np.moveaxis(operand, axis, 0)[:: -1 if reverse else 1].copy() for operand in operands]
    for index in range(1, len(rows[0])):
        values = combine([row[index - 1, ...] for row in rows], [row[index, ...] for row in rows])
        for row, value in zip(rows, values, strict=True):
            row[index] = value
    return [np.moveaxis(row[:: -1 if reverse else 1], 0, axis) for row in rows]


def accumulate(function: np.ufunc, values: Array, axis: int, reverse: bool) -> Array:
    """A scan by one of NumPy's functions. Narrow floats are carried in float32, as the vendor's compiler has it."""
    carried = values.astype(np.float32) if values.dtype in FLOATS and values.itemsize < 4 else values
    flip = (axis,) if reverse else ()
    return np.flip(function.accumulate(np.flip(carried, flip), axis, dtype=carried.dtype), flip)


def extremum(values: Array, indices: Array | None, axis: int, *, largest: bool, leftmost: bool) -> list[Array]:
    """The extreme values and their places, with the axis kept."""
    flip = () if leftmost else (axis,)
    comparable = values.astype(FLOAT64) if values.dtype in FLOATS else values
    where = (np.argmax if largest else np.argmin)(np.flip(comparable, flip), axis, keepdims=True)
    where = where if leftmost else values.shape[axis] - 1 - where
    return [np.take_along_axis(values, where, axis), where if indices is None else gather(indices, where, axis)]


def matmul(left: Array, right: Array) -> Array:
    """Floats are accumulated in float32, as in the cube core, unless they are wider."""
    carried: DType
    if left.dtype in FLOATS:
        carried = FLOAT64 if FLOAT64 in (left.dtype, right.dtype) else np.dtype(np.float32)
    else:  # float64 is exact for these, and has BLAS
        carried = FLOAT64 if left.itemsize <= 2 else INT64
    product: Array = left.astype(carried) @ right.astype(carried)
    return product if left.dtype in FLOATS else product.astype(INT64)


def sort(values: Array, axis: int, descending: bool) -> tuple[Array, Array]:
    """The sorted values, and where each came from."""
    keys: Array = values.astype(FLOAT64) if values.dtype in FLOATS else values
    if descending:
        keys = -keys if values.dtype in FLOATS else ~keys
    order = np.argsort(keys, axis, kind="stable")
    return np.take_along_axis(values, order, axis), order


def check_indices(indices: Any, size: int) -> None:
    outside = (indices < 0) | (indices >= size)
    if np.any(outside):
        raise Fault("out-of-bounds", f"The kernel takes index {np.asarray(indices)[outside].flat[0]} of {size}.")


def gather(values: Array, indices: Array, axis: int) -> Array:
    # Lanes that a mask will drop may hold any index.
    return np.take_along_axis(values, np.clip(indices.astype(INT64), 0, values.shape[axis] - 1), axis)


def interleave(parts: Sequence[Array]) -> Array:
    return np.stack(parts, -1).reshape(*parts[0].shape[:-1], -1)


def histogram(values: Array, bins: int) -> Array:
    return np.bincount(values[(values >= 0) & (values < bins)].astype(INT64), minlength=bins)


def ramp(shape: Sequence[int], offset: Sequence[Any], strides: Sequence[Any]) -> Any:
    steps = zip(np.indices(shape, sparse=True), strides, strict=True)
    return sum(offset) + sum(index * stride for index, stride in steps)


def pad(values: Array, low: Sequence[int], high: Sequence[int], filler: Any) -> Array:
    """A negative amount cuts."""
    padded = np.pad(values, np.maximum(np.transpose([low, high]), 0), constant_values=filler)
    cuts = zip(low, high, padded.shape, strict=True)
    return padded[tuple(slice(max(-before, 0), size + min(after, 0)) for before, after, size in cuts)]
