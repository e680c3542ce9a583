"""Buffers."""

from compiler.device.errors import Unsupported
from compiler.device.llvm.descriptors import Descriptor, laid_out
from compiler.device.lowering.function import Function, Parts, Rules, pointer_type, scalar_type
from compiler.ir import syntax
from compiler.ir.nodes import Operation, Value
from compiler.ir.types import DYNAMIC, MemRef

rules = Rules()


def _descriptor(function: Function, value: Value) -> Descriptor:
    base, offset, *rest = function.parts(value)
    return Descriptor(base, offset, rest[: len(rest) // 2], rest[len(rest) // 2 :])


def _base(function: Function, value: Value) -> str:
    """With its type."""
    return f"{pointer_type(buffer_type(value))} {function.parts(value)[0]}"


def buffer_type(value: Value) -> MemRef:
    if not isinstance(value.type, MemRef):
        raise Unsupported(f"it has a buffer of type {value.type}")
    return value.type


@rules.lowers("memref.cast", "memref.memory_space_cast")
def cast(function: Function, operation: Operation) -> Parts:
    (source,), (result,) = operation.operands, operation.results
    base, *layout = function.parts(source)
    if (target := pointer_type(buffer_type(result))) != pointer_type(buffer_type(source)):
        base = function.value(f"addrspacecast {_base(function, source)} to {target}")
    return [base, *layout]


@rules.lowers("memref.reinterpret_cast")
def reinterpret_cast(function: Function, operation: Operation) -> Parts:
    (source,), *groups = operation.operand_groups()
    parts = [_descriptor(function, source).base]
    for name, group in zip(("static_offsets", "static_sizes", "static_strides"), groups, strict=True):
        dynamic = iter(group)
        static = syntax.integers(operation.attributes[name])
        parts += [function.scalar(next(dynamic)) if number == DYNAMIC else str(number) for number in static]
    return parts


@rules.lowers("memref.extract_strided_metadata")
def extract_strided_metadata(function: Function, operation: Operation) -> Parts:
    base, *layout = function.parts(operation.operands[0])
    return [base, "0", *layout]


@rules.lowers("memref.extract_aligned_pointer_as_index")
def extract_address(function: Function, operation: Operation) -> str:
    return function.value(f"ptrtoint {_base(function, operation.operands[0])} to i64")


@rules.lowers("memref.view")
def view(function: Function, operation: Operation) -> Parts:
    source, shift, *sizes = operation.operands
    base = function.value(f"getelementptr i8, {_base(function, source)}, {function.typed(shift)}")
    return laid_out(
        function, buffer_type(operation.results[0]), base, [function.scalar(size) for size in sizes]
    ).parts()


@rules.lowers("memref.dim")
def dim(function: Function, operation: Operation) -> str:
    source, axis = operation.operands
    size = "0"
    for index, candidate in enumerate(_descriptor(function, source).sizes):
        size = function.value(
            f"select i1 {function.value(f'icmp eq {function.typed(axis)}, {index}')}, i64 {candidate}, i64 {size}"
        )
    return size


@rules.lowers("memref.load")
def load(function: Function, operation: Operation) -> str:
    source, *indices = operation.operands
    return function.value(f"load {scalar_type(operation.results[0].type)}, {_element(function, source, indices)}")


@rules.lowers("memref.store")
def store(function: Function, operation: Operation) -> None:
    value, target, *indices = operation.operands
    function.statement(f"store {function.typed(value)}, {_element(function, target, indices)}")


def _element(function: Function, source: Value, indices: list[Value]) -> str:
    """A pointer to it, with its type."""
    kind, buffer = buffer_type(source), _descriptor(function, source)
    index = buffer.offset
    for each, stride in zip(indices, buffer.strides, strict=True):
        index = function.value(f"add i64 {index}, {function.value(f'mul {function.typed(each)}, {stride}')}")
    pointer = function.value(f"getelementptr {scalar_type(kind.element)}, {_base(function, source)}, i64 {index}")
    return f"{pointer_type(kind)} {pointer}"
