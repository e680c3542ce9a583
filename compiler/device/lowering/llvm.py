"""The little of the LLVM dialect that final HIVM holds: strings to print, and the tiling key."""

from compiler.device.errors import Unsupported
from compiler.device.lowering.function import Function, Rules, scalar_type
from compiler.ir import syntax
from compiler.ir.nodes import Operation

rules = Rules()


@rules.lowers("llvm.mlir.addressof")
def address_of(function: Function, operation: Operation) -> str:
    symbol = syntax.symbol(operation.attributes["global_name"])
    literal = function.unit.symbols[symbol].attributes.get("value", "")
    if not literal.startswith('"'):
        raise Unsupported(f"it takes the address of {symbol}, which is no string")
    return function.unit.string(literal)


@rules.lowers("llvm.inline_asm")
def inline_assembly(function: Function, operation: Operation) -> None:
    raise Unsupported("it holds inline assembly, for which the simulator has no assembler")


@rules.lowers("llvm.getelementptr")
def first_element(function: Function, operation: Operation) -> str:
    pointer, *indices = operation.operands
    constants = [index for index in syntax.integers(operation.attributes["rawConstantIndices"]) if index != -(1 << 31)]
    if any(constants) or any(function.scalar(index) != "0" for index in indices):
        raise Unsupported("it does arithmetic on an llvm.ptr")
    return function.scalar(pointer)


@rules.lowers("llvm.load", "hivm.hir.load_scalar")
def load(function: Function, operation: Operation) -> str:
    return function.value(f"load {scalar_type(operation.results[0].type)}, {function.typed(operation.operands[0])}")


@rules.lowers("llvm.store")
def store(function: Function, operation: Operation) -> None:
    function.statement(f"store {', '.join(map(function.typed, operation.operands))}")
