"""Conversions between types."""

import numpy as np

from tests.simulator.templates.bench import BFLOAT, BOOL, FLOAT, HALF, UINT8, is_float, per_block, round_up
from tests.simulator.templates.faults import Fault
from tests.simulator.templates.harness import TARGET
from tests.simulator.templates.rounding import EVEN, ODD, WRAP, ZERO, converted
from tests.simulator.templates.trial import ANYWHERE, IN_BLOCKS, covers


def modes(source, target):
    return range(1 + (ODD if (source, target) == (FLOAT, HALF) else ZERO))


def _by_scalar(*memrefs):
    return not all(each.in_blocks or (np.prod(each.shape) == 1 and each.run_of(1).in_blocks) for each in memrefs)


@covers("vcast_{T}_to_{T}_{N}d_with_mode", ANYWHERE, cases=15)
def rounding(trial, source, target, rank):
    values = trial.values(source, trial.shape(rank, trial.pick(source, target)))
    if not is_float(source):
        values >>= trial.random.integers(0, 8 * source.itemsize, values.shape).astype(source)
    mode = trial.pick(*modes(source, target))
    given, result = trial.source(values), trial.target(converted(values, target, mode))
    if _by_scalar(given, result):
        if BFLOAT in (source, target):
            trial.writes_nothing(Fault.SCALAR_CAST)
        elif (source, target) == (FLOAT, HALF):
            trial.fails(Fault.SCALAR_CAST, "traps: the operator library refuses")
        elif not is_float(source):
            trial.gives(Fault.SCALAR_CAST, result, values.astype(target))
    trial.invoke(given, result, mode)


@covers("vcast_{T}_to_{T}_{N}d_with_temp", ANYWHERE)
def from_bits(trial, source, target, rank):
    trial.supports(IN_BLOCKS, when=source == UINT8)
    truths = trial.values(BOOL, trial.shape(rank, target))
    packed = np.packbits(truths, bitorder="little") if source == UINT8 else truths
    # With room for what the offset reaches, when taken as bytes.
    given = trial.source(packed, elements=(packed.size + 21 * per_block(BOOL)) * (source == BOOL))
    result = trial.target(truths.astype(target))
    if _by_scalar(given, result):
        if target == BFLOAT:
            trial.writes_nothing(Fault.SCALAR_CAST)
    elif source == BOOL and rank == 1:
        trial.reads(Fault.BIT_OFFSET, result, given.laid_out(shift=7 * given.offset))
    trial.invoke(given, result, trial.temporary(target, 3 * per_block(target)), EVEN)


def _whole_squares(source, target):
    """Long rows are narrowed one by one, each folded into rows of a block."""
    *rows, columns = target.shape
    is_folded = not rows or source.strides[0] * per_block(source.dtype) >= 1024
    if is_folded:
        return target.laid_out((*rows, round_up(columns, 1024)))
    return target.laid_out((min(round_up(rows[0], 32), TARGET.ub_bytes // target.strides[0]), round_up(columns, 32)))


@covers("vcast_{T}_to_{T}_{N}d_with_overflow(_no_size_align)?", IN_BLOCKS, cases=12)
def wrapping(trial, source, target, rank, any_size):
    shape = trial.shape(rank, source)
    values = trial.values(source, shape)
    if target.itemsize > 1:
        trial.invoke(trial.source(values), trial.target(values.astype(target)), trial.temporary(source, 0), WRAP)
        return
    # Narrowing to bytes transposes squares of 32, so the compiler rounds the buffers up to those.
    whole = (round_up(shape[0], 1024),) if rank == 1 else tuple(round_up(size, 32) for size in shape)
    size, strides = int(np.prod(whole)), (*whole[1:], 1)
    if any_size:
        given, result = trial.source(values), trial.target(values.astype(target))
        trial.overruns(Fault.WHOLE_SQUARES, _whole_squares(given, result))
    else:
        given = trial.fill(trial.allocate(source, shape, strides, elements=size), values)
        result = trial.expect(trial.allocate(target, shape, strides, elements=size), values.astype(target), "all")
    trial.invoke(given, result, trial.temporary(source, (3 if any_size else 2) * size), WRAP)
