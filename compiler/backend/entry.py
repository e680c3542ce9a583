"""Finds a kernel's entry functions in final HIVM, and says how to call them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from compiler.backend.abi import CORE, Code
from compiler.backend.errors import Unsupported
from compiler.backend.function import Unit, part_types, scalar_type
from compiler.backend.ops.memref import laid_out
from compiler.executable import CoreKind, Parameter, Role
from compiler.ir import syntax
from compiler.ir.nodes import Operation
from compiler.ir.types import MemRef, Type, parse_signature

_ROLES: dict[str, Role] = {
    "ffts_base_address": "ffts",
    "sync_block_lock": "locks",
    "workspace": "workspace",
    "tiling_key": "tiling_key",
    "tiling_struct": "tiling",
}
_DTYPES = {"i1": "bool", "f16": "float16", "bf16": "bfloat16", "f32": "float32", "f64": "float64", "index": "int64"}
_HALVES = re.compile(r"_mix_ai[cv]$")
_VARIANT = re.compile(r"_(\d+)$")


@dataclass(frozen=True)
class Entry:
    symbol: str
    operation: Operation

    @property
    def core(self) -> CoreKind:
        return "cube" if self.operation.attributes.get("hivm.func_core_type", "").endswith("<AIC>") else "vector"

    @property
    def tiling_function(self) -> str | None:
        reference = self.operation.attributes.get("hacc.tiling_function")
        return syntax.symbol(syntax.enumerator(reference)) if reference else None

    @property
    def key(self) -> int | None:
        """Where the compiler made several kernels of one function: what the tiling function picks this one by."""
        variant = self.tiling_function and _VARIANT.search(_HALVES.sub("", self.symbol))
        return int(variant[1]) if variant else None

    @property
    def kernel(self) -> str:
        """The name of the function that the user wrote."""
        if self.tiling_function:
            return self.tiling_function.removesuffix("_tiling_function")
        return _HALVES.sub("", self.symbol)


def find_entries(symbols: Mapping[str, Operation], kernel: str | None) -> list[Entry]:
    functions = [
        Entry(name, operation)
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


def _inputs(function: Operation) -> list[Type]:
    return parse_signature(function.attributes["function_type"])[0]


def _dtype(element: str) -> str:
    if element == "!llvm.ptr":
        return "int64"
    return _DTYPES.get(element) or ("uint" if element.startswith("u") else "int") + scalar_type(element)[1:]


def parameters(function: Operation) -> list[Parameter]:
    types = _inputs(function)
    listed = [syntax.dictionary(item[1:-1]) for item in syntax.split(function.attributes.get("arg_attrs", "[]")[1:-1])]
    found = []
    for kind, attributes in zip(types, listed or [{}] * len(types), strict=True):
        usage = syntax.enumerator(attributes.get("hacc.arg_type", "<input>"))
        shape, element = (list(kind.shape), kind.element) if isinstance(kind, MemRef) else (None, kind)
        found.append(
            Parameter(role=_ROLES.get(usage, "user"), dtype=_dtype(element), shape=shape, result=usage == "output")
        )
    if "func_dyn_memref_args" in function.attributes:  # the mark of Triton's calling convention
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


def export(unit: Unit, name: str, entries: list[Entry]) -> str:
    """Defines `name(core, words)`, which calls the entry that the tiling key selects.

    A scalar argument is one word. A buffer is its address, followed by its dynamic extents.
    """
    code = Code()
    words = (
        code.value(f"load i64, ptr {code.value(f'getelementptr i64, ptr %words, i64 {index}')}")
        for index in range(1 << 16)
    )
    arguments, key = [CORE], None
    function = entries[0].operation
    for kind, parameter in zip(_inputs(function), parameters(function), strict=True):
        word = next(words)
        if isinstance(kind, MemRef):
            parts = laid_out(code, kind, word, [next(words) for size in kind.shape if size is None]).parts()
        else:
            parts = [code.from_word(word, scalar_type(kind))]
        arguments += [f"{part_type} {part}" for part_type, part in zip(part_types(kind), parts, strict=True)]
        if parameter.role == "tiling_key" and len(entries) > 1:
            key = code.intrinsic("LOAD.GM.b64", word)
    if key:
        cases = " ".join(f"i64 {entry.key}, label %key{entry.key}" for entry in entries)
        code.statement(f"switch i64 {key}, label %none [{cases}]")
        code.lines.append("none:")
        code.intrinsic("TRAP")
        code.statement("unreachable")
    for entry in entries:
        if parse_signature(entry.operation.attributes["function_type"])[1]:
            raise Unsupported(f"{entry.symbol} returns values instead of writing them to buffers")
        code.lines.append(f"key{entry.key}:" if key else "")
        code.statement(f"call void {unit.function(entry.symbol)}({', '.join(arguments)})")
        code.statement("ret void")
    return code.define(name, "void", ["ptr %words"], "noinline nounwind optnone", linkage="external")
