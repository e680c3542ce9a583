"""What each pipe does when, for a sample of a launch's programs."""

from itertools import islice, zip_longest

import numpy as np

from npubolt.models.profile import Arrows, ProgramSpan, Timeline, Track
from simulator.instructions import Pipe
from simulator.timing.costs import Integers
from simulator.timing.estimate import Estimate
from simulator.timing.table import PROGRAM_START, CostTable

_SHOWN_SLOTS = 4
_PROGRAMS_A_SLOT = 8
_BANDS = 512
_ENOUGH_EVENTS = 20_000
"""Once the sample has as many, it takes no further program."""


def timeline(estimate: Estimate, table: CostTable, most_spans: int) -> Timeline:
    events, layout, run = estimate.events, estimate.layout, estimate.run
    programs = _sample(estimate)
    firsts, sizes = events.starts[estimate.trace_of[programs]], events.sizes[estimate.trace_of[programs]]
    room = most_spans - len(programs) * layout.cores
    is_cut = bool(sizes.sum() > room or (estimate.scale[programs] != 1).any())
    sizes = np.clip(room - (np.cumsum(sizes) - sizes), 0, sizes)
    event = np.concatenate([np.arange(first, first + size) for first, size in zip(firsts, sizes, strict=True)])
    offset, slot = np.repeat(run.start[programs], sizes), np.repeat(run.slot[programs], sizes)

    def cycles(times: np.ndarray) -> Integers:
        return np.array(np.rint(times), np.int64)

    lanes, spans = len(layout.lanes), run.spans[event]
    track, start, end = (
        slot * lanes + estimate.lane[event],
        cycles(spans["start"] + offset),
        cycles(spans["end"] + offset),
    )
    held = (spans["cause"] >= 0) & (end > start)
    cause = spans["cause"][held]
    from_track, from_cycle = slot[held] * lanes + estimate.lane[cause], cycles(run.spans["end"][cause] + offset[held])
    to_track, to_cycle = track[held], end[held]

    columns = [np.stack([track, start, end, table.row_of_event[event]])[:, end > start]]
    starts = {row.pipe: index for index, row in enumerate(table.instructions) if row.name == PROGRAM_START}
    for lane in layout.lane_of[:, Pipe.SCALAR]:
        began, row = run.start[programs], np.full(len(programs), starts[layout.lanes[lane][1]])
        ready = cycles(began + estimate.chip.start_cycles)
        columns.append(np.stack([run.slot[programs] * lanes + lane, cycles(began), ready, row]))
    shown = np.concatenate(columns, axis=1)
    track, start, end, row = shown[:, np.lexsort((shown[1], shown[0]))]

    numbers = np.flatnonzero(np.bincount(np.append(track, from_track)))
    tracks = []
    for number in numbers.tolist():
        core, pipe = layout.lanes[number % lanes]
        own = slice(*np.searchsorted(track, [number, number + 1]))
        tracks.append(
            Track(
                core=layout.name(number // lanes, core),
                pipe=pipe,
                starts=start[own].tolist(),
                lengths=(end[own] - start[own]).tolist(),
                instructions=row[own].tolist(),
            )
        )
    return Timeline(
        sample=_describe(estimate, len(programs), is_cut),
        cycles=round(run.cycles),
        programs=_bands(estimate, programs),
        tracks=tracks,
        arrows=Arrows(
            from_tracks=np.searchsorted(numbers, from_track).tolist(),
            from_cycles=from_cycle.tolist(),
            to_tracks=np.searchsorted(numbers, to_track).tolist(),
            to_cycles=to_cycle.tolist(),
        ),
    )


def _sample(estimate: Estimate) -> Integers:
    """The first programs of the first slots and of the one that ends last, a round at a time."""
    run = estimate.run
    last = int(run.slot[np.argmax(run.start + run.duration)])
    slots = islice(dict.fromkeys([0, last, *range(estimate.layout.slots)]), _SHOWN_SLOTS)
    rounds = zip_longest(*(np.flatnonzero(run.slot == slot)[:_PROGRAMS_A_SLOT].tolist() for slot in slots))
    programs = np.array([program for each in rounds for program in each if program is not None])
    sizes = estimate.events.sizes[estimate.trace_of[programs]]
    return programs[: np.count_nonzero(np.cumsum(sizes) - sizes < _ENOUGH_EVENTS)]


def _bands(estimate: Estimate, sampled: Integers) -> list[ProgramSpan]:
    run, layout = estimate.run, estimate.layout
    programs = sorted({*range(min(estimate.programs, _BANDS // layout.cores)), *sampled.tolist()})
    columns = run.slot, np.rint(run.start), np.rint(run.start + run.duration)
    return [
        ProgramSpan(core=layout.name(slot, core), program=program, start=start, length=end - start)
        for program, slot, start, end in zip(programs, *(column[programs].tolist() for column in columns), strict=True)
        for core in range(layout.cores)
    ]


def _describe(estimate: Estimate, shown: int, is_cut: bool) -> str:
    text = "Every program's instructions are shown"
    if shown < estimate.programs:
        text = (
            f"Instructions are shown for {shown} of the {estimate.programs:,} programs: the first to run on the first "
            "cores and on the core that ends last"
        )
    return text + (", as far as there was room." if is_cut else ".")
