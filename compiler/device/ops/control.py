"""Branches, calls and returns."""

from compiler.device.abi import CORE, FLOAT_BITS, bits
from compiler.device.errors import Unsupported
from compiler.device.function import Function, Parts, Rules, part_types, scalar_type
from compiler.executable import Operand
from compiler.ir import syntax
from compiler.ir.nodes import Operation, Value
from compiler.ir.types import MemRef

rules = Rules()


@rules.lowers("cf.br")
def branch(function: Function, operation: Operation) -> None:
    edge = function.name()
    function.statement(f"br label {edge}")
    function.jump(edge, operation.successors[0], operation.operands)


@rules.lowers("cf.cond_br")
def conditional_branch(function: Function, operation: Operation) -> None:
    (condition,), *arguments = operation.operand_groups()
    function.check_condition(operation)
    edges = function.name(), function.name()
    function.statement(f"br {function.typed(condition)}, label {edges[0]}, label {edges[1]}")
    for edge, target, passed in zip(edges, operation.successors, arguments, strict=True):
        function.jump(edge, target, passed)


@rules.lowers("cf.assert")
def assertion(function: Function, operation: Operation) -> None:
    holds = function.resize(function.scalar(operation.operands[0]), "i1", "i64")
    function.mark_site(operation)
    function.intrinsic("ASSERT", holds, function.to_word(function.unit.string(operation.attributes["msg"]), "ptr"))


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
def call(function: Function, operation: Operation) -> Parts | None:
    callee = syntax.symbol(operation.attributes["callee"])
    if not function.unit.symbols[callee].regions[0]:
        _call_template(function, operation, callee.removeprefix("_mlir_ciface_"))
        return None
    kind = _aggregate(operation.results)
    text = (
        f"call {kind} {function.unit.function(callee)}({', '.join([CORE, *_flattened(function, operation.operands)])})"
    )
    if not operation.results:
        function.statement(text)
        return None
    result = function.value(text)
    return [function.value(f"extractvalue {kind} {result}, {index}") for index in range(kind.count(",") + 1)]


def _call_template(function: Function, operation: Operation, template: str) -> None:
    operands = operation.operands
    signature = function.unit.library.signature(template)
    if signature is None or operation.results:
        raise Unsupported(f"it calls {template}, which the vendor's operator library does not have for this core")
    symbol, types = signature
    # The compiler and its own library disagree on some trailing operands: surplus ones are dropped, missing ones zero.
    arguments = [
        f"{kind} {_argument(function, operands[index], kind, index) if index < len(operands) else 'zeroinitializer'}"
        for index, kind in enumerate(types)
    ]
    function.mark_site(operation)
    _show_operands(function, operands)
    function.statement(f"call void {symbol}({', '.join([CORE, *arguments])})")


def _show_operands(function: Function, operands: list[Value]) -> None:
    """Leaves them where the fourth word of the core points, for recordings."""
    words: Parts = []
    for value in operands:
        if isinstance(kind := value.type, MemRef):
            function.unit.sites[-1].operands.append(Operand(kind.element, kind.space or "gm", kind.rank))
            words += function.parts(value)
        else:
            function.unit.sites[-1].operands.append(Operand(kind))
            words.append(function.to_word(function.scalar(value), scalar_type(kind)))
    slot = function.spill("operands", words)
    function.statement(f"store ptr {slot}, ptr {function.value('getelementptr i64, ptr %core, i64 3')}")


def _argument(function: Function, value: Value, wanted: str, position: int) -> str:
    if isinstance(value.type, MemRef):
        if wanted != "ptr":
            raise Unsupported(f"it passes a buffer where the vendor's operator library takes {wanted}")
        # A descriptor has the base twice: as allocated, and as aligned.
        return function.spill(f"descriptor.{position}", [function.parts(value)[0], *function.parts(value)])
    given, scalar = scalar_type(value.type), function.scalar(value)
    if given == wanted:
        return scalar
    if wanted.startswith("i") and given.startswith("i"):
        return function.resize(scalar, given, wanted, signed=given != "i1" and not value.type.startswith("u"))
    if (wanted == "ptr" and value.type != "!llvm.ptr") or (
        FLOAT_BITS.keys() & {given, wanted} and bits(given) != bits(wanted)
    ):
        raise Unsupported(f"it passes {value.type} where the vendor's operator library takes {wanted}")
    return function.from_word(function.to_word(scalar, given), wanted)
