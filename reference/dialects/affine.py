"""Affine maps, and the operations that apply them."""

import operator
import re
from collections.abc import Callable, Sequence
from functools import lru_cache, reduce
from typing import Any, NamedTuple

import numpy as np

from compiler.ir import syntax
from reference.core import Core
from reference.steps import Step, runs

Expression = Callable[[Sequence[Any]], Any]

_MAP = re.compile(r"affine_map<\(([^)]*)\)(?:\[([^]]*)\])? -> \((.*)\)>")
# From the loosest binding to the tightest.
_OPERATORS: list[dict[str, Callable[[Any, Any], Any]]] = [
    {"+": operator.add, "-": operator.sub},
    {"*": operator.mul, "mod": operator.mod, "floordiv": operator.floordiv, "ceildiv": lambda a, b: -(-a // b)},
]


class AffineMap(NamedTuple):
    expressions: list[Expression]
    dimensions: list[int | None]
    """For each result that is just a dimension, which."""

    def __call__(self, inputs: Sequence[Any]) -> list[Any]:
        return [expression(inputs) for expression in self.expressions]


@lru_cache(maxsize=1024)
def affine_map(text: str) -> AffineMap:
    match = _MAP.fullmatch(text)
    if not match:
        raise ValueError(f"no affine map: {text}")
    names = {name: position for position, name in enumerate(syntax.split(match[1]) + syntax.split(match[2] or ""))}
    results = syntax.split(match[3])
    return AffineMap(
        [_expression(re.findall(r"\w+|\S", result)[::-1], names) for result in results],
        [names.get(result) for result in results],
    )


def _expression(tokens: list[str], names: dict[str, int], level: int = 0) -> Expression:
    """Takes its tokens from the end of the list."""
    if level < len(_OPERATORS):
        left = _expression(tokens, names, level + 1)
        while tokens and tokens[-1] in _OPERATORS[level]:
            left = _binary(_OPERATORS[level][tokens.pop()], left, _expression(tokens, names, level + 1))
        return left
    token = tokens.pop()
    if token == "(":
        inner = _expression(tokens, names)
        tokens.pop()
        return inner
    if token == "-":
        return _binary(operator.sub, lambda inputs: 0, _expression(tokens, names, level))
    if token in names:
        return operator.itemgetter(names[token])
    number = int(token)
    return lambda inputs: number


def _binary(function: Callable[[Any, Any], Any], left: Expression, right: Expression) -> Expression:
    return lambda inputs: function(left(inputs), right(inputs))


@runs("affine.apply", "affine.min", "affine.max")
def apply(core: Core, step: Step, *operands: Any) -> Any:
    return reduce(np.maximum if step.name == "affine.max" else np.minimum, affine_map(step.attributes["map"])(operands))
