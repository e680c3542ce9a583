"""Finds a kernel's entry functions in final HIVM, and says how to call them."""

from collections.abc import Mapping
from typing import Literal

from compiler.device.abi import CORE, Code
from compiler.device.errors import Unsupported
from compiler.device.function import Unit, part_types, scalar_type
from compiler.device.ops.memref import laid_out
from compiler.executable import Parameter, Role
from compiler.ir import syntax
from compiler.ir.entry_point import EntryPoint
from compiler.ir.nodes import Operation
from compiler.ir.types import MemRef

_ROLES: dict[str, Role] = {
    "ffts_base_address": "ffts",
    "sync_block_lock": "locks",
    "workspace": "workspace",
    "tiling_key": "tiling_key",
    "tiling_struct": "tiling",
}
_DTYPES = {"i1": "bool", "f16": "float16", "bf16": "bfloat16", "f32": "float32", "f64": "float64", "index": "int64"}


def find_entries(symbols: Mapping[str, Operation], kernel: str | None) -> list[EntryPoint]:
    functions = [
        EntryPoint(name, operation)
        for name, operation in symbols.items()
        if operation.name == "func.func"
        and operation.regions[0]
        and "HOST" not in operation.attributes.get("hacc.function_kind", "")
    ]
    entries = [entry for entry in functions if "hacc.entry" in entry.operation.attributes] or functions
    entries = [entry for entry in entries if entry.kernel == kernel] or entries
    names = sorted({entry.kernel for entry in entries})
    if len(names) != 1:
        raise Unsupported(f"its final IR has {len(names)} device kernels ({', '.join(names)}), and a launch runs one")
    return entries


def _dtype(element: str) -> str:
    if element == "!llvm.ptr":
        return "int64"
    return _DTYPES.get(element) or ("uint" if element.startswith("u") else "int") + scalar_type(element)[1:]


def parameters(entry: EntryPoint) -> list[Parameter]:
    found = []
    for kind, usage in entry.arguments:
        shape, element = (list(kind.shape), kind.element) if isinstance(kind, MemRef) else (None, kind)
        found.append(
            Parameter(role=_ROLES.get(usage, "user"), dtype=_dtype(element), shape=shape, result=usage == "output")
        )
    if "func_dyn_memref_args" in entry.operation.attributes:  # the mark of Triton's calling convention
        for parameter in found[-3:]:
            parameter.role = "grid"
    return found


HostValue = Literal["workspace_shape", "task_type", "sync_block_lock_num", "sync_block_lock_init"]


def host_constant(symbols: Mapping[str, Operation], kernel: str, value: HostValue) -> int:
    """What the launcher would learn from a host function that the compiler made; 0 if it made none."""
    function = symbols.get(f"{kernel}_infer_{value}_function")
    if function is None:
        return 0
    *body, end = function.children()
    for operation in body:
        if operation.name == "arith.constant" and operation.results == end.operands:
            return syntax.integer(operation.attributes["value"])
    raise Unsupported(f"its {value.replace('_', ' ')} is not a constant")


def export(unit: Unit, name: str, entries: list[EntryPoint]) -> str:
    """Defines `name(core, words)`, which calls the entry that the tiling key selects.

    A scalar argument is one word. A buffer is its address, followed by its dynamic extents.
    """
    code = Code()
    words = (
        code.value(f"load i64, ptr {code.value(f'getelementptr i64, ptr %words, i64 {index}')}")
        for index in range(1 << 16)
    )
    arguments, key = [CORE], None
    for kind, usage in entries[0].arguments:
        word = next(words)
        if isinstance(kind, MemRef):
            parts = laid_out(code, kind, word, [next(words) for size in kind.shape if size is None]).parts()
        else:
            parts = [code.from_word(word, scalar_type(kind))]
        arguments += [f"{part_type} {part}" for part_type, part in zip(part_types(kind), parts, strict=True)]
        if usage == "tiling_key" and len(entries) > 1:
            key = code.intrinsic("LOAD.GM.b64", word)
    if key:
        cases = " ".join(f"i64 {entry.key}, label %key{entry.key}" for entry in entries)
        code.statement(f"switch i64 {key}, label %none [{cases}]")
        code.lines.append("none:")
        code.intrinsic("TRAP")
        code.statement("unreachable")
    for entry in entries:
        if entry.results:
            raise Unsupported(f"{entry.symbol} returns values instead of writing them to buffers")
        code.lines.append(f"key{entry.key}:" if key else "")
        code.statement(f"call void {unit.function(entry.symbol)}({', '.join(arguments)})")
        code.statement("ret void")
    return code.define(name, "void", ["ptr %words"], "noinline nounwind optnone", linkage="external")
