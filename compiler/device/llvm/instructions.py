"""LLVM's instructions, and readers for the operands of those that we change."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from compiler.ir import syntax

SYMBOL = r'@(?:[\w.$-]+|"[^"]*")'
DEVICE_INTRINSIC = "@llvm.hivm."
ADDRESS_SPACES = {"gm": 1, "cbuf": 2, "ca": 3, "cb": 4, "cc": 5, "ub": 6}
"""By HIVM's names for them. 0 is the scalar unit's stack."""

_TYPE = re.compile(r'ptr(?: addrspace\(\d+\))?|%"[^"]*"|[\w.%]+|\.\.\.')
# Promises to the optimiser, which a faulty kernel may break, and which only slow down the host's compiler.
_HINTS = re.compile(
    r"(?:(?:noundef|signext|zeroext|immarg|nonnull|noalias|nocapture|returned|readnone|readonly|writeonly|writable"
    r"|dead_on_unwind|align \d+|(?:captures|dereferenceable\w*|range)\([^)]*\)|volatile|exact|disjoint|samesign|nneg"
    r"|nsw|nuw|nusw|inbounds|fast|nnan|ninf|nsz|arcp|contract|afn|reassoc|fastcc)(?: |$))*"
)
_PASSING = re.compile(r"(?:byval|sret)\([^)]*\) ?")
_CALL = re.compile(rf"(.*?) ({SYMBOL})(?=\()")
_LOCAL = re.compile(r"%[\w.$-]+")


class Typed(NamedTuple):
    type: str
    value: str

    def __str__(self) -> str:
        return f"{self.type} {self.value}"

    @property
    def space(self) -> int | None:
        """The address space, if it is a pointer."""
        if not self.type.startswith("ptr"):
            return None
        return int(self.type[14:].partition(")")[0]) if self.type.startswith("ptr addrspace(") else 0


class Access(NamedTuple):
    type: str
    pointer: Typed
    stored: str | None


class Call(NamedTuple):
    type: str
    callee: str
    arguments: list[Typed]


@dataclass(slots=True)
class Instruction:
    result: str | None
    opcode: str
    rest: str
    """What follows the opcode, up to the metadata."""
    debug: str | None = None
    """The node that has its location."""

    def __str__(self) -> str:
        return f"{f'{self.result} = ' if self.result else ''}{self.opcode} {without_hints(self.rest)}"

    def operands(self) -> list[Typed]:
        """For an instruction that gives each operand its type. A bare type has no value."""
        return [typed(each) for each in syntax.split(without_hints(self.rest))]

    def locals(self) -> list[str]:
        """The values and labels that it names."""
        return _LOCAL.findall(self.rest)

    def access(self) -> Access:
        """Of a load or a store."""
        first, pointer, *_ = self.operands()
        return Access(first.type, pointer, first.value if self.opcode == "store" else None)

    def binary(self) -> tuple[str, str, str]:
        """The type, and both values."""
        left, right = syntax.split(without_hints(self.rest))
        return *typed(left), right

    def cast(self) -> tuple[Typed, str]:
        source, _, target = without_hints(self.rest).rpartition(" to ")
        return typed(source), target

    def call(self) -> Call | None:
        """None if it calls through a pointer, or is assembly."""
        if not (head := _CALL.match(self.rest)) or " asm " in head[1] or "%" in head[1].partition(" ")[2]:
            return None
        arguments = syntax.split(syntax.bracketed(self.rest, head.end())[0])
        return Call(typed(without_hints(head[1])).type, head[2], [typed(each) for each in arguments])


def without_hints(text: str) -> str:
    """Drops those at its start."""
    return text[hints.end() :] if (hints := _HINTS.match(text)) else text


@lru_cache(maxsize=1 << 14)
def typed(text: str) -> Typed:
    """Of `ptr addrspace(6) noundef %source`, and the like. How a struct is passed counts as part of the type."""
    end = plain.end() if (plain := _TYPE.match(text)) else syntax.bracketed(text, 0)[1]
    kind, value = text[:end], without_hints(text[end + 1 :])
    if passing := _PASSING.match(value):
        kind, value = f"{kind} {passing[0].strip()}", without_hints(value[passing.end() :])
    return Typed(kind, value)


def quoted(content: bytes) -> str:
    return '"' + "".join(chr(byte) if chr(byte).isalnum() and byte < 128 else f"\\{byte:02X}" for byte in content) + '"'


def symbol(name: str) -> str:
    """The token for a function or global of this name. `syntax.symbol` gives the name back."""
    return f"@{name}" if re.fullmatch(r"[A-Za-z_][\w.]*", name, re.ASCII) else f"@{quoted(name.encode())}"
