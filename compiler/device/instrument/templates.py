"""Calls one of the operator library's templates.

The vendor's IR calls a wrapper that only makes descriptors. Those wrappers are most of its text, so we go past them.
"""

from collections.abc import Sequence
from typing import NamedTuple

from compiler.device.errors import Unsupported
from compiler.device.instrument.abi import CORE, HostCode
from compiler.device.instrument.library import Library
from compiler.device.llvm.code import FLOAT_BITS, bits
from compiler.device.llvm.instructions import Typed
from compiler.executable import Operand

_CALL_OPERANDS = 3


class Given(NamedTuple):
    operand: Operand
    parts: list[Typed]
    """One for a scalar; the base, offset, sizes and strides of a buffer."""


def grouped(name: str, operands: Sequence[Operand], arguments: list[Typed]) -> list[Given]:
    """LLVM IR passes a buffer's fields one by one, with the base twice: as allocated, and as aligned."""
    given, end = [], 0
    for operand in operands:
        first, end = (end + 1, end + 3 + 2 * operand.rank) if operand.space else (end, end + 1)
        given.append(Given(operand, arguments[first:end]))
    if end > len(arguments):
        raise Unsupported(f"it calls {name} with other operands than final HIVM declares")
    return given


def call(code: HostCode, library: Library, name: str, given: list[Given]) -> None:
    if (signature := library.signature(name)) is None:
        raise Unsupported(f"it calls {name}, which the vendor's operator library does not have for this core")
    symbol, types = signature
    words = [[code.to_word(value, kind) for kind, value in each.parts] for each in given]
    # The compiler and its own library disagree on some trailing operands: surplus ones are dropped, missing ones zero.
    values = [_argument(code, *each) for each in zip(given, words, types, range(len(types)), strict=False)]
    values += ["zeroinitializer"] * (len(types) - len(values))
    shown = code.spill("operands", [word for each in words for word in each])  # for recordings
    code.statement(f"store ptr {shown}, ptr {code.frame(_CALL_OPERANDS)}")
    arguments = (f"{kind} {value}" for kind, value in zip(types, values, strict=True))
    code.statement(f"call void {symbol}({', '.join([CORE, *arguments])})")


def _argument(code: HostCode, given: Given, words: list[str], wanted: str, position: int) -> str:
    if given.operand.space:
        if wanted != "ptr":
            raise Unsupported(f"it passes a buffer where the vendor's operator library takes {wanted}")
        return code.spill(f"descriptor.{position}", [words[0], *words])
    ((kind, value),), element = given.parts, given.operand.element
    if kind.startswith("i") and wanted.startswith("i"):
        return code.resize(value, kind, wanted, signed=kind != "i1" and not element.startswith("u"))
    is_resized_float = FLOAT_BITS.keys() & {kind, wanted} and bits(kind) != bits(wanted)
    if is_resized_float or (wanted == "ptr" and not kind.startswith("ptr")):
        raise Unsupported(f"it passes {element} where the vendor's operator library takes {wanted}")
    return value if kind == wanted else code.from_word(words[0], wanted)
