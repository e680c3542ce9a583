"""Parses a module as LLVM prints it. llvmlite can neither change IR nor show its metadata."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from compiler.device.llvm.instructions import SYMBOL, Instruction, Typed, typed, without_hints
from compiler.ir import syntax

_CONTINUED = re.compile(r"\n(?:    |  (?=\]))")  # the cases of a switch
_HEADER = re.compile(rf"(?:define|declare) (?:!\w+ !\d+ )?([^@]*) ({SYMBOL})(?=\()")
_GLOBAL = re.compile(rf"({SYMBOL}) = [a-z_ ]*?(?:addrspace\((\d+)\) )?(constant|global) (.*)")
_INSTRUCTION = re.compile(r"  (?:(%\S+) = )?(?:\w*tail )?(\w+) ?(.*)")
_LINKAGE = re.compile(r"\b(?:private|internal|linkonce_odr|weak(?:_odr)?|dso_local|hidden|fastcc) ")


@dataclass
class Block:
    label: str | None
    """The first may have none."""
    instructions: list[Instruction] = field(default_factory=list)


@dataclass
class Function:
    symbol: str
    result: str
    parameters: list[Typed]
    blocks: list[Block] = field(default_factory=list)
    """A declaration has none."""

    def instructions(self) -> Iterator[Instruction]:
        return (instruction for block in self.blocks for instruction in block.instructions)


class Global(NamedTuple):
    symbol: str
    space: int
    is_constant: bool
    initializer: Typed

    @property
    def text(self) -> bytes | None:
        """If it is a constant string."""
        value = self.initializer.value
        return syntax.string_bytes(value[1:]) if self.is_constant and value.startswith('c"') else None


@dataclass
class Module:
    """Its members go by the tokens that refer to them: `@name`, `%type` and `!7`."""

    functions: dict[str, Function] = field(default_factory=dict)
    globals: dict[str, Global] = field(default_factory=dict)
    types: dict[str, str] = field(default_factory=dict)
    """Each is its whole line."""
    metadata: dict[str, str] = field(default_factory=dict)

    def adopt(self, other: "Module") -> None:
        """Adds the functions that only the other defines, without their locations."""
        for symbol, function in other.functions.items():
            if symbol not in self.functions or not self.functions[symbol].blocks:
                self.functions[symbol] = function
                for instruction in function.instructions():
                    instruction.debug = None


def defines(text: str, name: str) -> bool:
    headers = re.finditer(f"^(?=define ){_HEADER.pattern}", text, re.MULTILINE)
    return any(syntax.symbol(header[2]) == name for header in headers)


def parse(text: str) -> Module:
    module = Module()
    blocks: list[Block] = []
    for line in _CONTINUED.sub(" ", text).split("\n"):
        if instruction := _INSTRUCTION.match(line):
            result, opcode, rest = instruction.groups()
            rest, _, attached = rest.partition(", !")
            debug = attached[4:].partition(",")[0] if attached.startswith("dbg ") else None
            if not blocks:
                blocks.append(Block(None))
            blocks[-1].instructions.append(Instruction(result, opcode, rest, debug))
        elif header := _HEADER.match(line):
            parameters = [typed(each) for each in syntax.split(syntax.bracketed(line, header.end())[0])]
            function = Function(header[2], without_hints(_LINKAGE.sub("", header[1])), parameters)
            module.functions[function.symbol], blocks = function, function.blocks
        elif data := _GLOBAL.match(line):
            module.globals[data[1]] = Global(
                data[1], int(data[2] or 0), data[3] == "constant", typed(syntax.split(data[4])[0])
            )
        elif line.startswith("%"):
            module.types[line.partition(" = type ")[0]] = line
        elif line.startswith("!"):
            name, _, module.metadata[name] = line.partition(" = ")
        elif (label := line.partition(" ")[0]).endswith(":"):
            blocks.append(Block(label[:-1]))
    return module
