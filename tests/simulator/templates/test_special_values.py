"""Infinities, NaN, zeros and subnormals, as Huawei's tables of boundary values for the A2 and A3 give them.

They follow IEEE 754, but that nothing is unequal to NaN. test_conversions.py has those of casts.
"""

import ml_dtypes
import numpy as np
import pytest

from tests.simulator.templates.bench import BFLOAT, BOOL, FLOAT, HALF, INT16, INT32, per_block
from tests.simulator.templates.table import cube
from tests.simulator.templates.table.copies import ATOMICS
from tests.simulator.templates.table.elementwise import COMPARISONS, OPERATIONS
from tests.simulator.templates.table.reductions import identity
from tests.simulator.templates.trial import Trial, spelled

floats = pytest.mark.parametrize("dtype", [HALF, FLOAT], ids=str)


def _special(dtype):
    if dtype.kind == "i":
        return np.array([np.iinfo(dtype).min, -1, 0, 1, np.iinfo(dtype).max], dtype)
    limits = ml_dtypes.finfo(dtype)
    sizes = np.array([0, limits.smallest_subnormal, limits.smallest_normal, 1, limits.max, np.inf, np.nan], dtype)
    return np.append(sizes, -sizes)


def _pairs(dtype):
    return [each.ravel() for each in np.meshgrid(_special(dtype), _special(dtype))]


def _expected(operation, left, right):
    """NumPy leaves open which zero is the greater. On the chip it is +0."""
    result = operation(left, right)
    if operation not in (np.maximum, np.minimum):
        return result
    negative = (np.logical_and if operation is np.maximum else np.logical_or)(np.signbit(left), np.signbit(right))
    return np.where(result == 0, np.where(negative, -0.0, 0.0), result).astype(result.dtype)


@pytest.mark.parametrize(
    ("operation", "dtype"),
    [(name, dtype) for name in ("add", "sub", "mul", "min", "max") for dtype in (HALF, FLOAT, INT16, INT32)]
    + [("div", HALF), ("div", FLOAT)],
    ids=str,
)
def test_arithmetic(operation, dtype, variant):
    """Integers wrap, and the extremes propagate NaN."""
    left, right = _pairs(dtype)
    expected = _expected(OPERATIONS[operation], left, right)
    trial = Trial("vector", f"v{operation}_1d_{spelled(dtype)}")
    trial.invoke(trial.source(left), trial.source(right), trial.target(expected), trial.temporary(dtype, 0))
    trial.check(variant)
    trial = Trial("vector", f"v{operation}{'' if operation in ('sub', 'div') else 's'}_vs_1d_{spelled(dtype)}")
    source, room = trial.source(_special(dtype)), trial.temporary(dtype, per_block(dtype))
    for scalar, row in zip(_special(dtype), expected.reshape(len(_special(dtype)), -1), strict=True):
        trial.invoke(source, scalar, trial.target(row), room)
    trial.check(variant)


@floats
@pytest.mark.parametrize("function", ["abs", "exp", "ln", "rec", "relu", "rsqrt", "sqrt"])
def test_functions(function, dtype, variant):
    """On every half, and on floats of every exponent. Zeros, infinities and NaN must be exact."""
    words = np.random.default_rng(0).integers(0, 2**32, 20_000, np.uint32)
    everywhere = np.arange(2**16, dtype=np.uint16).view(HALF) if dtype == HALF else words.view(FLOAT)
    for values in (_special(dtype), *np.split(everywhere, 2)):
        expected = _expected(np.maximum, values, dtype.type(0)) if function == "relu" else OPERATIONS[function](values)
        trial = Trial("vector", f"v{function}_1d_{spelled(dtype)}")
        target = trial.target(expected, ulps=int(function in ("exp", "ln")))
        trial.invoke(trial.source(values), target, trial.temporary(dtype, 0))
        trial.check(variant)
        assert (np.signbit(trial.read(target)) == np.signbit(expected))[expected == 0].all()


@pytest.mark.parametrize(
    ("function", "operands", "results"),
    [
        ("rec", [-7.152, -7.24, 1.771, -1.339, 4.473], [-0.1396, -0.1382, 0.5645, -0.748, 0.2231]),
        ("rsqrt", [0.8335, 2.2, 2.672, 2.312, 5.36], [1.094, 0.676, 0.6113, 0.6562, 0.4316]),
    ],
)
def test_estimates_are_those_of_the_vendors_examples(function, operands, results, variant):
    """From the pages of Reciprocal and Rsqrt in the Ascend C API reference."""
    trial = Trial("vector", f"v{function}_1d_half")
    trial.invoke(
        trial.source(np.array(operands, HALF)), trial.target(np.array(results, HALF)), trial.temporary(HALF, 0)
    )
    trial.check(variant)


