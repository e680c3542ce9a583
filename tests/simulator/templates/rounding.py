"""Conversions by their definitions, in extended precision."""

import ml_dtypes
import numpy as np

from tests.simulator.templates.bench import is_float

# Numbered as the templates' operand.
EVEN, AWAY, FLOOR, CEIL, ZERO, ODD, WRAP = range(7)


def _whole(values, mode):
    toward_zero = np.trunc(values)
    outward = toward_zero + np.sign(values)
    if mode == AWAY:
        return np.where(abs(values - toward_zero) >= 0.5, outward, toward_zero)
    if mode == ODD:
        return np.where((values != toward_zero) & (toward_zero % 2 == 0), outward, toward_zero)
    return {EVEN: np.rint, FLOOR: np.floor, CEIL: np.ceil, ZERO: np.trunc}[mode](values)


def converted(values, dtype, mode):
    """Integers saturate, and NaN gives them 0. From float to float32 rounds to a whole number, and loses -0."""
    exact = values.astype(np.longdouble if values.itemsize == 8 or dtype.itemsize == 8 else np.float64)
    if not is_float(dtype):
        limits = np.iinfo(dtype)
        return np.clip(np.nan_to_num(_whole(exact, mode)), limits.min, limits.max).astype(dtype)
    if dtype == values.dtype:
        return (_whole(exact, mode) + 0).astype(dtype)
    limits = ml_dtypes.finfo(dtype)
    last_place = np.maximum(np.frexp(exact)[1] - 1, limits.minexp) - limits.nmant
    rounded = np.ldexp(_whole(np.ldexp(exact, -last_place), mode), last_place)
    # Rounding toward zero never reaches infinity.
    stays_finite = np.isfinite(exact) & {FLOOR: exact > 0, CEIL: exact < 0}.get(mode, mode in (ZERO, ODD))
    largest = float(limits.max)
    return np.where(stays_finite, np.clip(rounded, -largest, largest), rounded).astype(np.float64).astype(dtype)
