"""What each function of elements means, once for all dialects. The caller rounds or wraps to the result's type."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special  # type: ignore[import-untyped]

from reference.types import BOOL, FLOAT64, FLOATS, INT64, Array, bits_type

Elementwise = Callable[..., Any]


def unsigned(values: Array) -> Array:
    return values if values.dtype in FLOATS else np.asarray(values).view(bits_type(values.dtype))


def signed(values: Array) -> Array:
    """A true i1 is -1."""
    return -values.astype(np.int8) if values.dtype == BOOL else values


def on_unsigned(function: Elementwise) -> Elementwise:
    return lambda *operands: function(*map(unsigned, operands))


def _exact(function: Elementwise) -> Elementwise:
    """In float64, so that the result is the correctly rounded one, whatever this machine's library does."""
    return lambda *operands: function(*(operand.astype(FLOAT64) for operand in operands))


def _divisor(values: Array) -> Array:
    """Lanes that a mask will drop often divide by zero."""
    return np.where(values == 0, values.dtype.type(1), values)


def _divide(left: Array, right: Array) -> Any:
    if left.dtype in FLOATS:
        return left / right
    right = _divisor(right)
    return (left - np.fmod(left, right)) // right


def _remainder(left: Array, right: Array) -> Any:
    return np.fmod(left, right if right.dtype in FLOATS else _divisor(right))


def _ceiling_quotient(left: Array, right: Array) -> Any:
    quotient, remainder = np.divmod(left, _divisor(right))
    return quotient + (remainder != 0)


def _power(base: Array, exponent: Array) -> Any:
    if base.dtype in FLOATS:
        return _exact(np.power)(base, exponent)
    return np.where((exponent < 0) & (abs(base) != 1), 0, np.power(base, abs(exponent)))


def _round(values: Array) -> Any:
    """Halves go away from zero."""
    whole = np.trunc(values)
    return np.where(abs(values - whole) >= 0.5, whole + np.sign(values), whole)


def high_product(left: Array, right: Array) -> Any:
    """The upper half of the product, signed or not as the operands are."""
    bits = left.dtype.itemsize * 8
    if bits == 64:
        product = np.asarray(left.astype(object) * right.astype(object) >> bits, object)
        return product.astype(left.dtype)
    wide = np.uint64 if left.dtype.kind == "u" else INT64
    return left.astype(wide) * right.astype(wide) >> bits


_FLOAT_FUNCTIONS: dict[str, Elementwise] = {
    **{name: getattr(np, name) for name in ("exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "sqrt", "cbrt")},
    **{name: getattr(np, name) for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh", "hypot")},
    **{name: getattr(np, name) for name in ("floor", "ceil", "trunc", "rint", "copysign", "signbit")},
    **{name: getattr(np, name) for name in ("isnan", "isinf", "isfinite")},
    **{f"a{name}": getattr(np, f"arc{name}") for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh", "tan2")},
    "erf": special.erf,
    "erfc": special.erfc,
    "erfinv": special.erfinv,
    "lgamma": special.gammaln,
    "cyl_bessel_i0": special.i0,
    "round": _round,
    "rec": lambda values: 1 / values,
    "rsqrt": lambda values: 1 / np.sqrt(values),
    "fma": lambda left, right, addend: left * right + addend,
    "ilogb": lambda values: np.floor(np.log2(abs(values))),
    "ldexp": lambda values, exponent: values * np.exp2(exponent),
}

FUNCTIONS: dict[str, Elementwise] = {
    **{name: _exact(function) for name, function in _FLOAT_FUNCTIONS.items()},
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "div": _divide,
    "divu": on_unsigned(_divide),
    "rem": _remainder,
    "remu": on_unsigned(_remainder),
    "floordiv": lambda left, right: left // _divisor(right),
    "ceildiv": _ceiling_quotient,
    "ceildivu": on_unsigned(_ceiling_quotient),
    "pow": _power,
    "neg": np.negative,
    "abs": np.abs,
    "relu": lambda values: np.maximum(values, values.dtype.type(0)),
    "max": np.maximum,
    "min": np.minimum,
    "maxu": on_unsigned(np.maximum),
    "minu": on_unsigned(np.minimum),
    "maxnum": np.fmax,
    "minnum": np.fmin,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "not": np.invert,
    "shl": np.left_shift,
    "shr": np.right_shift,
    "shru": on_unsigned(np.right_shift),
    "select": np.where,
    "exchange": lambda old, new: new,
    "eq": np.equal,
    "ne": np.not_equal,
    "lt": np.less,
    "le": np.less_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
    "ult": on_unsigned(np.less),
    "ule": on_unsigned(np.less_equal),
    "ugt": on_unsigned(np.greater),
    "uge": on_unsigned(np.greater_equal),
}
ATOMICS = {
    **{name: FUNCTIONS[name] for name in ("add", "max", "min", "and", "or", "xor")},
    "umax": FUNCTIONS["maxu"],
    "umin": FUNCTIONS["minu"],
    "xchg": FUNCTIONS["exchange"],
}
