"""Reads a recording, and groups its instructions. The job's sandbox wrote it, so it may be anything."""

import re
import struct
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from npubolt.errors import BadInput, NpuboltError
from npubolt.formats import recording as encoding
from npubolt.formats import recording_1
from npubolt.formats.recorded_memory import memory_of
from npubolt.formats.recording import (
    ABSENT,
    INSTRUCTION,
    LENGTH,
    MAGIC,
    TOUCH,
    Descriptor,
    Header,
    Instruction,
    Site,
    Space,
    Touch,
    Use,
)
from npubolt.models.result import Finding

Path = tuple[tuple[str, int], ...]
"""Files and lines, from the kernel's own to the innermost inlined one."""
_HEADERS: dict[bytes, type[Header]] = {MAGIC: Header, recording_1.MAGIC: recording_1.Header1}
_BOOKKEEPING = re.compile(r"hivm\.hir\.(set_|wait_flag|pipe_barrier|sync_block|dcci)")


class Damaged(NpuboltError):
    def __init__(self) -> None:
        super().__init__(f"The artifact {encoding.RECORDING_ARTIFACT} is no recording: the job wrote over it.")


class Cursor(NamedTuple):
    """Positions count the instructions of all cores, in the order in which the simulator ran them."""

    time: int
    """The position of the last instruction that has run."""
    own: int
    """That of the last one on the core in view."""


@dataclass(eq=False, slots=True)
class Operation:
    """One execution of an operation of final HIVM."""

    site: Site
    call: int
    first: int
    last: int
    last_write: int = ABSENT
    """The position of its last instruction that writes to memory."""


@dataclass(eq=False, slots=True)
class Visit:
    """Operations of one source line that follow each other."""

    path: Path
    first: int
    last: Operation


@dataclass
class Thread:
    """What one core did."""

    positions: list[int] = field(default_factory=list)
    operations: list[Operation] = field(default_factory=list)
    visits: list[Visit] = field(default_factory=list)

    def operation_index(self, position: int) -> int:
        return bisect_right(self.operations, position, key=lambda each: each.first) - 1

    def visit_index(self, position: int) -> int:
        return bisect_right(self.visits, position, key=lambda each: each.first) - 1


