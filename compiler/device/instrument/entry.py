"""The function through which the simulator enters a kernel."""

from itertools import count

from compiler.device.errors import Unsupported
from compiler.device.instrument.abi import CORE, UNOPTIMISED, HostCode
from compiler.device.instrument.kernel import KernelModule
from compiler.device.llvm.descriptors import laid_out
from compiler.device.llvm.module import Function
from compiler.ir.entry_point import EntryPoint
from compiler.ir.types import MemRef


def export(unit: KernelModule, name: str, entries: list[EntryPoint]) -> str:
    """Defines `name(core, words)`, which calls the entry that the tiling key selects.

    A scalar argument is one word. A buffer is its address, followed by its dynamic extents.
    """
    code = HostCode()
    words = (code.value(f"load i64, ptr {code.value(f'getelementptr i64, ptr %words, i64 {at}')}") for at in count())
    bare, whole, key = [], [], None
    for kind, usage in entries[0].arguments:
        bare.append(word := next(words))
        whole.append(word)
        if isinstance(kind, MemRef):
            whole += laid_out(code, kind, word, [next(words) for size in kind.shape if size is None]).parts()
        if usage == "tiling_key" and len(entries) > 1:
            key = code.intrinsic("LOAD.GM.b64", word)
    if key:
        cases = " ".join(f"i64 {entry.key}, label %key{entry.key}" for entry in entries)
        code.statement(f"switch i64 {key}, label %none [{cases}]")
        code.label("%none")
        code.intrinsic("TRAP")
        code.statement("unreachable")
    for entry in entries:
        if entry.results:
            raise Unsupported(f"{entry.symbol} returns values instead of writing them to buffers")
        if (function := unit.defined(entry.symbol)) is None:
            raise Unsupported(f"its LLVM IR lacks {entry.symbol}")
        if key:
            code.label(f"%key{entry.key}")
        given = zip(function.parameters, _passed(function, bare, whole), strict=False)
        arguments = [f"{parameter.type} {code.from_word(word, parameter.type)}" for parameter, word in given]
        code.statement(f"call void {unit.function(function)}({', '.join([CORE, *arguments])})")
        code.statement("ret void")
    return code.define(f"@{name}", "void", ["ptr %words"], UNOPTIMISED, linkage="external")


def _passed(function: Function, *conventions: list[str]) -> list[str]:
    """Buffers go as bare pointers or with all their fields. One that prints takes a last pointer, to CANN's buffer."""
    for words in conventions:
        if len(function.parameters) - len(words) in (0, 1):
            return [*words, "0"]
    raise Unsupported(f"{function.symbol[1:]} takes its arguments in a way that the simulator does not know")
