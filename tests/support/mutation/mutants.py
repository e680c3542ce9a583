"""Breaks a kernel in one place at a time, and sees whether the sanitizer notices."""

import re
from collections.abc import Collection, Iterator
from typing import Any, Literal, NamedTuple

import numpy as np

from compiler.request import CompileResult
from npubolt.models.execution import Outcome, Tensor
from simulator.kernel import Kernel, Observer
from simulator.trace import Traces
from tests.support.compiling import compile_ir, ttir
from tests.support.mutation.oracle import Oracle

Fate = Literal["reported", "harmless", "missed"]
GRID = (2, 1, 1)
_DTYPES = {"fp16": np.float16, "fp32": np.float32, "i8": np.int8, "i32": np.int32, "i64": np.int64}
_REMOVALS = {
    "remove a wait": re.compile(r"^ *hivm\.hir\.(?:wait_flag|sync_block_wait).*\n", re.M),
    "remove a barrier": re.compile(r"^ *hivm\.hir\.pipe_barrier.*\n", re.M),
}
_SHIFTS = ("shift a buffer by an element", "shift a buffer by a block")
KINDS = (*_REMOVALS, "remove a mask", *_SHIFTS, "shorten a tensor")
_MASKS = re.compile(r"(tt\.load %[\w#]+|tt\.store %[\w#]+, %[\w#]+)(?:, %[\w#]+)+")
_BUFFERS = re.compile(r"^( *%\S+ = hivm\.hir\.pointer_cast\()(%\w+)(\)[^\n]*?x(?:i|b?f)(\d+),)", re.M)


class Mutant(NamedTuple):
    kind: str
    where: str
    fate: Fate


class Subject:
    def __init__(self, function: Any, tensors: list[tuple[str, int]]) -> None:
        self._tensors = tensors
        self._ttir = ttir(function, [f"*{dtype}" for dtype, _ in tensors])
        compiled = _compile(self._ttir)
        self._final = compiled.artifacts["kernel.hivm.mlir"].decode()
        assert compiled.executable, compiled.findings
        self._kernel = Kernel(compiled.executable)
        outcome, self._results = self._run(self._kernel)
        self.false_alarms = outcome.findings
        self._unordered = self._unordered_pairs(self._kernel)

    def mutants(self, kinds: Collection[str] = KINDS) -> Iterator[Mutant]:
        yield from (self._judge(*edit) for edit in self._edits() if edit[0] in kinds)
        for position in range(len(self._tensors) if "shorten a tensor" in kinds else 0):
            outcome, _ = self._run(self._kernel, shortened=position)
            yield Mutant("shorten a tensor", f"argument {position}", "reported" if outcome.findings else "missed")

    def _edits(self) -> Iterator[tuple[str, re.Match[str], str]]:
        for kind, pattern in _REMOVALS.items():
            yield from ((kind, match, "") for match in pattern.finditer(self._final))
        yield from (("remove a mask", match, match[1]) for match in _MASKS.finditer(self._ttir))
        for match in _BUFFERS.finditer(self._final):
            for kind, shift in zip(_SHIFTS, (max(1, int(match[4]) // 8), 32), strict=True):
                moved = f"%shift = arith.constant {shift} : i64\n%shifted = arith.addi {match[2]}, %shift : i64\n"
                yield kind, match, f"{moved}{match[1]}%shifted{match[3]}"

    def _judge(self, kind: str, match: re.Match[str], replacement: str) -> Mutant:
        text = match.string
        where = f"line {text.count(chr(10), 0, match.start()) + 1}: {match[0].strip()[:90]}"
        compiled = _compile(text[: match.start()] + replacement + text[match.end() :])
        assert compiled.executable, (where, compiled.findings, compiled.unrunnable)
        kernel = Kernel(compiled.executable)
        outcome, results = self._run(kernel)
        if outcome.findings:
            return Mutant(kind, where, "reported")
        is_harmless = (
            kind != "remove a mask" and results == self._results and self._unordered_pairs(kernel) <= self._unordered
        )
        return Mutant(kind, where, "harmless" if is_harmless else "missed")

    def _run(
        self, kernel: Kernel, shortened: int = -1, observer: Observer | None = None
    ) -> tuple[Outcome[Traces], list[bytes]]:
        random = np.random.default_rng(0)
        # A permutation makes a gather reach every element.
        arrays = [
            (random.permutation(length) if dtype[0] == "i" else random.uniform(0.5, 1.5, length)).astype(_DTYPES[dtype])
            for dtype, length in self._tensors
        ]
        buffers = [
            Tensor(
                f"arg{n}",
                each.ctypes.data,
                each.ctypes.data,
                each[: -1 if n == shortened else None].nbytes,
                each.itemsize,
            )
            for n, each in enumerate(arrays)
        ]
        return kernel.launch(GRID, buffers, checks=True, observer=observer), [each.tobytes() for each in arrays]

    def _unordered_pairs(self, kernel: Kernel) -> int:
        oracles = [Oracle() for _ in range(GRID[0])]
        for program, oracle in enumerate(oracles):
            self._run(kernel, observer=Observer(program, oracle.show))
        return sum(oracle.unordered_pairs for oracle in oracles)


def _compile(text: str) -> CompileResult:
    return compile_ir(text, file=None if "tt.func" in text else "kernel.mlir")
