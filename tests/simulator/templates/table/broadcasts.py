"""Broadcasts of a scalar, and along each axis."""

import numpy as np

from tests.simulator.templates.bench import BOOL, bits, per_block, round_up
from tests.simulator.templates.faults import Fault
from tests.simulator.templates.trial import ALIGNED, CONTIGUOUS, DENSE, IN_BLOCKS, PADDED, SHIFTED, SKEWED, covers


@covers("broadcast_scalar_{T}_to_{N}d", CONTIGUOUS)
def scalar(trial, dtype, rank):
    trial.supports(IN_BLOCKS, when=dtype == BOOL)
    trial.overruns(Fault.FILLS_GAPS, trial.layout == PADDED and rank == 2 and bits(dtype) == 8)
    value = trial.scalar(dtype)
    trial.invoke(value, trial.target(np.full(trial.shape(rank, dtype), value)))


@covers("broadcast_1d_{T}", IN_BLOCKS)
def element(trial, dtype):
    value = trial.values(dtype, (1,))
    source = trial.source(value)
    trial.meets(Fault.BIT_OFFSET, dtype == BOOL and source.offset)
    trial.overruns(Fault.BYTE_FILL, bits(dtype) == 8)
    trial.invoke(source, trial.target(np.broadcast_to(value, trial.shape(1, dtype))))


def _along(trial, axis, shape, dtype):
    values = trial.values(dtype, (*shape[:axis], 1, *shape[axis + 1 :]))
    return values, np.broadcast_to(values, shape)


@covers("broadcast_(first|middle)_axis_align_{N}d_{T}", (*IN_BLOCKS, SHIFTED, SKEWED))
def outer_axis(trial, axis, rank, dtype):
    trial.supports(IN_BLOCKS, when=dtype == BOOL)
    values, expected = _along(trial, int(axis == "middle"), trial.shape(rank, dtype), dtype)
    source, target = trial.source(values), trial.target(expected)
    trial.meets(Fault.ONLY_SOURCE_CHECKED, source.in_blocks and not target.in_blocks)
    if axis == "first" and rank == 3:
        trial.meets(Fault.REPEAT_OVERFLOW, source.strides[1] != target.strides[1] and values.shape[1] > 255)
        trial.overruns(Fault.FILLS_GAPS, trial.layout == PADDED)
    trial.invoke(source, target)


@covers("broadcast_first_axis_(unalign|unknown_align)_{N}d_{T}", (DENSE, ALIGNED))
def first_axis_unaligned(trial, alignment, rank, dtype):
    shape = trial.shape(rank, dtype)
    values, expected = _along(trial, 0, shape, dtype)
    layout = DENSE if alignment == "unalign" else trial.layout
    room = shape[0] * round_up(values.size, per_block(dtype))
    trial.invoke(trial.source(values, layout), trial.target(expected, layout), trial.temporary(dtype, room))


@covers("broadcast_last_axis_align_2d_{T}", (*IN_BLOCKS, SHIFTED, SKEWED), cases=24)
def last_axis(trial, dtype):
    trial.supports(IN_BLOCKS, when=dtype == BOOL)
    shape = trial.shape(2, dtype)
    values, expected = _along(trial, 1, shape, dtype)
    rows, block = round_up(shape[0], 8), per_block(dtype)
    room = (rows + 2) * block + rows * 16 if dtype == BOOL else rows * block * (dtype.itemsize < 8)
    source = trial.source(values, trial.pick(DENSE, None))
    target = trial.target(expected)
    trial.meets(Fault.ONLY_SOURCE_CHECKED, source.offset % block == 0 and not target.in_blocks)
    if dtype == BOOL:
        packed, dense = source.strides[0] == 1, target.strides[0] == shape[1]
        trial.meets(Fault.BOOL_COLUMN, packed and shape[0] > (128 if dense else 1))
        trial.meets(Fault.BIT_OFFSET, packed and dense and source.offset)
        trial.overruns(Fault.BOOL_FILL, not (packed and dense))
    trial.invoke(source, target, trial.temporary(dtype, room))


@covers("broadcast_last_axis_(unalign|unknown_align)_2d_{T}", (DENSE, ALIGNED), cases=12)
def last_axis_unaligned(trial, alignment, dtype):
    shape = trial.shape(2, dtype)
    values, expected = _along(trial, 1, shape, dtype)
    room = round_up(shape[0], 8 if dtype.itemsize < 8 else 1) * round_up(shape[1], per_block(dtype))
    target = trial.target(expected, DENSE if alignment == "unalign" else trial.layout)
    trial.overruns(Fault.STAGES_IN_TARGET, shape[1] > per_block(dtype) and round_up(shape[0], 8) * 32 > target.capacity)
    trial.invoke(trial.source(values, DENSE), target, trial.temporary(dtype, room))
