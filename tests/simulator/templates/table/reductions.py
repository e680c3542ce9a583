"""Reductions and scans. A name lists the axes: `r` is reduced and `a` is kept."""

import numpy as np

from tests.simulator.templates.bench import INT32, is_float, per_block, round_up
from tests.simulator.templates.faults import Fault
from tests.simulator.templates.table import reduction_faults
from tests.simulator.templates.trial import CONTIGUOUS, DENSE, IN_BLOCKS, covers

OPERATIONS = {
    **{"sum": np.add, "prod": np.multiply, "max": np.maximum, "min": np.minimum},
    **{"xori": np.bitwise_xor, "ori": np.bitwise_or, "andi": np.bitwise_and},
}
_AXES = {"r": (1, 0), "ar": (2, 1), "ra": (2, 0), "aar": (3, 2), "ara": (3, 1), "ra0a1": (3, 0)}


def identity(operation, dtype):
    if operation in ("max", "min"):
        low, high = (-np.inf, np.inf) if is_float(dtype) else (np.iinfo(dtype).min, np.iinfo(dtype).max)
        return dtype.type(low if operation == "max" else high)
    return np.array({"prod": 1, "andi": -1}.get(operation, 0)).astype(dtype)[()]


def _terms(trial, operation, dtype, shape, axis):
    """Such that the order does not matter, and no result is a foregone conclusion."""
    values = trial.values(dtype, shape)
    if operation in ("sum", "prod", "ori", "andi"):
        rare = trial.random.random(shape, np.float32) * shape[axis] < 2
    if operation in ("ori", "andi"):
        return np.where(rare, values, identity(operation, dtype))
    if operation == "prod":
        return np.where(values < 0, -1 - rare, 1 + rare).astype(dtype) if is_float(dtype) else values | 1
    if operation == "sum" and is_float(dtype):
        return trial.random.choice(np.array([-2, -1, 1, 2], dtype), shape)
    return values


def _room(operation, dtype, source, axis, by_blocks):
    block, shape = per_block(dtype), source.shape
    repeat, size, length = 8 * block, source.capacity // dtype.itemsize, shape[axis]
    if axis < len(shape) - 1:
        room = size + block * (operation == "xori")
        if len(shape) == 3:
            half, row = (1 << shape[1].bit_length() - 1) // 2, round_up(shape[2], block)
            room = max(room, half * shape[0] * row * (1 + (operation == "xori")))
        return room
    rows = size // source.strides[-2] + 1 if len(shape) == 3 else shape[0] if axis else 1
    if not is_float(dtype) or operation == "prod":
        extra = operation == "xori"
        return rows * (repeat * (1 + extra) + block) if length > repeat else (2 + extra) * size
    if by_blocks:
        return size // block * (length > repeat)
    if operation != "sum" and not axis:
        return repeat * (length > repeat)
    if length <= repeat:
        return size // 2 * (length < block and length % 2 == 0)
    return rows * repeat if length <= 2 * repeat else size // 2


@covers("(?:enablevc(g)?_)?reduce_(sum|prod|max|min|xori|ori|andi)_(r|ar|ra|aar|ara|ra0a1)_{T}", CONTIGUOUS, cases=6)
def reduce(trial, by_blocks, operation, axes, dtype):
    rank, axis = _AXES[axes]
    values = _terms(trial, operation, dtype, trial.shape(rank, dtype), axis)
    wide = np.float64 if is_float(dtype) else dtype
    expected = OPERATIONS[operation].reduce(values, axis, wide, keepdims=True).astype(dtype)
    source = trial.source(values)
    target = trial.target(expected, trial.pick(DENSE, None) if axis == rank - 1 else None)
    room = trial.temporary(dtype, _room(operation, dtype, source, axis, by_blocks))
    reduction = reduction_faults.Reduction(
        operation, OPERATIONS[operation], identity(operation, dtype), axis, source, target, room
    )
    reduction.expect(trial, by_blocks)
    trial.invoke(source, target, room, identity(operation, dtype))


@covers("reduce_(max|min)_with_index_(left|right)(_with_specified_index)?_(r|ar|ra)_{T}", CONTIGUOUS)
def extreme_with_index(trial, operation, side, specified, axes, dtype):
    rank, axis = _AXES[axes]
    shape, block = trial.shape(rank, dtype), per_block(dtype)
    values = trial.random.integers(1, trial.pick(4, 100, 2000), shape).astype(dtype) * dtype.type(trial.pick(-1, 1))
    find = np.argmax if operation == "max" else np.argmin
    index = first = find(values, axis, keepdims=True)
    if side == "right":
        index = shape[axis] - 1 - find(np.flip(values, axis), axis, keepdims=True)
    sources, extremes = [trial.source(values)], np.take_along_axis(values, index, axis)
    if specified:
        # Labels rise along the axis, so that the first position has the lowest.
        labels = np.cumsum(trial.random.integers(1, 4, shape), axis).astype(INT32)
        sources.append(trial.source(labels))
        index, first = (np.take_along_axis(labels, each, axis) for each in (index, first))
    layout = trial.pick(DENSE, None) if axes == "ar" else None
    targets = [trial.target(extremes, layout), trial.target(index.astype(INT32), layout)]
    if axes == "ra":
        room = round_up(4 * values.size, 8 * block) // dtype.itemsize + round_up(values.size, 8 * block) // 8 + block
        temporary = trial.temporary(dtype, room)
        trial.overruns(Fault.ARGMAX_ROOM, temporary.run_of(room + 256 // dtype.itemsize))
        trial.invoke(*sources, *targets, temporary)
        return
    if side == "right":
        trial.gives(Fault.RIGHT_TIES, targets[0], extremes)
        trial.gives(Fault.RIGHT_TIES, targets[1], first)
    temporary = trial.temporary(dtype, block)
    trial.overruns(Fault.ARGMAX_ROOM, temporary.run_of(2 * -(-shape[axis] // (8 * block))))  # a pair for each repeat
    trial.invoke(*sources, *targets, temporary, identity(operation, dtype))
    trial.allocate(dtype, (1024,))  # so that the overrun stays in UB


@covers("cum(sum|prod)_(ra|ara)(_reverse)?_{T}", IN_BLOCKS)
def scan(trial, operation, axes, reverse, dtype):
    rank, axis = _AXES[axes]
    values = _terms(trial, operation, dtype, trial.shape(rank, dtype), axis)
    order = (lambda array: np.flip(array, axis)) if reverse else np.asarray
    expected = order(OPERATIONS[operation].accumulate(order(values), axis, dtype))
    source, target = trial.source(values), trial.target(expected)
    if reverse and rank == 3 and source.strides[1] != target.strides[1]:
        reduction_faults.expect_reverse_scan(trial, OPERATIONS[operation], source, target)
    trial.invoke(source, target)
