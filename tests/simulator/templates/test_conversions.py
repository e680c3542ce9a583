"""Every conversion in every rounding mode: all values of the short types, and the ties and edges of the long ones."""

import re
from functools import cache

import ml_dtypes
import numpy as np
import pytest

from tests.simulator.templates.bench import (
    BFLOAT,
    FLOAT,
    HALF,
    INT8,
    INT16,
    INT32,
    INT64,
    UINT8,
    is_float,
    mismatch,
)
from tests.simulator.templates.harness import library
from tests.simulator.templates.rounding import AWAY, CEIL, EVEN, FLOOR, ODD, WRAP, ZERO, converted
from tests.simulator.templates.table.casts import modes
from tests.simulator.templates.trial import Trial, spelled

CONVERSIONS = [
    *((FLOAT, target) for target in (FLOAT, HALF, BFLOAT, INT16, INT32, INT64)),
    *((HALF, target) for target in (FLOAT, INT8, UINT8, INT16, INT32)),
    *((BFLOAT, FLOAT), (BFLOAT, INT32), (INT8, HALF), (UINT8, HALF), (INT16, HALF), (INT16, FLOAT)),
    *((INT32, FLOAT), (INT32, INT16), (INT32, INT64), (INT64, FLOAT), (INT64, INT32)),
]
_MOST = 15_000  # elements of 8 and 4 bytes fit in UB together


def _template(source, target, ending="mode"):
    return f"vcast_{spelled(source)}_to_{spelled(target)}_1d_with_{ending}"


@cache
def _inputs(dtype):
    if dtype.itemsize <= 2:
        return np.arange(256**dtype.itemsize, dtype=f"u{dtype.itemsize}").view(dtype)
    # One or two bits set, and their neighbours: ties at every position, both to an even and to an odd digit.
    width = 23 if dtype == FLOAT else 8 * dtype.itemsize
    bits = np.uint64(1) << np.arange(width, dtype=np.uint64)
    pairs = np.append(bits[:, None] | bits, 3 * bits).astype(np.uint64)
    digits = np.unique([pairs - np.uint64(1), pairs, pairs + np.uint64(1), -pairs])
    if dtype != FLOAT:
        return np.append(digits, -digits).astype(dtype)
    # Subnormal floats, subnormal halves, fractions, the limits of each target, and infinities and NaNs.
    exponents = np.array([0, 1, *range(101, 115), 125, 126, 127, 128, 134, 142, 143, 149, 150, 157, 158, 189, 190])
    exponents = np.append(exponents, [254, 255]).astype(np.uint32)
    words = (exponents[:, None] << 23 | np.unique(digits.astype(np.uint32) & 0x7FFFFF)).ravel()
    return np.append(words, words | 1 << 31).view(FLOAT)


@cache
def _expected(source, target, mode):
    return converted(_inputs(source), target, mode)


def _check(template, values, expected, variant, operands):
    for start in range(0, values.size, _MOST):
        trial = Trial("vector", template)
        part = slice(start, start + _MOST)
        trial.invoke(trial.source(values[part]), trial.target(expected[part]), *operands(trial))
        trial.check(variant)


def test_all_conversions_are_listed():
    templates = {name for name in library("vector").templates() if re.fullmatch("vcast_.*_1d_with_mode", name)}
    assert templates == {_template(*types) for types in CONVERSIONS}


@pytest.mark.parametrize(("source", "target"), CONVERSIONS, ids=str)
def test_conversion(source, target, variant):
    for mode in modes(source, target):
        expected = _expected(source, target, mode)
        _check(_template(source, target), _inputs(source), expected, variant, lambda _, mode=mode: [mode])


@pytest.mark.parametrize(("source", "target"), [(INT32, INT16), (INT64, INT32)], ids=str)
def test_integers_wrap_on_request(source, target, variant):
    values, template = _inputs(source), _template(source, target, "overflow")
    _check(template, values, values.astype(target), variant, lambda trial: [trial.temporary(source, 0), WRAP])


@pytest.mark.parametrize(("source", "target"), [each for each in CONVERSIONS if is_float(each[1])][1:], ids=str)
def test_the_reference_rounds_to_even_as_numpy_does(source, target):
    assert not mismatch(_expected(source, target, EVEN), _inputs(source).astype(target))


@pytest.mark.parametrize(
    ("mode", "wholes", "halves"),
    [
        (EVEN, [-2, -2, 0, 2, 2, 3], [2048, 2052, -2048, np.inf]),
        (AWAY, [-3, -2, -1, 2, 3, 3], [2050, 2052, -2050, np.inf]),
        (FLOOR, [-3, -2, -1, 1, 2, 2], [2048, 2050, -2050, 65504]),
        (CEIL, [-2, -1, 0, 2, 3, 3], [2050, 2052, -2048, np.inf]),
        (ZERO, [-2, -1, 0, 1, 2, 2], [2048, 2050, -2048, 65504]),
        (ODD, [-3, -1, -1, 1, 3, 3], [2050, 2050, -2050, 65504]),
    ],
)
def test_the_reference_follows_each_mode(mode, wholes, halves):
    assert converted(np.array([-2.5, -1.5, -0.5, 1.5, 2.5, 2.75], FLOAT), INT32, mode).tolist() == wholes
    assert converted(np.array([2049, 2051, -2049, 70_000], FLOAT), HALF, mode).tolist() == halves


@pytest.mark.parametrize("target", [INT16, INT32, INT64], ids=str)
def test_floats_saturate_as_integers_and_nan_gives_zero(target, variant):
    largest, limits = ml_dtypes.finfo(FLOAT).max, np.iinfo(target)
    values = np.array([largest, np.inf, -largest, -np.inf, np.nan], FLOAT)
    expected = np.array([limits.max, limits.max, limits.min, limits.min, 0], target)
    _check(_template(FLOAT, target), values, expected, variant, lambda _: [ZERO])


@pytest.mark.parametrize(("target", "zero"), [(FLOAT, 0.0), (HALF, -0.0), (BFLOAT, -0.0)], ids=str)
def test_only_rounding_a_float_to_a_float_loses_the_sign_of_zero(target, zero, variant):
    _check(_template(FLOAT, target), np.array([-0.0], FLOAT), np.array([zero], target), variant, lambda _: [EVEN])
