"""Says what fills a memory that overflows."""

from collections import defaultdict

from compiler.diagnostics import MEMORIES, kib
from compiler.memory.plan import live
from npubolt.memory import MemoryPlan, PlannedBuffer
from npubolt.models.result import Finding

_MOST_LINES = 5


def explain(finding: Finding, plan: MemoryPlan) -> None:
    """Adds to a `memory-overflow` finding the largest buffers that are live together, by source line."""
    spaces = [space for space in plan.spaces if f" of {MEMORIES[space.name]}," in finding.message]
    if not spaces:
        return
    places: dict[str, list[PlannedBuffer]] = defaultdict(list)
    for buffer in live(max(spaces, key=lambda space: space.needed)):
        places[f"{buffer.stack[0].file}:{buffer.stack[0].line}" if buffer.stack else "no line"].append(buffer)
    ranked = sorted(places.items(), key=lambda item: -_bytes(item[1]))
    rows = [f"{place}: {kib(_bytes(group))} ({_contents(group)})" for place, group in ranked[:_MOST_LINES]]
    if others := [buffer for _, group in ranked[_MOST_LINES:] for buffer in group]:
        rows.append(f"other lines: {kib(_bytes(others))}")
    finding.message += "\n  ".join(["\nThe largest buffers that are live together:", *rows])


def _bytes(group: list[PlannedBuffer]) -> int:
    return sum(buffer.size * buffer.copies for buffer in group)


def _contents(group: list[PlannedBuffer]) -> str:
    kinds: dict[str, int] = defaultdict(int)
    for buffer in group:
        tile = "x".join([*map(str, buffer.shape), buffer.element])
        kinds[f"{tile} scratch" if buffer.temporary else tile] += buffer.copies
    parts = [kind if count == 1 else f"{count} of {kind}" for kind, count in kinds.items()]
    parts[3:] = ["more"] if parts[3:] else []
    padding = sum(buffer.padding * buffer.copies for buffer in group)
    aligned = f"; {kib(padding)} is padding that aligns rows to 32 bytes" if padding * 10 > _bytes(group) else ""
    return ", ".join(parts) + aligned
