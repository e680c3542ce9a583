"""Copies between GM and UB, and within UB."""

from dataclasses import replace

import numpy as np

from tests.simulator.templates.bench import BFLOAT, BOOL, FLOAT, HALF, INT8, INT16, INT32, per_block
from tests.simulator.templates.faults import Fault
from tests.simulator.templates.trial import ANYWHERE, DENSE, IN_BLOCKS, STRIDED, covers

NO_PADDING, PAD_WITH_VALUE = 0, 2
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


@covers("load_gm_to_ubuf_{N}d_{T}", ANYWHERE)
def load(trial, rank, dtype):
    values = trial.values(dtype, trial.shape(rank, dtype))
    source = trial.fill(in_global_memory(trial, dtype, values.shape, _step(trial)), values)
    if trial.layout not in IN_BLOCKS or trial.between(0, 1):
        target = trial.target(values)
        if rank > 1 and trial.layout != STRIDED:
            head = target.offset % per_block(dtype)
            trial.meets(Fault.LOAD_PADS_OVER_HEAD, head and head + values.shape[-1] > target.strides[-2])
            trial.meets(Fault.DENSE_COLUMN, target.strides[-2] == 1)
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
    trial.meets(Fault.ATOMIC_DROPPED, atomic and not source.in_blocks and source.strides[-1] < per_block(dtype))
    if rank > 1 and trial.layout == DENSE and not source.in_blocks:
        trial.meets(Fault.DENSE_STORE, rank == 2 and not atomic and source.strides == target.strides)
        trial.meets(Fault.DENSE_COLUMN, source.strides[-2] == 1)
    trial.invoke(source, target, atomic)


@covers("copy_ubuf_to_ubuf_{N}d_{T}", ANYWHERE)
def copy(trial, rank, dtype):
    trial.supports(IN_BLOCKS, when=dtype == BOOL)
    values = trial.values(dtype, trial.shape(rank, dtype))
    trial.invoke(trial.source(values), trial.target(values))
