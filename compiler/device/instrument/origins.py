"""Follows uninitialised data through a kernel's scalar code, for the sanitizer.

Beside each value that may derive from a scalar load runs its origin: a byte that is 0 if the value is defined. The
simulator gives the origin of what is loaded, and is told those of each operation's operands along with its site.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import reduce

from compiler.device.llvm.code import Code
from compiler.device.llvm.instructions import Instruction, typed, without_hints
from compiler.device.llvm.module import Function
from compiler.ir import syntax

DEFINED = "0"
# Where the core's first word holds them, in bits.
_OPERAND, _INDEX = 32, 40
# A defined operand of this value decides the result alone.
_DECISIVE = {"and": "0", "mul": "0", "or": "-1"}


class Origins:
    def __init__(self, code: Code, function: Function, loaded: set[str]) -> None:
        """`loaded` has the results of the function's loads from the chip's memories."""
        self._code, self._loaded = code, loaded
        self._tracked = set(loaded)
        users = defaultdict(list)
        for instruction in function.instructions() if loaded else ():
            if instruction.result:
                for name in instruction.locals():
                    users[name].append(instruction.result)
        pending = list(loaded)
        while pending:
            found = set(users[pending.pop()]) - self._tracked
            self._tracked |= found
            pending += found

    def of(self, value: str) -> str:
        return f"%origin.{value[1:]}" if value in self._tracked else DEFINED

    def set(self, value: str, origin: str) -> None:
        self._code.statement(f"{self.of(value)} = bitcast i8 {origin} to i8")

    def site_word(self, site: int, data: Iterable[str] = (), addresses: Iterable[str] = ()) -> str:
        """What the core's first word holds while an operation runs on these values."""
        word = str(site)
        for values, position in ((data, _OPERAND), (addresses, _INDEX)):
            if (origin := self._either(map(self.of, values))) != DEFINED:
                shifted = self._code.value(f"shl i64 {self._code.resize(origin, 'i8', 'i64')}, {position}")
                word = self._code.value(f"or i64 {word}, {shifted}")
        return word

    def derive(self, instruction: Instruction) -> None:
        """Gives the result of any instruction but a load its origin."""
        if (result := instruction.result) in self._tracked and result and result not in self._loaded:
            if instruction.opcode == "phi":
                edges = (syntax.split(each[1:-1]) for each in syntax.split(typed(instruction.rest).value))
                merged = ", ".join(f"[{self.of(value)}, {label}]" for value, label in edges)
                self._code.statement(f"{self.of(result)} = phi i8 {merged}")
            else:
                self.set(result, self._derived(instruction))

    def _derived(self, instruction: Instruction) -> str:
        if instruction.opcode == "select":
            condition, if_true, if_false = map(typed, syntax.split(without_hints(instruction.rest)))
            chosen = f"select {condition}, i8 {self.of(if_true.value)}, i8 {self.of(if_false.value)}"
            return self._either([self.of(condition.value), self._code.value(chosen)])
        origin = self._either(map(self.of, instruction.locals()))
        if decisive := _DECISIVE.get(instruction.opcode):
            kind, *values = instruction.binary()
            for value in values:
                decides = self._code.value(f"icmp eq {kind} {value}, {decisive}")
                origin = self._code.value(f"select i1 {decides}, i8 {self.of(value)}, i8 {origin}")
        return origin

    def _either(self, origins: Iterable[str]) -> str:
        unsure = list(dict.fromkeys(origin for origin in origins if origin != DEFINED)) or [DEFINED]
        return reduce(lambda one, other: self._code.value(f"call i8 @llvm.umax(i8 {one}, i8 {other})"), unsure)
