"""Operations, blocks and values."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from compiler.ir import syntax
from compiler.ir.types import Type


class Value(NamedTuple):
    name: str
    type: Type


@dataclass
class Block:
    label: str = "^bb0"
    arguments: list[Value] = field(default_factory=list)
    operations: list["Operation"] = field(default_factory=list)


@dataclass
class Operation:
    name: str
    operands: list[Value] = field(default_factory=list)
    results: list[Value] = field(default_factory=list)
    attributes: dict[str, str] = field(default_factory=dict)
    """Properties and attributes alike, with their values as text; see `syntax` for readers."""
    successors: list[str] = field(default_factory=list)
    regions: list[list[Block]] = field(default_factory=list)
    location: str = "unknown"
    """What stands inside `loc(...)`."""

    def children(self) -> Iterator["Operation"]:
        return (operation for region in self.regions for block in region for operation in block.operations)

    def walk(self) -> Iterator["Operation"]:
        pending = [self]
        while pending:
            yield (operation := pending.pop())
            pending += reversed(list(operation.children()))

    def operand_groups(self) -> list[list[Value]]:
        """The operands of an operation that has several variadic groups of them."""
        remaining = iter(self.operands)
        sizes = syntax.integers(self.attributes["operandSegmentSizes"])
        return [[next(remaining) for _ in range(size)] for size in sizes]


@dataclass
class Module:
    operation: Operation
    aliases: dict[str, str]
    """The definitions of `#loc3`, `#map` and the like."""

    def symbols(self) -> dict[str, Operation]:
        named = (operation for operation in self.operation.walk() if "sym_name" in operation.attributes)
        return {syntax.string(operation.attributes["sym_name"]): operation for operation in named}
