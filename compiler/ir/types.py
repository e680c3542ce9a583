"""MLIR types. Scalars and foreign types are their own text; buffers are taken apart."""

import re
from dataclasses import dataclass
from functools import lru_cache

from compiler.ir import syntax
from npubolt.memory import SpaceName

Extent = int | None
"""None stands for `?`."""
SPACES: dict[str, SpaceName] = {"ub": "UB", "cbuf": "L1", "ca": "L0A", "cb": "L0B", "cc": "L0C"}
"""The on-chip memories, by their address spaces."""
DYNAMIC = -(1 << 63)
"""In a list of static extents, offsets or strides, stands for one that an operand gives."""

_SHAPED = re.compile(r"(?:memref|tensor|vector)<((?:(?:\d+|\?)x)*+)(.*)>")
_STRIDED = re.compile(r"strided<\[([^]]*)\](?:, offset: (.+))?>")


@dataclass(frozen=True)
class MemRef:
    shape: tuple[Extent, ...]
    element: str
    space: str | None = None
    """`gm`, `ub` and so on; None is the host's memory."""
    strides: tuple[Extent, ...] | None = None
    """None if the type has no strided layout."""
    offset: Extent = 0

    @property
    def rank(self) -> int:
        return len(self.shape)


Type = MemRef | str


def _extent(text: str) -> Extent:
    return None if text == "?" else int(text)


def take_apart(text: str) -> tuple[tuple[Extent, ...], str, list[str]] | None:
    """The shape, element and further properties of a memref, tensor or vector."""
    if not (shaped := _SHAPED.fullmatch(text)):
        return None
    element, *properties = syntax.split(shaped[2])
    return tuple(_extent(extent) for extent in shaped[1].split("x")[:-1]), element, properties


@lru_cache(maxsize=4096)
def parse_type(text: str) -> Type:
    if not text.startswith("memref<") or text.startswith("memref<*") or not (parts := take_apart(text)):
        return text
    shape, element, properties = parts
    space, strides = None, None
    offset: Extent = 0
    for item in properties:
        if layout := _STRIDED.fullmatch(item):
            strides = tuple(_extent(stride) for stride in syntax.split(layout[1]))
            offset = _extent(layout[2] or "0")
        elif item.startswith("#hivm.address_space<"):
            space = syntax.enumerator(item)
        else:
            return text
    return MemRef(shape, element, space, strides, offset)


def parse_signature(text: str) -> tuple[list[Type], list[Type]]:
    """The inputs and results of `(a, b) -> c`."""
    inputs, end = syntax.bracketed(text, 0)
    results = text[end:].removeprefix(" -> ")
    if results.startswith("("):
        results = results[1:-1]
    return [parse_type(item) for item in syntax.split(inputs)], [parse_type(item) for item in syntax.split(results)]
