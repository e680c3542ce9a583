"""Copies between GM and UB, and within UB."""

from dataclasses import replace
from functools import partial

import numpy as np

from tests.simulator.templates.bench import BFLOAT, BOOL, FLOAT, HALF, INT8, INT16, INT32, per_block, round_up
from tests.simulator.templates.faults import Fault
from tests.simulator.templates.trial import ANYWHERE, DENSE, IN_BLOCKS, STRIDED, covers

NO_PADDING, PAD_WITH_VALUE = 0, 2
PLAIN_CONTROL = 1 << 48
ATOMICS = {1: np.add, 2: np.maximum, 3: np.minimum}
ATOMIC_TYPES = (FLOAT, HALF, BFLOAT, INT8, INT16, INT32)


def in_global_memory(trial, dtype, shape, step=1):
    """At any offset, with any gaps between rows."""
    strides = [step]
    for size in shape[:0:-1]:
        strides.insert(0, size * strides[0] + trial.pick(0, 0, 1, 13, 64))
    return trial.allocate(dtype, shape, strides, offset=trial.between(0, 40), space="GM")


def _step(trial):
    return trial.pick(1, 3) if trial.layout == STRIDED else 1


def _counts_as_aligned(memref):
    """As the templates judge strides."""
    axes = zip(memref.shape, memref.strides, strict=True)
    return all(
        stride % per_block(memref.dtype) == 0 or stride == 1 or size == 1 < len(memref.shape) for size, stride in axes
    )


def _as_bursts(memref):
    """Where the copies put the rows of a buffer in UB, since each burst takes whole blocks; and the axis, if there is
    one, over which the template loops."""
    looped = int(memref.shape[0] > memref.shape[1]) if len(memref.shape) == 3 else None
    strides = [round_up(stride, per_block(memref.dtype)) for stride in memref.strides[:-1]]
    if looped is not None:
        strides[looped] = memref.strides[looped]
    return memref.laid_out(strides=(*strides, 1)), looped


def _misaligns_a_plane(trial, memref):
    bursts, looped = _as_bursts(memref)
    if misaligned := looped is not None and bursts.shape[looped] > 1 and bursts.strides[looped] == 1:
        trial.misaligns(Fault.DENSE_COLUMN, memref.laid_out(shift=1))
    return misaligned


def _load_dense_column(target, values, image):
    bursts, looped = _as_bursts(target)
    order = np.ndindex(values.shape[:-1]) if looped != 1 else (index[::-1] for index in np.ndindex(values.shape[1::-1]))
    block = per_block(target.dtype)
    for index in order:
        image[target.run_of(block, int(np.dot(index, bursts.strides[:-1])))] = np.pad(values[index], (0, block - 1))


def _load_with_padding(target, values, image):
    """Zeros follow each row, up to the end of its last block."""
    image[target] = values
    *rows, columns = target.shape
    image[target.laid_out((*rows, -(target.offset + columns) % per_block(target.dtype)), shift=columns)] = 0


@covers("load_gm_to_ubuf_{N}d_{T}", ANYWHERE)
def load(trial, rank, dtype):
    values = trial.values(dtype, trial.shape(rank, dtype))
    source = trial.fill(in_global_memory(trial, dtype, values.shape, _step(trial)), values)
    if trial.layout not in IN_BLOCKS or trial.between(0, 1):
        target = trial.target(values)
        if rank > 1 and trial.layout != STRIDED:
            head, columns = target.offset % per_block(dtype), values.shape[-1]
            if head and head + columns > max(target.strides[-2], per_block(dtype)):
                trial.instead(Fault.LOAD_PADS_OVER_HEAD, partial(_load_with_padding, target, values))
            if target.strides[-2] == 1 and _counts_as_aligned(target) and not _misaligns_a_plane(trial, target):
                trial.instead(Fault.DENSE_COLUMN, partial(_load_dense_column, target, values))
        trial.invoke(source, target, NO_PADDING, dtype.type(0), 0)
        return
    # The target is a view that starts `left` elements into its rows, which are padded on both sides.
    block, padding = per_block(dtype), trial.scalar(dtype)
    left = trial.pick(0, trial.between(1, block - 1))
    widths = [(0, 0)] * (rank - 1) + [(left, -(left + values.shape[-1]) % block)]
    rows = trial.target(np.pad(values, widths, constant_values=padding))
    target = replace(rows, shape=values.shape, offset=rows.offset + left)
    trial.invoke(source, target, PAD_WITH_VALUE, padding, left)


@covers("store_ubuf_to_gm_{N}d_{T}", ANYWHERE, cases=10)
def store(trial, rank, dtype):
    old, values = trial.values(dtype, (2, *trial.shape(rank, dtype)))
    target = trial.fill(in_global_memory(trial, dtype, values.shape, _step(trial)), old)
    atomic = trial.between(0, 3) if dtype in ATOMIC_TYPES else 0
    trial.expect(target, ATOMICS[atomic](old, values) if atomic else values, "elements")
    source = trial.source(values)
    trial.invoke(source, target, atomic)
    if atomic and not (_counts_as_aligned(source) and source.offset % per_block(dtype) == 0):
        trial.writes_nothing(Fault.ATOMIC_DROPPED)
        trial.call("SET.CTRL", PLAIN_CONTROL)  # or the store that brings UB back would be atomic
    elif rank == 2 and len(values) == 1 and not _counts_as_aligned(source):
        trial.reads(Fault.ONE_ROW_STORE, target.run_of(values.size), source.run_of(values.size))
    elif rank > 1 and trial.layout == DENSE and not source.in_blocks:
        stored = partial(ATOMICS[atomic], old) if atomic else np.asarray
        if _counts_as_aligned(source):
            if source.strides[-2] == 1 and not _misaligns_a_plane(trial, source):
                trial.reads(Fault.DENSE_COLUMN, target, _as_bursts(source)[0], stored)
        elif rank == 2 and source.strides == target.strides:
            trial.reads(Fault.DENSE_STORE, target, _as_bursts(source)[0])


@covers("copy_ubuf_to_ubuf_{N}d_{T}", ANYWHERE)
def copy(trial, rank, dtype):
    trial.supports(IN_BLOCKS, when=dtype == BOOL)
    values = trial.values(dtype, trial.shape(rank, dtype))
    trial.invoke(trial.source(values), trial.target(values))
