"""Scalar arithmetic."""

import ml_dtypes
import numpy as np

from compiler.device.llvm.code import FLOAT_BITS, bits
from compiler.device.lowering.function import Function, Parts, Rules, part_types, scalar_type
from compiler.ir import syntax
from compiler.ir.nodes import Operation

rules = Rules()

_INSTRUCTIONS = {
    **{"addi": "add", "subi": "sub", "muli": "mul", "andi": "and", "ori": "or", "xori": "xor"},
    **{"addf": "fadd", "subf": "fsub", "mulf": "fmul", "divf": "fdiv", "remf": "frem"},
    **{"divsi": "sdiv", "divui": "udiv", "remsi": "srem", "remui": "urem"},
    **{"shli": "shl", "shrsi": "ashr", "shrui": "lshr"},
}
_CASTS = {"extf": "fpext", "truncf": "fptrunc"}
_CASTS |= {name: name for name in ("sitofp", "uitofp", "fptosi", "fptoui", "bitcast")}
_FUNCTIONS = {
    **{f"arith.{name}{sign}i": f"{sign}{name}" for name in ("max", "min") for sign in "su"},
    **{f"arith.{name}f": name for name in ("maximum", "minimum", "maxnum", "minnum")},
    **{f"math.{name}": name for name in ("sqrt", "floor", "ceil", "trunc", "round", "roundeven", "copysign", "fma")},
    **{f"math.{name}": name for name in ("exp", "exp2", "log", "log2", "ctpop")},
    "math.absf": "fabs",
}
# In the order of MLIR's enumerations.
_INTEGER_PREDICATES = ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"]
_FLOAT_PREDICATES = [
    *("false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord"),
    *("ueq", "ugt", "uge", "ult", "ule", "une", "uno", "true"),
]
_FLOAT_TYPES = {"half": np.float16, "bfloat": ml_dtypes.bfloat16, "float": np.float32, "double": np.float64}


def _short_name(operation: Operation) -> str:
    return operation.name.partition(".")[2]


def _inputs(function: Function, operation: Operation) -> tuple[str, str, str]:
    left, right = operation.operands
    return scalar_type(left.type), function.scalar(left), function.scalar(right)


@rules.lowers("arith.constant", "llvm.mlir.constant")
def constant(function: Function, operation: Operation) -> str:
    kind = scalar_type(operation.results[0].type)
    literal = operation.attributes["value"].partition(" : ")[0]
    if kind not in FLOAT_BITS:
        return str(syntax.integer(literal))
    # MLIR prints infinities and NaNs as their bits.
    word = (
        int(literal, 16)
        if literal.startswith("0x")
        else int.from_bytes(np.array(float(literal), _FLOAT_TYPES[kind]).tobytes(), "little")
    )
    return f"bitcast (i{bits(kind)} {word} to {kind})"


@rules.lowers(*(f"arith.{name}" for name in _INSTRUCTIONS))
def binary(function: Function, operation: Operation) -> str:
    kind, left, right = _inputs(function, operation)
    return function.value(f"{_INSTRUCTIONS[_short_name(operation)]} {kind} {left}, {right}")


@rules.lowers("arith.ceildivsi", "arith.floordivsi", "arith.ceildivui")
def rounded_division(function: Function, operation: Operation) -> str:
    kind, left, right = _inputs(function, operation)
    sign, rounds_up = operation.name[-2], "ceil" in operation.name
    quotient, rest = (function.value(f"{sign}{name} {kind} {left}, {right}") for name in ("div", "rem"))
    moves = function.value(f"icmp ne {kind} {rest}, 0")
    if sign == "s":
        signs = function.value(f"xor {kind} {rest}, {right}")
        truncated_the_wrong_way = function.value(f"icmp {'sge' if rounds_up else 'slt'} {kind} {signs}, 0")
        moves = function.value(f"and i1 {moves}, {truncated_the_wrong_way}")
    return function.value(f"{'add' if rounds_up else 'sub'} {kind} {quotient}, {function.resize(moves, 'i1', kind)}")


@rules.lowers("arith.mulsi_extended", "arith.mului_extended")
def extended_product(function: Function, operation: Operation) -> Parts:
    kind, *factors = _inputs(function, operation)
    wide = f"i{2 * bits(kind)}"
    left, right = (function.resize(factor, kind, wide, signed="mulsi" in operation.name) for factor in factors)
    product = function.value(f"mul {wide} {left}, {right}")
    high = function.value(f"lshr {wide} {product}, {bits(kind)}")
    return [function.resize(half, wide, kind) for half in (product, high)]


@rules.lowers(*_FUNCTIONS)
def llvm_function(function: Function, operation: Operation) -> str:
    operands = ", ".join(function.typed(operand) for operand in operation.operands)
    return function.value(
        f"call {scalar_type(operation.results[0].type)} @llvm.{_FUNCTIONS[operation.name]}({operands})"
    )


@rules.lowers("math.absi", "math.ctlz", "math.cttz")
def total_integer_function(function: Function, operation: Operation) -> str:
    name, (operand,) = _short_name(operation).removesuffix("i"), operation.operands
    return function.value(f"call {scalar_type(operand.type)} @llvm.{name}({function.typed(operand)}, i1 false)")


@rules.lowers("arith.negf")
def negation(function: Function, operation: Operation) -> str:
    return function.value(f"fneg {function.typed(operation.operands[0])}")


@rules.lowers("arith.cmpi", "arith.cmpf")
def comparison(function: Function, operation: Operation) -> str:
    kind, left, right = _inputs(function, operation)
    instruction, predicates = ("fcmp", _FLOAT_PREDICATES) if kind in FLOAT_BITS else ("icmp", _INTEGER_PREDICATES)
    return function.value(
        f"{instruction} {predicates[syntax.integer(operation.attributes['predicate'])]} {kind} {left}, {right}"
    )


@rules.lowers("arith.select")
def selection(function: Function, operation: Operation) -> Parts:
    condition, if_true, if_false = operation.operands
    choices = zip(part_types(if_true.type), function.parts(if_true), function.parts(if_false), strict=True)
    return [function.value(f"select {function.typed(condition)}, {kind} {a}, {kind} {b}") for kind, a, b in choices]


@rules.lowers("arith.extsi", "arith.extui", "arith.trunci", "arith.index_cast", "arith.index_castui")
def resize(function: Function, operation: Operation) -> str:
    (source,), (result,) = operation.operands, operation.results
    signed = not operation.name.endswith("ui")
    return function.resize(function.scalar(source), scalar_type(source.type), scalar_type(result.type), signed=signed)


@rules.lowers(*(f"arith.{name}" for name in _CASTS))
def cast(function: Function, operation: Operation) -> str:
    source = function.typed(operation.operands[0])
    return function.value(f"{_CASTS[_short_name(operation)]} {source} to {scalar_type(operation.results[0].type)}")
