"""Puts together the memory plan of a compilation, whether it fitted or not."""

import json
from collections import Counter
from contextlib import suppress

from compiler import diagnostics
from compiler.capture.history import History
from compiler.capture.runner import Runner
from compiler.errors import CompileFailed
from compiler.ir.types import SPACES
from compiler.memory import buffers
from compiler.targets import capacities, is_register_based
from npubolt.memory import MemoryPlan, MemorySpace, PlannedBuffer, SpaceName
from npubolt.models.capabilities import Target

_PLANNER = "hivm-plan-memory"
_UNPLANNED = "kernel.unplanned.mlir"


def read(runner: Runner, target: Target) -> MemoryPlan | None:
    """None if compiling ended before memory was planned, or if the dumps that tell were not kept."""
    history = runner.history
    spaces: dict[tuple[str, SpaceName], MemorySpace] = {}
    for index in _plans(history):
        for function, found in buffers.by_function(history.dumps[index]):
            for name, planned in found.items():
                if (function, name) not in spaces and any(buffer.offsets for buffer in planned):
                    spaces[function, name] = _space(name, function, index, planned, target)
    last = history.passes[-1]
    if last.failed and last.name == _PLANNER:
        spaces = {(space.function, space.name): space for space in _unplanned(runner, target)} | spaces
    is_empty = last.stage in ("final", "llvm") and not history.dropped
    return MemoryPlan(spaces=list(spaces.values())) if spaces or is_empty else None


def totals(plan: MemoryPlan) -> dict[str, int]:
    """Functions run on different cores or at different times, so the neediest counts."""
    return {space.name: space.needed for space in sorted(plan.spaces, key=lambda space: space.needed)}


def live(space: MemorySpace) -> list[PlannedBuffer]:
    """The buffers at its peak, largest first. Of those that share their bytes, one stands for all."""
    alive = [buffer for buffer in space.buffers if buffer.first <= space.peak <= _end(buffer)]
    distinct: dict[object, PlannedBuffer] = {}
    for buffer in sorted(alive, key=lambda buffer: -buffer.size * buffer.copies):
        distinct.setdefault(_storage(buffer), buffer)
    return list(distinct.values())


def _plans(history: History) -> list[int]:
    """The dumps that show a function just after it was planned. The planner runs for one function at a time."""
    if history.passes[0].stage == "final":
        return [0]
    planned = (each for each in history.passes if each.name == _PLANNER and each.attempt == history.attempt)
    return [each.index for each in planned if each.changed and not each.failed]


def _unplanned(runner: Runner, target: Target) -> list[MemorySpace]:
    """What can be known of the module on which the planner failed."""
    index = max(runner.history.dumps)
    offsets = _attempted_offsets(runner, target)
    spaces = []
    for function, found in buffers.by_function(runner.history.dumps[index]):
        for name, planned in found.items():
            _place(planned, offsets.get((function, name)))
            spaces.append(_space(name, function, index, planned, target))
    for name, needed in diagnostics.overflows(runner.log).items():
        if candidates := [space for space in spaces if space.name == name]:
            unplaced = max(candidates, key=lambda space: space.needed)
            unplaced.needed = max(unplaced.needed, needed)
    return spaces


def _space(name: SpaceName, function: str, dump: int, planned: list[PlannedBuffer], target: Target) -> MemorySpace:
    peak, most = _peak(planned)
    ends = [offset + buffer.size for buffer in planned for offset in buffer.offsets]
    return MemorySpace(
        name=name,
        function=function,
        capacity=capacities(target)[name],
        needed=max(ends, default=most),
        dump=dump,
        peak=peak,
        buffers=planned,
    )


def _storage(buffer: PlannedBuffer) -> object:
    return min(buffer.offsets) if buffer.offsets else id(buffer)


def _end(buffer: PlannedBuffer) -> int:
    """Without a place, a buffer is taken to give its bytes to the result of the last operation that reads it."""
    return buffer.last if buffer.offsets else max(buffer.first, buffer.last - 1)


def _peak(planned: list[PlannedBuffer]) -> tuple[int, int]:
    """The line on which the most bytes are live, and how many."""
    events = [(each.first, False, each) for each in planned] + [(_end(each), True, each) for each in planned]
    sizes: dict[object, Counter[int]] = {}
    total = most = peak = 0
    for line, ends, buffer in sorted(events, key=lambda event: event[:2]):
        sharers = sizes.setdefault(_storage(buffer), Counter())
        total -= max(+sharers, default=0)
        sharers[buffer.size * buffer.copies] += -1 if ends else 1
        total += max(+sharers, default=0)
        if total > most:
            peak, most = line, total
    return peak, most


def _attempted_offsets(runner: Runner, target: Target) -> dict[tuple[str, SpaceName], dict[str, list[int]]]:
    """Where the planner would have put each buffer, had there been room. Only that of A2 and A3 can tell.

    It is asked apart from the compilation, since its report takes time quadratic in the number of buffers.
    """
    if is_register_based(target):
        return {}
    runner.write(_UNPLANNED, runner.history.module)
    arguments = [_UNPLANNED, f"--{_PLANNER}=enable-memory-display=true", "--mlir-disable-threading", "-o", _UNPLANNED]
    log = runner.log
    with suppress(CompileFailed):
        runner.run("bishengir-opt", arguments)
    runner.log = log
    offsets = {}
    for path in runner.folder.glob("memory_info*.json"):
        with suppress(ValueError):  # cut short by the time limit
            report = json.loads(path.read_bytes())
            for record in report["Record"]:
                placed = {each["buffer"].partition(" ")[0]: each["offset"] for each in record["memory_info_array"]}
                offsets[report["Header"]["KernelName"], SPACES[record["scope"]]] = placed
    return offsets


def _place(planned: list[PlannedBuffer], offsets: dict[str, list[int]] | None) -> None:
    if offsets:
        for buffer in planned:
            # The report leaves out the buffers that share the bytes of its first.
            buffer.offsets = offsets.get(buffer.name) or next(iter(offsets.values()))
            buffer.copies = len(buffer.offsets) or buffer.copies
