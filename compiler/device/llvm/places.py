"""Debug locations. The vendor's lose the files of inlined functions, so only their lines and columns count."""

import re
from collections.abc import Mapping

from compiler.ir.locations import DEEPEST_STACK, Positions

Place = tuple[tuple[int, int], ...]
"""A line and column, then those of the calls that it was inlined into."""
_LOCATION = re.compile(r"!DILocation\(line: (\d+)(?:, column: (\d+))?, scope: !\d+(?:, inlinedAt: (!\d+))?")


def place_of(positions: Positions) -> Place:
    return tuple(dict.fromkeys((line, column) for _, line, column in positions))


def read(metadata: Mapping[str, str], node: str | None) -> Place:
    found = []
    while node and (location := _LOCATION.search(metadata[node])):
        line, column, node = location.groups()
        found.append((int(line), int(column or 0)))
    return tuple(dict.fromkeys(each for each in found if each[0]))[:DEEPEST_STACK]


class DebugInfo:
    """The metadata of a module in the making."""

    def __init__(self) -> None:
        self._nodes = {
            '!{i32 2, !"Debug Info Version", i32 3}': "!0",
            "distinct !DICompileUnit(language: DW_LANG_C, file: !2, emissionKind: FullDebug)": "!1",
            '!DIFile(filename: "kernel", directory: "")': "!2",
            "!DISubroutineType(types: !{})": "!3",
        }

    def function(self, quoted_name: str) -> str:
        flags = "spFlags: DISPFlagDefinition"
        return self._node(f"distinct !DISubprogram(name: {quoted_name}, file: !2, type: !3, {flags}, unit: !1)")

    def location(self, function: str, place: Place) -> str:
        node = ""
        for line, column in reversed(place or ((0, 0),)):
            caller = f", inlinedAt: {node}" if node else ""
            node = self._node(f"!DILocation(line: {line}, column: {column}, scope: {function}{caller})")
        return node

    def __str__(self) -> str:
        nodes = (f"{name} = {text}" for text, name in self._nodes.items())
        return "\n".join(["!llvm.module.flags = !{!0}", "!llvm.dbg.cu = !{!1}", *nodes])

    def _node(self, text: str) -> str:
        return self._nodes.setdefault(text, f"!{len(self._nodes)}")
