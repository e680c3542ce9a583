"""Finds the on-chip buffers in a dump of HIVM, and follows each through its views to the lines that need it."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from compiler import source
from compiler.ir import syntax
from compiler.ir.types import SPACES
from npubolt.memory import PlannedBuffer, SpaceName
from npubolt.models.result import PassDump

"""By their names in HIVM."""
_ALIGNMENT: dict[SpaceName, int] = {"UB": 32, "L1": 32, "L0A": 32, "L0B": 32, "L0C": 512}

_VALUE = re.compile(r"%[\w.$-]+(?:#\d+)?")
_OPERATION = re.compile(r' *(?:(?P<results>%[^=]*) = )?"?(?P<name>[\w.]+|\^|\})"?(?P<rest>.*)')
_ON_CHIP = re.compile(rf" : memref<(?P<shape>(?:\d+x)*)(?P<element>\w+),.*#hivm\.address_space<({'|'.join(SPACES)})>")
_CORNER = re.compile(r" %\S+\[[0, ]*\] \[(?P<shape>[\d, ]*)\] \[[1, ]*\]")
_CARRIED = re.compile(rf"({_VALUE.pattern}) = ({_VALUE.pattern})[,)]")
_SCRATCH = re.compile(r"temp_buffer\(([^:]*):")
_COPIES = re.compile(r"hivm\.multi_buffer = (\d+)")
_VIEW = re.compile(r"memref\.(?:\w*view|\w*cast|\w*shape|extract_strided_metadata)|hivm\.hir\.bitcast|arith\.select")
_LOOPS = ("scf.for", "scf.while", "scf.forall", "scf.parallel")


@dataclass
class _Region:
    """That of an operation which is still open."""

    line: int
    is_loop: bool
    results: list[str]
    needed: list["_Buffer"] = field(default_factory=list)
    """What this loop uses but does not define, and so needs until its end."""


@dataclass(eq=False)
class _Buffer:
    space: SpaceName
    planned: PlannedBuffer
    line: int
    uses: int = 0
    """Of the value itself, not of its views."""
    corner: list[int] | None = None
    """The shape of a subview at its origin."""


def by_function(dump: PassDump) -> Iterator[tuple[str, dict[SpaceName, list[PlannedBuffer]]]]:
    """Each function that has buffers of its own. Those that are not placed yet have no offsets."""
    line = position = 0
    for function in source.defined_functions(dump.ir):
        header = function.header
        line += dump.ir.count("\n", position, header.start())
        position = header.start()
        indent = header[0][: len(header[0]) - len(header[0].lstrip())]
        body = dump.ir[header.end() + 1 : dump.ir.find(f"\n{indent}}}", header.end())]
        if "hivm.address_space" in body and (spaces := _Reader(dump).read(body, line + 2)):
            yield function.name, spaces


class _Reader:
    def __init__(self, dump: PassDump) -> None:
        self._dump = dump
        self._buffers: list[_Buffer] = []
        self._constants: dict[str, int] = {}
        self._views: dict[str, set[_Buffer]] = {}
        self._open: list[_Region] = []
        self._passed: list[set[_Buffer]] = []  # by the latest terminator

    def read(self, body: str, first_line: int) -> dict[SpaceName, list[PlannedBuffer]]:
        for line, text in enumerate(body.split("\n"), first_line):
            if operation := _OPERATION.match(text):
                results, rest = _results(operation["results"] or ""), syntax.blank_strings(operation["rest"])
                self._visit(line, operation["name"], results, rest)
        spaces: dict[SpaceName, list[PlannedBuffer]] = {}
        for buffer in sorted(self._buffers, key=lambda buffer: buffer.planned.first):
            planned = buffer.planned
            # To align rows, the compiler allocates a wider tile, and works only in its corner.
            if buffer.corner is not None and buffer.uses == 1:
                planned.shape = buffer.corner[:-1] if buffer.corner[-1:] == [1] else buffer.corner
            planned.padding = max(0, planned.size - _bytes(planned.shape, planned.element))
            if planned.first:
                spaces.setdefault(buffer.space, []).append(planned)
        return spaces

    def _visit(self, line: int, name: str, results: list[str], rest: str) -> None:
        operands = _VALUE.findall(rest)
        for result in results:  # sibling regions use the same names
            self._views.pop(result, None)
            self._constants.pop(result, None)
        if name == "}":
            if self._open and not rest.endswith("{"):
                for buffer in self._open.pop().needed:
                    buffer.planned.last = line
        elif name == "^":
            self._views.update(zip(operands, self._passed, strict=False))
        elif name == "arith.constant":
            if number := re.match(r" (-?\d{1,20}) ", rest):
                self._constants[results[0]] = int(number[1])
        elif name in ("memref.alloc", "hivm.hir.pointer_cast"):
            self._define(line, results[0], operands, rest)
        elif name == "annotation.mark":
            if copies := _COPIES.search(rest):
                for buffer in self._behind(operands[:1]):
                    buffer.planned.copies = max(buffer.planned.copies, int(copies[1]))
        else:
            self._operate(line, name, results, operands, rest)

    def _define(self, line: int, name: str, addresses: list[str], rest: str) -> None:
        if not (kind := _ON_CHIP.search(rest)):
            return
        space, shape = SPACES[kind[3]], [int(extent) for extent in kind["shape"].split("x")[:-1]]
        offsets = [self._constants[address] for address in addresses if address in self._constants]
        planned = PlannedBuffer(
            name=name,
            shape=shape,
            element=kind["element"],
            size=-(-_bytes(shape, kind["element"]) // _ALIGNMENT[space]) * _ALIGNMENT[space],
            padding=0,
            copies=len(offsets) or 1,
            offsets=offsets,
            first=0,
            last=0,
            stack=[self._dump.sources[index] for index in self._dump.lines[line - 1]],
        )
        self._buffers.append(buffer := _Buffer(space, planned, line))
        self._views[name] = {buffer}

    def _operate(self, line: int, name: str, results: list[str], operands: list[str], rest: str) -> None:
        if rest.endswith("{"):
            carried = _CARRIED.findall(rest)
            for argument in set(re.findall(rf"({_VALUE.pattern}) = ", rest)):
                self._views.pop(argument, None)
            operands = [initial for _, initial in carried] if name in _LOOPS else operands
        used = self._behind(operands)
        for buffer in used:
            buffer.uses += operands.count(buffer.planned.name)
        if _VIEW.fullmatch(name):
            self._views[results[0]] = used
            for buffer in used:
                if name == "memref.subview" and operands[0] == buffer.planned.name and (corner := _CORNER.match(rest)):
                    buffer.corner = [int(extent) for extent in re.findall(r"\d+", corner["shape"])]
            return
        for buffer in used:
            self._use(buffer, line)
        for buffer in self._behind([value for group in _SCRATCH.findall(rest) for value in _VALUE.findall(group)]):
            buffer.planned.temporary = True
        if rest.endswith("{"):
            self._open.append(_Region(line, name in _LOOPS, results))
            for argument, initial in carried:
                self._views[argument] = self._behind([initial])
            self._pass_on([initial for _, initial in carried])
        elif name in ("scf.yield", "scf.condition", "scope.return") and self._open:
            self._pass_on(operands[name == "scf.condition" :])

    def _pass_on(self, values: list[str]) -> None:
        """Lets the results of the innermost open operation stand for these values too."""
        self._passed = [self._behind([value]) for value in values]
        for result, buffers in zip(self._open[-1].results, self._passed, strict=False):
            self._views[result] = self._behind([result]) | buffers

    def _use(self, buffer: _Buffer, line: int) -> None:
        planned = buffer.planned
        planned.first = planned.first or line
        planned.last = line
        planned.stack = planned.stack or [self._dump.sources[index] for index in self._dump.lines[line - 1]]
        if loop := next((region for region in self._open if region.is_loop and region.line > buffer.line), None):
            loop.needed.append(buffer)

    def _behind(self, values: list[str]) -> set[_Buffer]:
        return {buffer for value in values for buffer in self._views.get(value, ())}


def _results(text: str) -> list[str]:
    """`%0:2` defines %0#0 and %0#1."""
    groups = (group.partition(":") for group in text.split(", ") if group)
    return [f"{name}#{index}" if count else name for name, _, count in groups for index in range(int(count or 1))]


def _bytes(shape: list[int], element: str) -> int:
    width = re.search(r"\d+", element)
    return -(-math.prod(shape) * (int(width[0]) if width else 64) // 8)
