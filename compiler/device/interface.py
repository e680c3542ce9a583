"""What final HIVM says of a kernel's entry functions, and of the templates that they call."""

import re
from collections.abc import Mapping
from typing import Literal

from compiler.device.errors import Unsupported
from compiler.executable import Operand, Parameter, Role
from compiler.ir import syntax
from compiler.ir.entry_point import EntryPoint
from compiler.ir.nodes import Operation
from compiler.ir.types import MemRef, parse_signature

_ROLES: dict[str, Role] = {
    "ffts_base_address": "ffts",
    "sync_block_lock": "locks",
    "workspace": "workspace",
    "tiling_key": "tiling_key",
    "tiling_struct": "tiling",
}
_DTYPES = {"i1": "bool", "f16": "float16", "bf16": "bfloat16", "f32": "float32", "f64": "float64", "index": "int64"}
_DTYPES["!llvm.ptr"] = "int64"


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
    if integer := re.fullmatch(r"(?:s|(u))?i(8|16|32|64)", element):
        return f"{integer[1] or ''}int{integer[2]}"
    if element not in _DTYPES:
        raise Unsupported(f"it has a value of type {element}")
    return _DTYPES[element]


def parameters(entry: EntryPoint, asked_axes: int = 0) -> list[Parameter]:
    """`asked_axes` is how many extents of the grid as it was asked for come before those of the one that runs."""
    found = []
    for kind, usage in entry.arguments:
        shape, element = (list(kind.shape), kind.element) if isinstance(kind, MemRef) else (None, kind)
        found.append(
            Parameter(role=_ROLES.get(usage, "user"), dtype=_dtype(element), shape=shape, result=usage == "output")
        )
    if "func_dyn_memref_args" in entry.operation.attributes:  # the mark of Triton's calling convention
        for position, parameter in enumerate(found[-3 - asked_axes :]):
            parameter.role = "asked_grid" if position < asked_axes else "grid"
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


def template_signatures(symbols: Mapping[str, Operation]) -> dict[str, list[Operand]]:
    signatures = {}
    for name, operation in symbols.items():
        if operation.name == "func.func" and not operation.regions[0]:
            types, results = parse_signature(operation.attributes["function_type"])
            if not results:
                signatures[name] = [
                    Operand(kind.element, kind.space or "gm", kind.rank) if isinstance(kind, MemRef) else Operand(kind)
                    for kind in types
                ]
    return signatures
