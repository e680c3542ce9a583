"""Conversions between element types."""

import numpy as np

from reference.elements import FUNCTIONS, unsigned
from reference.steps import Step
from reference.types import BOOL, FLOAT64, FLOATS, Array, DType, bits_type

_TO_WHOLE = {"odd": "rint", "truncwithoverflow": "trunc"}


def bitcast(values: Array, source: DType, target: DType) -> Array:
    """A widened float has the bits of its rounded value."""
    return np.asarray(values).astype(source, copy=False).view(target)


def to_integer(values: Array, target: DType) -> Array:
    """Of whole floats: those out of range saturate and NaN gives 0, as on the chip."""
    limits = np.iinfo(target)
    wide = np.nan_to_num(values.astype(FLOAT64))
    # The largest int64 is no float.
    return np.where(wide >= limits.max, target.type(limits.max), np.clip(wide, limits.min, limits.max).astype(target))


def to_integer_wrapping(values: Array, target: DType) -> Array:
    """Through int32 for the narrow types, as C and torch do it."""
    through = target if target.itemsize >= 4 else np.dtype(np.int32)
    return to_integer(values, through).astype(target)


def narrowed(values: Array, target: DType, mode: str) -> Array:
    """To a float type, in one of the chip's rounding modes."""
    wide = values.astype(FLOAT64)
    nearest = np.asarray(wide.astype(target))
    if mode not in ("round", "floor", "ceil", "trunc", "odd"):
        return nearest
    # In sign and magnitude, neighbouring floats have neighbouring bits.
    inner = np.asarray(nearest.view(bits_type(target)) - (abs(nearest.astype(FLOAT64)) > abs(wide)))
    low, high = (np.asarray(bits).view(target) for bits in (inner, inner + inner.dtype.type(1)))
    below, above = abs(wide - low.astype(FLOAT64)), abs(high.astype(FLOAT64) - wide)
    outward = {
        "round": (above <= below) | np.isinf(nearest),
        "floor": wide < 0,
        "ceil": wide > 0,
        "trunc": np.False_,
        "odd": inner % 2 == 0,
    }[mode]
    return np.where(outward & (below > 0), high, low)


def saturated(values: Array, target: DType) -> Array:
    """Of integers, on their way to a narrower type."""
    if target in FLOATS or target.itemsize >= values.itemsize:
        return values
    return np.asarray(np.clip(values, np.iinfo(target).min, np.iinfo(target).max))


def convert(step: Step, values: Array, *, widen: bool) -> Array:
    """HFusion's and HIVM's cast, and the arith operations to which the 950's compiler gives the same attributes."""
    source, target = step.operand_types[0].dtype, (step.result_types or step.operand_types[1:])[0].dtype
    mode = step.enum("round_mode", "rint")
    signs = "ui2ui" if step.enum("cast") == "cast_unsigned" else step.enum("unsigned_mode", "si2si")
    wraps = mode == "truncwithoverflow" or (step.attributes.get("enable_saturate") == "false" and source not in FLOATS)
    wraps &= not (step.flag("saturates") or step.flag("enable_saturate"))
    if target == BOOL:
        return np.asarray(values != 0)
    if target not in FLOATS and (signs.endswith("ui") or step.name == "arith.fptoui"):
        target = bits_type(target)
    if source not in FLOATS:
        values = unsigned(values) if signs.startswith("ui") else values
        if target in FLOATS:
            return values if widen or mode in ("rint", "trunc") else narrowed(values, target, mode)
        return values if wraps else saturated(values, target)
    if target in FLOATS and target != source:
        return values if widen else narrowed(values, target, mode)
    whole: Array = FUNCTIONS[_TO_WHOLE.get(mode, mode)](values)
    if target in FLOATS:
        return whole
    return to_integer_wrapping(whole, target) if wraps else to_integer(whole, target)
