"""Calls the operator library's templates directly, without the vendor's compiler.

One object holds a whole library and a loop that follows a script of calls, so that all cases share one run of LLVM.
"""

import re
from functools import cache

import llvmlite.binding as llvm
import numpy as np

from compiler.device import host
from compiler.device.instrument.abi import CORE, HostCode
from compiler.device.instrument.library import Library
from compiler.executable import RUN, Executable, ObjectCode, Parameter, Site
from compiler.targets import TARGETS
from npubolt.models.execution import Tensor
from simulator.instructions import INSTRUCTIONS
from simulator.kernel import Kernel
from simulator.memory import GlobalMemory
from tests.support import DEFAULT, TOOLCHAINS
from worker.settings import WorkerSettings

TARGET = TARGETS["Ascend910B4"]
# A script may call instructions too: to fill and inspect the chip's memories, and in ways that no template does.
_INSTRUCTIONS = [each.name for each in INSTRUCTIONS]
_STEP_WORDS = 24
_CALL = re.compile(r"^  \S+ = load ptr, ptr @simulator\.([\w.]+)$", re.M)
_ATTRIBUTES = "noinline nounwind optnone"
# A step is a function's number and its operands. The script ends with a number that is negative.
_LOOP = """
define void @{run}({core}, ptr %words) {{
start:
  %script = load ptr, ptr %words
  %second = getelementptr i64, ptr %words, i64 1
  %marks = load ptr, ptr %second
  store ptr %marks, ptr @marks
  br label %next
next:
  %step = phi ptr [%script, %start], [%following, %call]
  %number = load i64, ptr %step
  %ends = icmp slt i64 %number, 0
  br i1 %ends, label %end, label %call
call:
  %slot = getelementptr ptr, ptr @steps, i64 %number
  %function = load ptr, ptr %slot
  call void %function({core}, ptr %step)
  %following = getelementptr i64, ptr %step, i64 {words}
  br label %next
end:
  ret void
}}
@marks = internal global ptr null
"""


@cache
def library(core, toolchain=DEFAULT.name):
    return Library(core, WorkerSettings().cache_dir, TOOLCHAINS[toolchain])


def vendor_text(core, toolchain=DEFAULT.name):
    """The library's main file, as the vendor ships it."""
    return str(llvm.parse_bitcode(TOOLCHAINS[toolchain].bitcode(core)[0].read_bytes()))


def declared_intrinsics(core, toolchain=DEFAULT.name):
    return set(re.findall(r"\ndeclare [^@\n]*@llvm\.hivm\.([\w.]+)\(", vendor_text(core, toolchain)))


def link_all(core, toolchain=DEFAULT.name):
    """All that any template needs, and the instructions that this calls."""
    operators = library(core, toolchain)
    return operators.link([operators.signature(name)[0] for name in operators.templates()], {})


def _step(core, number, name):
    code = HostCode()

    def word(index):
        return code.value(f"load i64, ptr {code.value(f'getelementptr i64, ptr %step, i64 {index + 1}')}")

    if name in _INSTRUCTIONS:
        code.intrinsic(name, *map(word, range(5)))
    else:
        symbol, types = library(core).signature(name)
        operands = [f"{kind} {code.from_word(word(index), kind)}" for index, kind in enumerate(types)]
        code.statement(f"call void {symbol}({', '.join([CORE, *operands])})")
    code.statement("ret void")
    return code.define(f"@step{number}", "void", ["ptr %step"], _ATTRIBUTES)


def _marked(text):
    """Makes each of the library's intrinsics leave a mark when it runs."""

    def mark(call):
        name = f"%mark{call.start()}"
        return (
            f"  {name}.all = load ptr, ptr @marks\n"
            f"  {name} = getelementptr i8, ptr {name}.all, i64 {_INSTRUCTIONS.index(call[1])}\n"
            f"  store i8 1, ptr {name}\n{call[0]}"
        )

    def in_library(function):
        return function[0] if function[1].startswith("step") else _CALL.sub(mark, function[0])

    return re.sub(r"^define [^@\n]*@([\w.]+)\((?s:.*?)^\}", in_library, text, flags=re.M)


class Harness:
    def __init__(self, core):
        self.core = core
        self._numbers = {name: number for number, name in enumerate([*library(core).templates(), *_INSTRUCTIONS])}
        self._marks = np.zeros(len(_INSTRUCTIONS), np.uint8)
        steps = [_step(core, number, name) for name, number in self._numbers.items()]
        entries = ", ".join(f"ptr @step{number}" for number in range(len(steps)))
        table = f"@steps = internal constant [{len(steps)} x ptr] [{entries}]"
        linked, imports = library(core).link([_LOOP.format(run=RUN, core=CORE, words=_STEP_WORDS), table, *steps], {})
        code = host.compile_object(host.complete(_marked(linked)))
        self._executable = Executable(
            kernel="script",
            target=TARGET,
            parameters=[Parameter(dtype="int64"), Parameter(dtype="int64"), Parameter(dtype="uint8", shape=[None])],
            vector_cores=int(core == "vector"),
            objects={core: ObjectCode(code=code, intrinsics=imports)},
            sites=[Site(operation="script", stack=[])],
        )
        self._kernels = {}

    def reached(self):
        """The intrinsics that templates have run so far."""
        return {name for name, mark in zip(_INSTRUCTIONS, self._marks, strict=True) if mark}

    def run(self, steps, memory, variant=None):
        """Runs steps of a name and operand words, with the bytes of `memory` as GM."""
        script = np.full((len(steps) + 1, _STEP_WORDS), 2**64 - 1, np.uint64)
        for row, (name, *words) in zip(script, steps, strict=False):
            assert name in _INSTRUCTIONS or len(words) == len(library(self.core).signature(name)[1]), (
                f"operands of {name}"
            )
            row[: len(words) + 1] = [self._numbers[name], *(word % 2**64 for word in words)]
        if variant not in self._kernels:
            self._kernels[variant] = Kernel(self._executable, variant)
        arguments = [script.ctypes.data, self._marks.ctypes.data, _buffer(memory)]
        return self._kernels[variant].launch((1, 1, 1), arguments)


def _buffer(memory):
    return Tensor("memory", memory.ctypes.data, memory.ctypes.data, memory.size, 1, memory.shape)


def pointer_to(memory):
    """The address by which a script reaches `memory`."""
    return GlobalMemory().add(_buffer(memory))


harness = cache(Harness)
