"""How compiled code calls the simulator.

Every function takes the running core as its first argument. An instruction is a symbol that the simulator resolves to
an object whose first word is the function to call; operands and results travel as 64-bit words.
"""

from collections.abc import Sequence

from compiler.device.llvm.code import Code, bits
from compiler.device.llvm.instructions import quoted
from compiler.executable import IMPORT_PREFIX

CORE = "ptr %core"
OPERAND_WORDS = 5
INLINED = "alwaysinline nounwind"
UNOPTIMISED = "noinline nounwind optnone"


class HostCode(Code):
    def __init__(self) -> None:
        super().__init__("%host.")
        self._slots: dict[str, str] = {}

    def intrinsic(self, name: str, *words: str | int) -> str:
        symbol = f"ptr @{IMPORT_PREFIX}{name}"
        operands = [f"i64 {word}" for word in words] + ["i64 undef"] * (OPERAND_WORDS - len(words))
        return self.value(f"call i64 {self.value(f'load ptr, {symbol}')}({CORE}, {symbol}, {', '.join(operands)})")

    def divide(self, operation: str, llvm_type: str, left: str, right: str) -> str:
        """Integer division that cannot trap the host. Idle lanes often divide by zero; they then divide by 1."""
        traps = self.value(f"icmp eq {llvm_type} {right}, 0")
        if operation.startswith("s"):
            smallest = self.value(f"icmp eq {llvm_type} {left}, {-(1 << bits(llvm_type) - 1)}")
            overflows = self.value(f"and i1 {smallest}, {self.value(f'icmp eq {llvm_type} {right}, -1')}")
            traps = self.value(f"or i1 {traps}, {overflows}")
        divisor = self.value(f"select i1 {traps}, {llvm_type} 1, {llvm_type} {right}")
        return self.value(f"{operation} {llvm_type} {left}, {divisor}")

    def frame(self, word: int) -> str:
        """The address of a word of the `Frame` in simulator/core/shared/core.hpp."""
        return self.value(f"getelementptr i64, {CORE}, i64 {word}")

    def spill(self, purpose: str, words: Sequence[str]) -> str:
        """Puts words on the stack, in memory that is shared by all who have as many for the same purpose."""
        slot = f"%host.{purpose}.{len(words)}"
        self._slots[slot] = f"  {slot} = alloca [{len(words)} x i64]"
        for index, word in enumerate(words):
            self.statement(f"store i64 {word}, ptr {self.value(f'getelementptr i64, ptr {slot}, i64 {index}')}")
        return slot

    def define(
        self, symbol: str, result: str, parameters: Sequence[object], attributes: str, linkage: str = "internal"
    ) -> str:
        """The function whose body this is."""
        header = f"define {linkage} {result} {symbol}({', '.join([CORE, *map(str, parameters)])}) {attributes} {{"
        start = 1 if self.lines[0].endswith(":") else 0
        return "\n".join([header, *self.lines[:start], *self._slots.values(), *self.lines[start:], "}"])


def string_constant(symbol: str, content: bytes) -> str:
    return f"{symbol} = private constant [{len(content)} x i8] c{quoted(content)}"
