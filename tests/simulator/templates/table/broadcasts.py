"""Broadcasts of a scalar, and along each axis."""

import numpy as np

from tests.simulator.templates.bench import BOOL, bits, per_block, round_up
from tests.simulator.templates.faults import Fault
from tests.simulator.templates.trial import ALIGNED, CONTIGUOUS, DENSE, IN_BLOCKS, SHIFTED, SKEWED, covers


@covers("broadcast_scalar_{T}_to_{N}d", CONTIGUOUS)
def scalar(trial, dtype, rank):
    trial.supports(IN_BLOCKS, when=dtype == BOOL)
    value = trial.scalar(dtype)
    target = trial.target(np.full(trial.shape(rank, dtype), value))
    if rank == 2 and bits(dtype) == 8 and target.in_blocks:
        trial.overruns(Fault.FILLS_GAPS, target.run_of(target.shape[0] * target.strides[0]), value)
    trial.invoke(value, target)


@covers("broadcast_1d_{T}", IN_BLOCKS)
def element(trial, dtype):
    value = trial.values(dtype, (1,))
    source = trial.source(value)
    target = trial.target(np.broadcast_to(value, trial.shape(1, dtype)))
    if dtype == BOOL and source.offset:
        trial.reads(Fault.BIT_OFFSET, target, source.laid_out(shift=7 * source.offset))
    if bits(dtype) == 8:
        trial.overruns(Fault.BYTE_FILL, target.run_of(max(1, target.shape[0] // 2 * 4)), value)
    trial.invoke(source, target)


def _along(trial, axis, shape, dtype):
    values = trial.values(dtype, (*shape[:axis], 1, *shape[axis + 1 :]))
    return values, np.broadcast_to(values, shape)


@covers("broadcast_(first|middle)_axis_align_{N}d_{T}", (*IN_BLOCKS, SHIFTED, SKEWED))
def outer_axis(trial, axis, rank, dtype):
    trial.supports(IN_BLOCKS, when=dtype == BOOL)
    values, expected = _along(trial, int(axis == "middle"), trial.shape(rank, dtype), dtype)
    source, target = trial.source(values), trial.target(expected)
    if source.in_blocks and not target.in_blocks:
        trial.misaligns(Fault.ONLY_SOURCE_CHECKED, target)
    elif source.in_blocks and axis == "first" and rank == 3:
        planes, rows, columns = target.shape
        trial.overruns(Fault.FILLS_GAPS, target.laid_out((planes, rows, min(source.strides[1], target.strides[1]))))
        if source.strides[1] != target.strides[1] and rows > 255:
            trial.gives(Fault.REPEAT_OVERFLOW, target.laid_out((planes, rows % 256, columns)), values[:, : rows % 256])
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
    if source.offset % block == 0 and not target.in_blocks:
        trial.misaligns(Fault.ONLY_SOURCE_CHECKED, target)
    if dtype == BOOL:
        packed, dense = source.strides[0] == 1, target.strides[0] == shape[1]
        if packed:
            trial.gives(Fault.BOOL_COLUMN, target, values[np.arange(shape[0]) % (128 if dense else 1)])
        if not (packed and dense):
            last_row = target.run_of(16 * round_up(shape[1], 16), (shape[0] - 1) * target.strides[0])
            trial.overruns(Fault.BOOL_FILL, target.run_of(shape[0] * target.strides[0]))
            trial.overruns(Fault.BOOL_FILL, last_row, values[0 if packed else -1])
    trial.invoke(source, target, trial.temporary(dtype, room))


@covers("broadcast_last_axis_(unalign|unknown_align)_2d_{T}", (DENSE, ALIGNED), cases=12)
def last_axis_unaligned(trial, alignment, dtype):
    shape = trial.shape(2, dtype)
    values, expected = _along(trial, 1, shape, dtype)
    room = round_up(shape[0], 8 if dtype.itemsize < 8 else 1) * round_up(shape[1], per_block(dtype))
    target = trial.target(expected, DENSE if alignment == "unalign" else trial.layout)
    if shape[1] > per_block(dtype):
        trial.overruns(Fault.STAGES_IN_TARGET, target.run_of(round_up(shape[0], 8) * per_block(dtype)))
    trial.invoke(trial.source(values, DENSE), target, trial.temporary(dtype, room))
