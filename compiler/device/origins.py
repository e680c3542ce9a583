"""Follows uninitialised data through the scalar code of final HIVM, for the sanitizer.

Beside each value that may derive from a scalar load runs its origin: a byte that is 0 if the value is defined. The
simulator gives the origin of what is loaded, and is told those of each operation's operands along with its site.
"""

from collections.abc import Iterable
from functools import reduce

from compiler.device.abi import Code
from compiler.ir.nodes import Operation, Value
from compiler.ir.types import MemRef

DEFINED = "0"
# Where the core's first word holds them, in bits.
_OPERAND, _INDEX, _LOADED = 32, 40, 48


class Origins:
    def __init__(self, code: Code) -> None:
        self._code = code
        self._origins: dict[str, str] = {}

    def of(self, value: Value) -> str:
        return self._origins.get(value.name, DEFINED)

    def set(self, value: Value, origin: str) -> None:
        self._origins[value.name] = origin

    def site_word(self, site: int, operation: Operation) -> str:
        """What the core's first word holds while the operation runs."""
        operands = operation.operands
        if operation.name == "func.call":
            data = [value for value in operands if not isinstance(value.type, MemRef)]
        else:
            data = operands[:1] if operation.name == "memref.store" else []
        word = str(site)
        for values, position in ((data, _OPERAND), ([value for value in operands if value not in data], _INDEX)):
            if (origin := self._either(map(self.of, values))) != DEFINED:
                shifted = self._code.value(f"shl i64 {self._code.resize(origin, 'i8', 'i64')}, {position}")
                word = self._code.value(f"or i64 {word}, {shifted}")
        return word

    def loaded(self) -> str:
        """After a load by the simulator."""
        return self._code.value(f"load i8, ptr {self._code.value(f'getelementptr i8, ptr %core, i64 {_LOADED // 8}')}")

    def derive(self, operation: Operation, typed_operand: dict[str, str]) -> None:
        """Gives the results their origins. `typed_operand` has the LLVM type and value of each scalar operand."""
        origins = [self.of(value) for value in operation.operands]
        if operation.name == "memref.load" or not operation.results or set(origins) <= {DEFINED}:
            return
        typed = [typed_operand.get(value.name, "") for value in operation.operands]
        if operation.name == "arith.select":
            origin = self._either(
                [origins[0], self._code.value(f"select {typed[0]}, i8 {origins[1]}, i8 {origins[2]}")]
            )
        else:
            origin = self._either(origins)
        # A defined operand may decide the result alone.
        decisive = {"arith.andi": "0", "arith.muli": "0", "arith.ori": "-1"}.get(operation.name)
        for operand, own in zip(typed, origins, strict=True) if decisive else ():
            decides = self._code.value(f"icmp eq {operand}, {decisive}")
            origin = self._code.value(f"select i1 {decides}, i8 {own}, i8 {origin}")
        for result in operation.results:
            self.set(result, origin)

    def _either(self, origins: Iterable[str]) -> str:
        unsure = list(dict.fromkeys(origin for origin in origins if origin != DEFINED)) or [DEFINED]
        return reduce(lambda one, other: self._code.value(f"call i8 @llvm.umax(i8 {one}, i8 {other})"), unsure)
