"""Branches, calls and returns."""

from compiler.device.errors import Unsupported
from compiler.device.llvm.instructions import Typed, symbol
from compiler.device.lowering.function import GLOBAL_POINTER, Function, Parts, Rules, part_types
from compiler.ir import syntax
from compiler.ir.nodes import Operation, Value

rules = Rules()


@rules.lowers("cf.br")
def branch(function: Function, operation: Operation) -> None:
    edge = function.name()
    function.statement(f"br label {edge}")
    function.jump(edge, operation.successors[0], operation.operands)


@rules.lowers("cf.cond_br")
def conditional_branch(function: Function, operation: Operation) -> None:
    (condition,), *arguments = operation.operand_groups()
    edges = function.name(), function.name()
    function.statement(f"br {function.typed(condition)}, label {edges[0]}, label {edges[1]}")
    for edge, target, passed in zip(edges, operation.successors, arguments, strict=True):
        function.jump(edge, target, passed)


@rules.lowers("cf.assert")
def assertion(function: Function, operation: Operation) -> None:
    holds = function.resize(function.scalar(operation.operands[0]), "i1", "i64")
    function.intrinsic("ASSERT", holds, Typed(GLOBAL_POINTER, function.unit.string(operation.attributes["msg"])))


def _flattened(function: Function, values: list[Value]) -> list[str]:
    pairs = (pair for value in values for pair in zip(part_types(value.type), function.parts(value), strict=True))
    return [f"{kind} {part}" for kind, part in pairs]


def _aggregate(values: list[Value]) -> str:
    types = [kind for value in values for kind in part_types(value.type)]
    return f"{{{', '.join(types)}}}" if types else "void"


@rules.lowers("func.return")
def return_(function: Function, operation: Operation) -> None:
    function.result_type = kind = _aggregate(operation.operands)
    result = "poison"
    for index, part in enumerate(_flattened(function, operation.operands)):
        result = function.value(f"insertvalue {kind} {result}, {part}, {index}")
    function.statement(f"ret {kind} {result}" if operation.operands else "ret void")


@rules.lowers("func.call")
def call(function: Function, operation: Operation) -> Parts:
    callee = syntax.symbol(operation.attributes["callee"])
    is_defined = bool(function.unit.symbols[callee].regions[0])
    if operation.results and not is_defined:
        raise Unsupported(f"it calls {callee}, which the vendor's operator library does not have for this core")
    kind, arguments = _aggregate(operation.results), function.passed(operation.operands)
    result = function.call(kind, function.unit.function(callee) if is_defined else symbol(callee), arguments)
    return [function.value(f"extractvalue {kind} {result}, {index}") for index in range(kind.count(",") + bool(result))]
