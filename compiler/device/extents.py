"""Which on-chip buffers each value of final HIVM may be a view of. LLVM IR has only their addresses."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator

from compiler.executable import Extent
from compiler.ir import syntax
from compiler.ir.nodes import Operation, Value
from compiler.ir.types import SPACES, MemRef


def extents_behind(function: Operation) -> defaultdict[str, set[Extent]]:
    """By the name of the value. A buffer whose address or size is computed has none."""
    extents: defaultdict[str, set[Extent]] = defaultdict(set)
    constants = {each.results[0].name: each for each in function.children() if each.name == "arith.constant"}
    views = defaultdict(list)
    for operation in function.children():
        if operation.name == "hivm.hir.pointer_cast":
            result, addresses = operation.results[0], operation.operand_groups()[0]
            if isinstance(kind := result.type, MemRef) and kind.space in SPACES and (size := _bytes(kind)):
                known = (constants[each.name].attributes["value"] for each in addresses if each.name in constants)
                extents[result.name] = {Extent(SPACES[kind.space], syntax.integer(each), size) for each in known}
        for source, view in _flows(function, operation):
            if isinstance(source.type, MemRef) and isinstance(view.type, MemRef):
                views[source.name].append(view.name)
    pending = list(extents)
    while pending:
        source_name = pending.pop()
        for name in views[source_name]:
            if not extents[source_name] <= extents[name]:
                extents[name] |= extents[source_name]
                pending.append(name)
    return extents


def _flows(function: Operation, operation: Operation) -> Iterator[tuple[Value, Value]]:
    if not operation.successors:
        return ((source, result) for source in operation.operands for result in operation.results)
    blocks = {block.label: block for block in function.regions[0]}
    passed = operation.operand_groups()[1:] if operation.name == "cf.cond_br" else [operation.operands]
    pairs = zip(passed, operation.successors, strict=False)
    return (flow for values, label in pairs for flow in zip(values, blocks[label].arguments, strict=False))


def _bytes(kind: MemRef) -> int | None:
    shape, strides = [each or 0 for each in kind.shape], [each or 0 for each in kind.strides or ()]
    if 0 in shape or None in (kind.strides or ()):
        return None
    elements = (
        1 + sum((size - 1) * step for size, step in zip(shape, strides, strict=True)) if strides else math.prod(shape)
    )
    width = re.search(r"\d+", kind.element)
    return -(-((kind.offset or 0) + elements) * (int(width[0]) if width else 64) // 8)
