"""How compiled code calls the simulator, as LLVM text.

Every function takes the running core as its first argument. An intrinsic is a symbol that the simulator resolves to an
object whose first word is the function to call; operands and results travel as 64-bit words.
"""

from collections.abc import Sequence

from compiler.executable import IMPORT_PREFIX

CORE = "ptr %core"
FLOAT_BITS = {"half": 16, "bfloat": 16, "float": 32, "double": 64}
LIKELY = '!prof !{!"branch_weights", i32 2000, i32 1}'
"""Marks a branch that nearly always goes to its first label."""
_OPERANDS = 5


def bits(llvm_type: str) -> int:
    return 64 if llvm_type.startswith("ptr") else FLOAT_BITS.get(llvm_type) or int(llvm_type[1:])


def storage_bits(llvm_type: str) -> int:
    return max(8, bits(llvm_type))


class Code:
    """Instructions in the making."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self._values = 0

    def name(self) -> str:
        self._values += 1
        return f"%v{self._values}"

    def statement(self, text: str) -> None:
        self.lines.append(f"  {text}")

    def value(self, expression: str) -> str:
        name = self.name()
        self.statement(f"{name} = {expression}")
        return name

    def resize(self, value: str, source: str, target: str, *, signed: bool = False) -> str:
        """Changes an integer's width."""
        if source == target:
            return value
        operation = "trunc" if bits(target) < bits(source) else "sext" if signed else "zext"
        return self.value(f"{operation} {source} {value} to {target}")

    def to_word(self, value: str, llvm_type: str) -> str:
        if llvm_type.startswith("ptr"):
            return self.value(f"ptrtoint {llvm_type} {value} to i64")
        integer = f"i{bits(llvm_type)}"
        if llvm_type != integer:
            value = self.value(f"bitcast {llvm_type} {value} to {integer}")
        return self.resize(value, integer, "i64")

    def from_word(self, word: str, llvm_type: str) -> str:
        if llvm_type.startswith("ptr"):
            return self.value(f"inttoptr i64 {word} to {llvm_type}")
        integer = f"i{bits(llvm_type)}"
        value = self.resize(word, "i64", integer)
        return value if llvm_type == integer else self.value(f"bitcast {integer} {value} to {llvm_type}")

    def intrinsic(self, name: str, *words: str | int) -> str:
        symbol = f"ptr @{IMPORT_PREFIX}{name}"
        operands = [f"i64 {word}" for word in words] + ["i64 undef"] * (_OPERANDS - len(words))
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

    def define(
        self, name: str, result: str, parameters: Sequence[str], attributes: str, linkage: str = "internal"
    ) -> str:
        """The function whose body this is."""
        header = f"define {linkage} {result} @{name}({', '.join([CORE, *parameters])}) {attributes} {{"
        return "\n".join([header, *self.lines, "}"])