@floats
@pytest.mark.parametrize("relation", COMPARISONS)
def test_no_comparison_with_nan_holds(relation, dtype, variant):
    left, right = _pairs(dtype)
    expected = COMPARISONS[relation](left, right) & ~np.isnan(left) & ~np.isnan(right)
    trial = Trial("vector", f"vcmp_{relation}_1d_{spelled(dtype)}")
    trial.invoke(trial.source(left), trial.source(right), trial.target(expected))
    source = trial.source(_special(dtype))
    for scalar, row in zip(_special(dtype), expected.reshape(len(_special(dtype)), -1), strict=True):
        trial.call(f"vcmps_{relation}_1d_{spelled(dtype)}", source, scalar, trial.target(row.astype(BOOL)))
    trial.check(variant)


@floats
@pytest.mark.parametrize("operation", ["sum", "max", "min"])
@pytest.mark.parametrize(("method", "repeats"), [("vc", 1), ("vcg", 1), ("vcg", 2)])
def test_reductions(method, repeats, operation, dtype, variant):
    count, largest = repeats * 8 * per_block(dtype), ml_dtypes.finfo(dtype).max
    patterns = [[each] for each in (-largest, largest, 0.0, np.nan, np.inf, -np.inf)]
    patterns += [[np.inf, -np.inf, np.nan], [np.inf, -np.inf], [np.inf, np.nan], [-np.inf, np.nan]]
    patterns += [[1] * (count - 1) + [each] for each in (np.inf, -np.inf, np.nan)]
    # What a masked lane adds to a sum is not documented, and the second round of two repeats has such lanes.
    patterns += [[-0.0]] * (repeats == 1 or operation != "sum")
    trial = Trial("vector", f"enable{method}_reduce_{operation}_r_{spelled(dtype)}")
    room = trial.temporary(dtype, count)
    for pattern in patterns:
        values = np.resize(np.array(pattern, dtype), count)
        expected = {"sum": np.add, "max": np.maximum, "min": np.minimum}[operation].accumulate(values)[-1:]
        trial.invoke(trial.source(values), trial.target(expected), room, identity(operation, dtype))
    trial.check(variant)


@floats
@pytest.mark.parametrize("operation", ["max", "min"])
def test_the_first_nan_is_the_extreme(operation, dtype, variant):
    values = np.ones(200, dtype)
    values[[3, 70, 150, 190]] = np.inf, -np.inf, np.nan, np.nan
    trial = Trial("vector", f"reduce_{operation}_with_index_left_r_{spelled(dtype)}")
    targets = trial.target(values[150:151]), trial.target(np.array([150], INT32))
    trial.invoke(trial.source(values), *targets, trial.temporary(dtype, per_block(dtype)), identity(operation, dtype))
    trial.check(variant)


@pytest.mark.parametrize("dtype", [HALF, BFLOAT, FLOAT], ids=str)
@pytest.mark.parametrize("atomic", ATOMICS)
def test_atomics(atomic, dtype, variant):
    old, values = _pairs(dtype)
    trial = Trial("vector", f"store_ubuf_to_gm_1d_{spelled(dtype)}")
    target = trial.expect(trial.given(old, "GM"), _expected(ATOMICS[atomic], old, values), "elements")
    trial.invoke(trial.source(values), target, atomic)
    trial.check(variant)


@pytest.mark.parametrize("dtype", [HALF, BFLOAT, FLOAT], ids=str)
def test_matrix_products(dtype, variant):
    """Each element is the product of two special values, plus zero or an infinity."""
    values = _special(dtype)
    for addend in (0, np.inf, -np.inf):
        left = np.stack([values, np.ones_like(values)], 1)
        right = np.stack([values, np.full_like(values, addend)])
        trial = Trial("cube", f"mma_tile_{spelled(dtype)}_to_float")
        result = cube.accumulator(trial, FLOAT, len(values), len(values))
        # The sign of a product that underflows is lost in the sum.
        cube.expect_matrix(trial, result, np.outer(values.astype(FLOAT), values.astype(FLOAT)) + np.float32(addend))
        operands = [trial.given(cube.fractals(each), "L1") for each in (left, right)]
        cube.multiply(trial, trial.template, *operands, True, (len(values), 2, len(values)), result)
        trial.check(variant)
