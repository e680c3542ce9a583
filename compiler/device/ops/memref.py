"""Buffers. Offsets and strides count elements; a base is a byte address in the buffer's memory."""

from typing import NamedTuple

from compiler.device.abi import LIKELY, Code, storage_bits
from compiler.device.errors import Unsupported
from compiler.device.function import Function, Parts, Rules, scalar_type
from compiler.device.origins import DEFINED
from compiler.ir import syntax
from compiler.ir.nodes import Operation, Value
from compiler.ir.types import DYNAMIC, MemRef

rules = Rules()

# A pointer to GM carries the number of its tensor above these bits.
_ADDRESS_MASK = (1 << 48) - 1


class Buffer(NamedTuple):
    base: str
    offset: str
    sizes: list[str]
    strides: list[str]

    @classmethod
    def of(cls, function: Function, value: Value) -> "Buffer":
        base, offset, *rest = function.parts(value)
        return cls(base, offset, rest[: len(rest) // 2], rest[len(rest) // 2 :])

    def parts(self) -> Parts:
        return [self.base, self.offset, *self.sizes, *self.strides]


def buffer_type(value: Value) -> MemRef:
    if not isinstance(value.type, MemRef):
        raise Unsupported(f"it has a buffer of type {value.type}")
    return value.type


def laid_out(code: Code, kind: MemRef, base: str, dynamic_sizes: list[str]) -> Buffer:
    """A buffer with the layout of its type, and row-major where that says nothing."""
    dynamic = iter(dynamic_sizes)
    sizes = [next(dynamic) if size is None else str(size) for size in kind.shape]
    strides: list[str] = []
    for axis in reversed(range(kind.rank)):
        if kind.strides and kind.strides[axis] is not None:
            strides.insert(0, str(kind.strides[axis]))
        else:
            strides.insert(0, code.value(f"mul i64 {strides[0]}, {sizes[axis + 1]}") if strides else "1")
    return Buffer(base, str(kind.offset or 0), sizes, strides)


@rules.lowers("memref.cast", "memref.memory_space_cast")
def cast(function: Function, operation: Operation) -> Parts:
    buffer_type(operation.results[0])
    return function.parts(operation.operands[0])


@rules.lowers("memref.reinterpret_cast")
def reinterpret_cast(function: Function, operation: Operation) -> Parts:
    (source,), *groups = operation.operand_groups()
    parts = [Buffer.of(function, source).base]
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
    return function.value(f"and i64 {Buffer.of(function, operation.operands[0]).base}, {_ADDRESS_MASK}")


@rules.lowers("memref.view")
def view(function: Function, operation: Operation) -> Parts:
    source, shift, *sizes = operation.operands
    base = function.value(f"add i64 {Buffer.of(function, source).base}, {function.scalar(shift)}")
    return laid_out(
        function, buffer_type(operation.results[0]), base, [function.scalar(size) for size in sizes]
    ).parts()


@rules.lowers("memref.dim")
def dim(function: Function, operation: Operation) -> str:
    source, axis = operation.operands
    size = "0"
    for index, candidate in enumerate(Buffer.of(function, source).sizes):
        size = function.value(
            f"select i1 {function.value(f'icmp eq {function.typed(axis)}, {index}')}, i64 {candidate}, i64 {size}"
        )
    return size


@rules.lowers("memref.load")
def load(function: Function, operation: Operation) -> str:
    source, *indices = operation.operands
    kind = scalar_type(operation.results[0].type)
    return function.from_word(_access(function, operation, source, indices, None), kind)


@rules.lowers("memref.store")
def store(function: Function, operation: Operation) -> None:
    value, target, *indices = operation.operands
    _access(function, operation, target, indices, function.to_word(function.scalar(value), scalar_type(value.type)))


def _access(function: Function, operation: Operation, source: Value, indices: list[Value], stored: str | None) -> str:
    kind, buffer = buffer_type(source), Buffer.of(function, source)
    width = storage_bits(scalar_type(kind.element))
    element = buffer.offset
    for index, stride in zip(indices, buffer.strides, strict=True):
        element = function.value(f"add i64 {element}, {function.value(f'mul {function.typed(index)}, {stride}')}")
    address = function.value(f"add i64 {buffer.base}, {function.value(f'mul i64 {element}, {width // 8}')}")
    if kind.space == "ub":
        return _access_ub(function, operation, address, width, stored)
    if kind.space not in ("gm", None):
        raise Unsupported(f"the scalar unit cannot reach {kind.space}, as {operation.name} would have it")
    return checked_access(function, operation, f"GM.b{width}", address, stored)


def checked_access(function: Function, operation: Operation, form: str, address: str, stored: str | None) -> str:
    function.mark_site(operation)
    if stored:
        return function.intrinsic(f"STORE.{form}", address, stored)
    word = function.intrinsic(f"LOAD.{form}", address)
    function.origins.set(operation.results[0], function.origins.loaded())
    return word


def _access_ub(function: Function, operation: Operation, address: str, width: int, stored: str | None) -> str:
    """Scalar loops are common, so an aligned access below the core's `ub_limit` does not call the simulator."""
    word, shift = f"i{width}", (width // 8).bit_length() - 1
    direct, checked, done = function.name(), function.name(), function.name()
    limit, memory = (
        function.value(f"load {kind}, ptr {function.value(f'getelementptr i64, ptr %core, i64 {position}')}")
        for position, kind in ((1, "i64"), (2, "ptr"))
    )
    # Rotating makes a misaligned address a huge one.
    index = function.value(f"call i64 @llvm.fshr(i64 {address}, i64 {address}, i64 {shift})")
    inside = function.value(f"icmp ult i64 {index}, {function.value(f'lshr i64 {limit}, {shift}')}")
    function.statement(f"br i1 {inside}, label {direct}, label {checked}, {LIKELY}")
    function.label(checked)
    slowly = checked_access(function, operation, f"UB.b{width}", address, stored)
    function.statement(f"br label {done}")
    function.label(direct)
    pointer = function.value(f"getelementptr i8, ptr {memory}, i64 {address}")
    if stored:
        function.statement(f"store {word} {function.resize(stored, 'i64', word)}, ptr {pointer}")
    quickly = stored or function.resize(function.value(f"load {word}, ptr {pointer}"), word, "i64")
    function.statement(f"br label {done}")
    function.label(done)
    for result in operation.results:
        origin = function.value(f"phi i8 [{DEFINED}, {direct}], [{function.origins.of(result)}, {checked}]")
        function.origins.set(result, origin)
    return function.value(f"phi i64 [{quickly}, {direct}], [{slowly}, {checked}]")
