"""The arith and math dialects, on scalars and tensors alike."""

from typing import Any

import numpy as np

from reference import casts
from reference.core import Core
from reference.elements import FUNCTIONS, high_product, signed, unsigned
from reference.memory import View
from reference.steps import Step, runs
from reference.types import BOOL, Array, bits_type, constant

WITH_ROUND_MODE = "arith with a round_mode"
"""The rule for these casts, if the 950's compiler has given them that attribute."""
CASTS = ("math.round", "arith.fptosi", "arith.fptoui", "arith.truncf", "arith.trunci")

_SAME_NAME = "exp exp2 expm1 log log2 log10 log1p sqrt rsqrt cbrt sin cos tan sinh cosh tanh asin acos atan atan2"
_SAME_NAME += " asinh acosh atanh erf erfc floor ceil trunc round fma copysign isnan isinf isfinite"
_FLOAT = {
    **{f"math.{name}": name for name in _SAME_NAME.split()},
    **{f"arith.{name}f": name for name in ("add", "sub", "mul", "div", "rem", "neg", "maxnum", "minnum")},
    "arith.maximumf": "max",
    "arith.minimumf": "min",
    "math.absf": "abs",
    "math.powf": "pow",
    "math.fpowi": "pow",
    "math.roundeven": "rint",
    "mathExt.ilogb": "ilogb",
    "mathExt.ldexp": "ldexp",
}
_INTEGER = {
    **{f"arith.{name}i": name for name in ("add", "sub", "mul", "and", "or", "xor", "shl")},
    **{f"arith.{name}si": name for name in ("div", "rem", "max", "min", "shr", "ceildiv", "floordiv")},
    **{f"arith.{name}ui": f"{name}u" for name in ("div", "rem", "max", "min", "shr", "ceildiv")},
    "math.absi": "abs",
    "math.ipowi": "pow",
}
_INTEGER_PREDICATES = ("eq", "ne", "lt", "le", "gt", "ge", "ult", "ule", "ugt", "uge")
_FLOAT_PREDICATES = ("eq", "gt", "ge", "lt", "le", "ne")


@runs("arith.constant", "llvm.mlir.constant")
def literal(core: Core, step: Step) -> Array:
    return constant(step.attributes["value"])


@runs("ub.poison", "llvm.mlir.undef", "llvm.mlir.zero")
def poison(core: Core, step: Step) -> Array:
    return np.zeros(step.type.sizes())


@runs(*_FLOAT)
def float_function(core: Core, step: Step, *operands: Array) -> Any:
    return FUNCTIONS[_FLOAT[step.name]](*operands)


@runs(*_INTEGER)
def integer_function(core: Core, step: Step, *operands: Array) -> Any:
    function = FUNCTIONS[_INTEGER[step.name]]
    return function(*map(signed, operands)) & 1 if step.dtypes[0] == BOOL else function(*operands)


@runs("arith.mulsi_extended", "arith.mului_extended", "hfusion.mulext", "hfusion.mulextui")
def multiply_extended(core: Core, step: Step, left: Array, right: Array) -> Any:
    if "ui" in step.name:
        left, right = unsigned(left), unsigned(right)
    return left * right, high_product(left, right)


@runs("arith.cmpi")
def compare_integers(core: Core, step: Step, left: Array, right: Array) -> Any:
    return FUNCTIONS[_INTEGER_PREDICATES[step.integer("predicate")]](signed(left), signed(right))


@runs("arith.cmpf")
def compare_floats(core: Core, step: Step, left: Array, right: Array) -> Any:
    """The predicates are: false, six ordered ones, ordered, six unordered ones, unordered, true."""
    predicate = step.integer("predicate")
    unordered = np.isnan(left) | np.isnan(right)
    if 1 <= predicate <= 6:
        return FUNCTIONS[_FLOAT_PREDICATES[predicate - 1]](left, right) & ~unordered
    if 8 <= predicate <= 13:
        return FUNCTIONS[_FLOAT_PREDICATES[predicate - 8]](left, right) | unordered
    return {0: unordered & False, 7: ~unordered, 14: unordered, 15: unordered | True}[predicate]


@runs("arith.select", aliases=True)
def select(core: Core, step: Step, condition: Any, chosen: Any, other: Any) -> Any:
    if type(condition) is not View and condition.ndim == 0:
        return chosen if condition else other
    return np.where(core.read(condition), core.read(chosen), core.read(other))


@runs("arith.extf")
def extend_float(core: Core, step: Step, value: Array) -> Array:
    return value


@runs("arith.truncf")
def truncate_float(core: Core, step: Step, value: Array) -> Array:
    mode = ("rint", "floor", "ceil", "trunc", "round")[step.integer("roundingmode", 0)]
    return value if core.run.widen else casts.narrowed(value, step.type.dtype, mode)


@runs("arith.extsi", "arith.sitofp", "arith.trunci", "arith.index_cast")
def from_signed(core: Core, step: Step, value: Array) -> Any:
    if step.dtypes[0] == BOOL:
        return value & 1
    return casts.saturated(signed(value), step.type.dtype) if step.flag("saturates") else signed(value)


@runs("arith.extui", "arith.uitofp", "arith.index_castui")
def from_unsigned(core: Core, step: Step, value: Array) -> Any:
    return value & 1 if step.dtypes[0] == BOOL else unsigned(value)


@runs("arith.fptosi", "arith.fptoui")
def to_integer(core: Core, step: Step, value: Array) -> Any:
    target = step.type.dtype
    if target == BOOL:
        return value != 0
    convert = casts.to_integer if step.flag("saturates") else casts.to_integer_wrapping
    return convert(FUNCTIONS["trunc"](value), bits_type(target) if step.name.endswith("ui") else target)


@runs(WITH_ROUND_MODE)
def vendor_cast(core: Core, step: Step, value: Array) -> Array:
    return casts.convert(step, value, widen=core.run.widen)


@runs("arith.bitcast", "tensor.bitcast")
def bitcast(core: Core, step: Step, value: Array) -> Array:
    return casts.bitcast(value, step.operand_types[0].dtype, step.type.dtype)