class Recording:
    def __init__(self, content: bytes) -> None:
        try:
            self._parse(content)
        except (ValueError, struct.error):
            raise Damaged from None
        if not self.instructions:
            raise BadInput(f"Program {self.header.program} did not run: a fault ended the launch before its turn.")
        self.reaches_end = self.header.skipped + len(self.instructions) == self.header.total
        self.threads = [Thread() for _ in self.header.cores]
        self._group()
        self._endings = self._find_endings()
        self._stores: defaultdict[tuple[int, int], list[int]] = defaultdict(list)
        for index, touch in enumerate(self.touches):
            if touch.data != ABSENT:
                self._stores[memory_of(touch.space, touch.core)].append(index)

    def descriptor(self, position: int) -> Descriptor:
        return self.header.descriptors[self.instructions[position].descriptor]

    def thread(self, position: int) -> Thread:
        return self.threads[self.instructions[position].core]

    def operation(self, position: int) -> Operation:
        thread = self.thread(position)
        return thread.operations[thread.operation_index(position)]

    def lines_ended_by(self, operation: Operation) -> Iterator[tuple[str, int]]:
        """Those whose value it leaves. A product is complete in L0C, before a fixpipe takes it away."""
        thread, name = self.thread(operation.first), operation.site.operation
        if (index := thread.visit_index(operation.first)) < 0:
            return
        visit = thread.visits[index]
        following = thread.visits[index + 1].path if index + 1 < len(thread.visits) else ()
        for depth, frame in enumerate(visit.path, 1):
            ending = self._endings.get(visit.path[:depth], "")
            is_last = operation is visit.last and name == ending and following[:depth] != visit.path[:depth]
            if is_last or (name.startswith("mma_tile") and ending.startswith("fixpipe")):
                yield frame

    def touches_of(self, position: int) -> list[Touch]:
        return self.touches[self._touches_end(position - 1) : self._touches_end(position)]

    def stores(self, space: int, core: int, after: int | None, until: int) -> list[Touch]:
        """What tells the contents of a memory: from the start, or after one position, up to and with another."""
        indices = self._stores.get(memory_of(space, core), [])
        first = 0 if after is None else bisect_right(indices, self._touches_end(after) - 1)
        # Loops write the same bytes again and again, and only the last time counts.
        last = bisect_right(indices, self._touches_end(until) - 1)
        latest = {self.touches[index].footprint: index for index in indices[first:last]}
        return [self.touches[index] for index in sorted(latest.values())]

    def call_words(self, operation: Operation) -> tuple[int, ...]:
        count = sum(operand.words for operand in operation.site.operands)
        try:
            return struct.unpack_from(f"<{count}q", self.data, operation.call) if count else ()
        except struct.error:
            raise Damaged from None

    def registers(self, position: int) -> encoding.Registers:
        start = self.instructions[position].registers
        try:
            size = min(LENGTH.unpack_from(self.data, start)[0], 20_000)
            return encoding.Registers.model_validate_json(self.data[start + LENGTH.size : start + LENGTH.size + size])
        except (ValueError, struct.error):
            raise Damaged from None

    def position_of(self, core: int, step: int) -> int | None:
        """None if the recording lacks that instruction."""
        positions = self.threads[core].positions if 0 <= core < len(self.threads) else []
        if not positions:
            return None
        index = step - self.instructions[positions[0]].step
        # A wait that never ends is not recorded, so what comes before it stands in.
        index -= index == len(positions) and self.reaches_end
        return positions[index] if 0 <= index < len(positions) else None

    def position_of_finding(self, finding: Finding) -> int | None:
        return self.position_of(finding.core or 0, finding.step or 0)

    def _touches_end(self, position: int) -> int:
        return self.instructions[position].touches_end if position >= 0 else self.header.initial_touches

    def _parse(self, content: bytes) -> None:
        (size,) = LENGTH.unpack_from(content, len(MAGIC))
        _require((magic := content[: len(MAGIC)]) in _HEADERS and size <= encoding.MOST_HEADER_BYTES)
        start = len(MAGIC) + LENGTH.size
        header = self.header = _HEADERS[magic].model_validate_json(content[start : start + size])
        middle = start + size + header.instructions * INSTRUCTION.size
        end = middle + header.touches * TOUCH.size
        _require(end <= len(content) <= end + encoding.MOST_DATA_BYTES)
        self.instructions = list(map(Instruction._make, INSTRUCTION.iter_unpack(content[start + size : middle])))
        self.touches = list(map(Touch._make, TOUCH.iter_unpack(content[middle:end])))
        self.data = content[end:]
        _require(all(len(tensor.shape) == len(tensor.strides) for tensor in header.tensors))
        touches_end = header.initial_touches
        for each in self.instructions:
            _require(each.core < len(header.cores) and each.site < len(header.sites))
            _require(each.descriptor < len(header.descriptors))
            _require(touches_end <= each.touches_end <= header.touches)
            touches_end = each.touches_end
        # These sums bound the work of any question.
        runs = stored = 0
        for touch in self.touches:
            size = touch.runs * touch.size
            runs, stored = runs + touch.runs, stored + size * (touch.data != ABSENT)
            _require(size > 0 and touch.space < len(Space) and touch.use < len(Use))
            _require(all(at == ABSENT or 0 <= at <= len(self.data) - size for at in (touch.data, touch.undefined)))
        _require(runs <= encoding.MOST_RUNS and stored <= len(self.data))

    def _group(self) -> None:
        paths = [_statement_path(site) for site in self.header.sites]
        for position, instruction in enumerate(self.instructions):
            thread, site = self.threads[instruction.core], self.header.sites[instruction.site]
            thread.positions.append(position)
            operation = thread.operations[-1] if thread.operations else None
            if not operation or operation.site is not site or operation.call != instruction.call:
                thread.operations.append(operation := Operation(site, instruction.call, position, position))
                path = paths[instruction.site]
                if thread.visits and thread.visits[-1].path == path:
                    thread.visits[-1].last = operation
                elif path:
                    thread.visits.append(Visit(path, position, operation))
            operation.last = position
            if any(touch.use != Use.READ for touch in self.touches_of(position)):
                operation.last_write = position

    def _find_endings(self) -> dict[Path, str]:
        """The operation with which each line ends. Its first ones may run much earlier, or on another core."""
        endings: dict[Path, tuple[int, str]] = {}
        for thread in self.threads:
            whole = list(thread.visits)
            # A recording that is cut short may end in the middle of a line.
            while whole and not self.reaches_end and whole[-1].path[0] == thread.visits[-1].path[0]:
                whole.pop()
            firsts = {(visit.path, visit.last.site.operation): visit.last.first for visit in reversed(whole)}
            own: dict[Path, tuple[int, str]] = {}
            for visit in sorted({each.path: each for each in whole}.values(), key=lambda each: each.first):
                name = visit.last.site.operation
                own |= {visit.path[:depth]: (firsts[visit.path, name], name) for depth in range(1, len(visit.path) + 1)}
            endings |= {line: max(ending, endings.get(line, ending)) for line, ending in own.items()}
        return {line: name for line, (_, name) in endings.items()}


def _statement_path(site: Site) -> Path:
    """Empty for the flags that the compiler adds to Triton: it moves them far from their lines."""
    is_added = _BOOKKEEPING.match(site.operation) and any(frame.file.lower().endswith(".py") for frame in site.stack)
    return () if is_added else tuple((frame.file, frame.line) for frame in reversed(site.stack))


def _require(condition: bool) -> None:
    if not condition:
        raise ValueError
