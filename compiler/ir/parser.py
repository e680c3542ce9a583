"""Parses generic-form MLIR as `--mlir-print-op-generic` lays it out: one operation or block header to a line."""

import re

from compiler.ir import syntax
from compiler.ir.nodes import Block, Module, Operation, Value
from compiler.ir.syntax import ParseError
from compiler.ir.types import parse_signature, parse_type

FLAGS = ["--mlir-print-op-generic", "--mlir-print-debuginfo", "--mlir-disable-threading"]
"""With these, a tool prints what `parse` reads."""
_HEAD = re.compile(r'(?:(%[^=]+) = )?"([^"]+)"\(([^)]*)\)(?:\[([^]]*)\])?')
_ALIAS = re.compile(r"([#!][\w.$-]+) = (.*)")
_LABEL = re.compile(r"\^[\w.$-]+")


def parse(text: str) -> Module:
    """Raises ParseError, with the line's number, for anything but one operation in generic form and its aliases."""
    parser = _Parser()
    for number, line in enumerate(text.split("\n"), 1):
        try:
            parser.feed(line.strip())
        except (ValueError, IndexError) as error:
            raise ParseError(f"line {number}: {error}") from error
    operations = list(parser.root.children())
    if len(parser.open) != 1 or len(operations) != 1:
        raise ParseError("expected exactly one complete top-level operation")
    return Module(operations[0], parser.aliases)


class _Parser:
    def __init__(self) -> None:
        self.root = Operation("root", regions=[[]])
        self.open = [self.root]
        self.aliases: dict[str, str] = {}

    def feed(self, line: str) -> None:
        if not line or line.startswith("//"):
            return
        if line == "}, {":
            self.open[-1].regions.append([])
        elif line.startswith("})"):
            _finish(self.open.pop(), line[2:])
        elif label := _LABEL.match(line):
            self.open[-1].regions[-1].append(Block(label[0], _block_arguments(line, label.end())))
        elif head := _HEAD.match(line):
            self._begin(head, line[head.end() :])
        elif alias := _ALIAS.fullmatch(line):
            self.aliases[alias[1]] = alias[2]
        else:
            raise ParseError(f"expected an operation in generic form: {line[:80]!r}")

    def _begin(self, head: re.Match[str], rest: str) -> None:
        results, name, operands, successors = head.groups("")
        # Types follow the regions, so values get theirs in `_finish`.
        operation = Operation(
            name,
            operands=[Value(operand, "") for operand in syntax.split(operands)],
            results=[Value(result, "") for result in syntax.split(results)],
            successors=syntax.split(successors),
        )
        if rest.startswith(" <{"):
            properties, end = syntax.bracketed(rest, 1)
            operation.attributes = syntax.dictionary(properties[1:-1])
            rest = rest[end:]
        region = self.open[-1].regions[-1]
        if not region:
            region.append(Block())
        region[-1].operations.append(operation)
        if rest == " ({":
            operation.regions.append([])
            self.open.append(operation)
        else:
            _finish(operation, rest)


def _finish(operation: Operation, rest: str) -> None:
    if rest.startswith(" {"):
        attributes, end = syntax.bracketed(rest, 1)
        operation.attributes |= syntax.dictionary(attributes)
        rest = rest[end:]
    signature, _, location = rest.removeprefix(" : ").partition(" loc(")
    operation.location = location[:-1] or "unknown"
    operand_types, result_types = parse_signature(signature)
    operation.operands = [Value(old.name, kind) for old, kind in zip(operation.operands, operand_types, strict=True)]
    names = [group.name for group in operation.results]
    if len(names) == 1 and ":" in names[0]:  # `%0:3` defines %0#0, %0#1 and %0#2
        names = [f"{names[0].partition(':')[0]}#{index}" for index in range(len(result_types))]
    operation.results = [Value(name, kind) for name, kind in zip(names, result_types, strict=True)]


def _block_arguments(line: str, start: int) -> list[Value]:
    if not line.startswith("(", start):
        return []
    declarations = (
        item.partition(" loc(")[0].partition(": ") for item in syntax.split(syntax.bracketed(line, start)[0])
    )
    return [Value(name, parse_type(kind)) for name, _, kind in declarations]
