"""Operations, decoded once so that a loop can run them often."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

from compiler.ir import syntax
from compiler.ir.types import DYNAMIC
from npubolt.models.result import SourceLine
from reference.types import DType, Shaped

Function = TypeVar("Function", bound=Callable[..., Any])


class Rule(NamedTuple):
    function: Callable[..., Any]
    """Takes the core, the step and the operands. Returns the result, or a tuple or list of them."""
    aliases: bool
    """Whether it takes a tensor that stands for a buffer as the buffer's view, rather than as its contents."""


RULES: dict[str, Rule] = {}


def runs(*names: str, aliases: bool = False) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        RULES.update(dict.fromkeys(names, Rule(function, aliases)))
        return function

    return register


@lru_cache(maxsize=4096)
def _integers(attribute: str) -> tuple[int, ...]:
    return tuple(syntax.integers(attribute))


_integer = lru_cache(maxsize=4096)(syntax.integer)


@dataclass(slots=True, eq=False)
class Block:
    label: str
    arguments: list[str]
    steps: list["Step"]
    end: "Step | None"
    """The terminator."""


@dataclass(slots=True, eq=False)
class Step:
    name: str
    rule: Rule | None
    operands: list[str]
    results: list[str]
    operand_types: list[Shaped]
    result_types: list[Shaped]
    dtypes: list[DType | None]
    """Of the results that are numbers."""
    attributes: dict[str, str]
    successors: list[str]
    regions: list[list[Block]]
    stack: list[SourceLine]
    """Its source line, then the calls that it was inlined into."""

    @property
    def type(self) -> Shaped:
        return self.result_types[0]

    @property
    def body(self) -> Block:
        return self.regions[0][0]

    def walk(self) -> Iterator["Step"]:
        yield self
        for block in (block for region in self.regions for block in region):
            for step in block.steps:
                yield from step.walk()

    def integer(self, name: str, default: int | None = None) -> int:
        return default if default is not None and name not in self.attributes else _integer(self.attributes[name])

    def integers(self, name: str) -> tuple[int, ...]:
        return _integers(self.attributes[name]) if name in self.attributes else ()

    def flag(self, name: str) -> bool:
        """A unit or boolean attribute."""
        return self.attributes.get(name, "false") != "false"

    def enum(self, name: str, default: str = "") -> str:
        return syntax.enumerator(self.attributes[name]) if name in self.attributes else default

    def string(self, name: str) -> str:
        return syntax.string(self.attributes.get(name, '""'))

    def reassociation(self) -> list[list[int]]:
        groups: list[list[int]] = json.loads(self.attributes["reassociation"])
        return groups

    def groups(self, operands: Sequence[Any]) -> list[Sequence[Any]]:
        """The operands of an operation that has several variadic groups of them."""
        groups, start = [], 0
        for size in self.integers("operandSegmentSizes"):
            groups.append(operands[start : start + size])
            start += size
        return groups

    def mixed(self, name: str, dynamic: Sequence[Any]) -> list[int]:
        """A list of integers of which some are attributes and the others operands."""
        remaining = iter(dynamic)
        return [int(next(remaining)) if value == DYNAMIC else value for value in self.integers(name)]

    def slice(self, operands: Sequence[Any]) -> tuple[list[int], list[int], list[int]]:
        """The offsets, sizes and strides that end the operands."""
        offsets, sizes, strides = self.groups(operands)[-3:]
        return (
            self.mixed("static_offsets", offsets),
            self.mixed("static_sizes", sizes),
            self.mixed("static_strides", strides),
        )
