"""A slow second opinion on ordering, to show that a mutant which the sanitizer passes is harmless.

It keeps, for each instruction, the whole set of those that have finished before it, and the set of bytes that it
touches, and compares all pairs. It shares the instructions' pipes and footprints with the sanitizer, and nothing else.
"""

from collections import defaultdict
from typing import NamedTuple

from simulator.instructions import INSTRUCTIONS, Pipe
from simulator.native import Struct

_GM, _READ, _ATOMIC, _CUBE_AND_VECTORS = 1, 0, 2, 2


class _Access(NamedTuple):
    instruction: int
    use: int
    bytes: int


def _bytes(touched: Struct) -> int:
    run = (1 << touched.bytes) - 1
    found = 0
    for outer in range(touched.outer_count):
        for inner in range(touched.inner_count):
            found |= run << touched.address + outer * touched.outer_stride + inner * touched.inner_stride
    return found


class Oracle:
    """Sets are the bits of integers."""

    def __init__(self) -> None:
        self.unordered_pairs = 0
        self._instructions = 0
        self._issued: defaultdict[tuple[int, int], int] = defaultdict(int)
        self._finished: defaultdict[tuple[int, int], int] = defaultdict(int)
        self._in_flight: defaultdict[tuple[int, ...], list[int]] = defaultdict(list)
        self._accesses: defaultdict[tuple[int, ...], list[_Access]] = defaultdict(list)

    def show(self, step: Struct) -> None:
        name, core, (first, second, third, *_) = INSTRUCTIONS[step.instruction].name, step.core, step.operands
        if name.startswith("SET.FLAG"):
            self._in_flight[core, first, second, third].append(self._drained(core, first))
        elif name in ("WAIT.FLAG.IMM", "WAIT.FLAG.REG"):
            self._finished[core, second] |= self._in_flight[core, first, second, third].pop(0)
        elif name == "BARRIER":
            for pipe in Pipe if first == Pipe.ALL else [first]:
                self._finished[core, Pipe.SCALAR if first == Pipe.ALL else pipe] |= self._drained(core, pipe)
        elif name == "SET.CROSS.CORE":
            assert second >> 4 & 3 == _CUBE_AND_VECTORS
            for receiver in (0,) if core else (1, 2):
                self._in_flight[core, receiver, second >> 8].append(self._drained(core, first))
        elif name == "WAIT.FLAG.DEV.REG":
            for sender in (0,) if core else (1, 2):
                self._finished[core, Pipe.SCALAR] |= self._in_flight[sender, core, first].pop(0)
        elif step.touched_count:
            self._execute(core, INSTRUCTIONS[step.instruction].pipe, list(step.touched[0 : step.touched_count]))

    def _drained(self, core: int, pipe: int) -> int:
        return self._issued[core, pipe] | self._finished[core, pipe] | self._finished[core, Pipe.SCALAR]

    def _execute(self, core: int, pipe: Pipe, touches: list[Struct]) -> None:
        own, self._instructions = self._instructions, self._instructions + 1
        self._issued[core, pipe] |= 1 << own
        before = self._finished[core, pipe] | self._finished[core, Pipe.SCALAR] | 1 << own
        if pipe in (Pipe.SCALAR, Pipe.CUBE):
            before |= self._issued[core, pipe]
        for touched in touches:
            memory = self._accesses[(touched.region,) if touched.space == _GM else (core, touched.space)]
            access = _Access(own, touched.use, _bytes(touched))
            self.unordered_pairs += sum(
                not before >> other.instruction & 1
                and not other.use == access.use in (_READ, _ATOMIC)
                and not (other.use == _READ and self._issued[core, pipe] >> other.instruction & 1)
                and bool(other.bytes & access.bytes)
                for other in memory
            )
            if pipe != Pipe.SCALAR or access.use != _READ:
                memory.append(access)
