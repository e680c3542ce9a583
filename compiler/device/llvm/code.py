"""Writes instructions."""

FLOAT_BITS = {"half": 16, "bfloat": 16, "float": 32, "double": 64}


def bits(llvm_type: str) -> int:
    return 64 if llvm_type.startswith("ptr") else FLOAT_BITS.get(llvm_type) or int(llvm_type[1:])


def storage_bits(llvm_type: str) -> int:
    return max(8, bits(llvm_type))


def fits_word(llvm_type: str) -> bool:
    return llvm_type.startswith("ptr") or llvm_type in (*FLOAT_BITS, "i1", "i8", "i16", "i32", "i64")


class Code:
    """Instructions in the making."""

    def __init__(self, prefix: str = "%v") -> None:
        self.lines: list[str] = []
        self._prefix = prefix
        self._values = 0

    def name(self) -> str:
        self._values += 1
        return f"{self._prefix}{self._values}"

    def statement(self, text: str) -> None:
        self.lines.append(f"  {text}")

    def label(self, name: str) -> None:
        self.lines.append(f"{name[1:]}:")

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
