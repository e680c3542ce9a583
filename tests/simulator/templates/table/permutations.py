"""Templates that move elements without changing them."""

import numpy as np

from tests.simulator.templates.bench import BOOL, FLOAT, INT32, INT64, per_block, round_up
from tests.simulator.templates.faults import Fault
from tests.simulator.templates.trial import ALIGNED, ANYWHERE, CONTIGUOUS, IN_BLOCKS, PADDED, covers


@covers("flip_1d_{T}", CONTIGUOUS)
def flip(trial, dtype):
    values = trial.values(dtype, trial.shape(1, dtype))
    trial.invoke(trial.source(values), trial.target(values[::-1]))


@covers("gather_1d_{T}", CONTIGUOUS)
def gather(trial, dtype):
    values = trial.values(dtype, trial.shape(1, dtype))
    indices = trial.random.integers(0, values.size, trial.shape(1, dtype), INT32)
    room = trial.temporary(INT32, indices.size)
    trial.invoke(trial.source(values), trial.source(indices), trial.target(values[indices]), room)


@covers("vgathermask_1d_{T}", CONTIGUOUS)
def compact(trial, dtype):
    values = trial.values(dtype, trial.shape(1, dtype))
    kept = trial.values(BOOL, values.shape)
    kept[trial.between(0, values.size - 1)] = True
    count = trial.target(np.array([kept.sum()], INT64), ALIGNED)
    trial.invoke(trial.source(values), trial.source(kept), trial.target(values[kept]), count)


@covers("interleave_1d_{T}", ANYWHERE)
def interleave(trial, dtype):
    (count,) = trial.shape(1, dtype)
    pairs, block = trial.values(dtype, (count, 2)), per_block(dtype)
    room = trial.temporary(dtype, round_up(count, 8) * block + round_up(2 * count, block))
    trial.invoke(trial.source(pairs[:, 0]), trial.source(pairs[:, 1]), trial.target(pairs.ravel()), room)


@covers("deinterleave_channel_{N}_from_2_channels_1d_{T}", ANYWHERE)
def deinterleave(trial, channel, dtype):
    pairs = trial.values(dtype, (*trial.shape(1, dtype), 2))
    trial.invoke(trial.source(pairs.ravel()), trial.target(pairs[:, channel]))


@covers("deinterleave_channel_0_from_n_channels_{N}d_{T}", (ALIGNED,))
def first_channel(trial, rank, dtype):
    values = trial.values(dtype, trial.shape(rank, dtype))
    target, channels = trial.place(dtype, values.shape), trial.between(1, 3) * per_block(dtype)
    strides = [stride * channels for stride in target.strides]
    source = trial.allocate(dtype, values.shape, strides, elements=values.shape[0] * strides[0])
    trial.invoke(trial.fill(source, values), trial.expect(target, values))


@covers("transpose_3d_without_last_axis_{T}", CONTIGUOUS)
def transpose_rows(trial, dtype):
    values = trial.values(dtype, trial.shape(3, dtype))
    trial.invoke(trial.source(values), trial.target(values.transpose(1, 0, 2)))


@covers("transpose_{N}d_with_last_axis_{T}", CONTIGUOUS, cases=15)
def transpose(trial, rank, dtype):
    shape = trial.shape(2, dtype)
    values = trial.values(dtype, shape if rank == 2 else (shape[0], trial.between(1, 5), shape[1]))
    room = [trial.temporary(dtype, 512)] if dtype.itemsize == 8 else []
    side = 16 if dtype.itemsize == 4 else per_block(dtype)
    if trial.layout not in IN_BLOCKS:
        source, target = trial.source(values), trial.target(values.T)
        if all(each.offset % per_block(dtype) == 0 for each in (source, target)):
            first, *middle, last = target.shape
            trial.overruns(Fault.WHOLE_SQUARES, target.laid_out((round_up(first, side), *middle, round_up(last, side))))
        trial.invoke(source, target, *room)
        return
    # Whole squares move, so the compiler rounds both outer axes up to them.

    def place(first, *rest):
        whole = [*rest[:-1], round_up(rest[-1], side) + side * (trial.layout == PADDED) * trial.between(0, 2)]
        strides = [int(np.prod(whole[axis:])) for axis in range(rank)]
        return trial.allocate(dtype, (first, *rest), strides, elements=round_up(first, side) * strides[0])

    trial.invoke(trial.fill(place(*values.shape), values), trial.expect(place(*values.T.shape), values.T, "all"), *room)


@covers("sort_(with_index_)?1d_{T}", IN_BLOCKS, cases=30)
def sort(trial, with_index, dtype):
    values = trial.values(dtype, trial.shape(1, dtype))
    descending, size = trial.between(0, 1), round_up(values.size, 32)
    order = np.argsort(-values if descending else values, kind="stable").astype(INT32)
    factor = (4 if dtype == FLOAT else 8) + (not descending) + (not with_index) * 4 // dtype.itemsize
    targets = [
        trial.expect(trial.place(each.dtype, each.shape, elements=size), each, "all")
        for each in (values[order], order)[: 1 + bool(with_index)]
    ]
    source = trial.may_write(trial.source(values, elements=size), "all")
    trial.invoke(source, *targets, trial.temporary(dtype, size * factor * (values.size > 1)), descending)
