"""The queues of a program's pipes, and the dealing of programs to cores, as core/shared/schedule.cpp has them."""

import numpy as np
from numpy.typing import NDArray

from simulator import native
from simulator.timing.chips import Chip
from simulator.timing.costs import Events, Floats, Integers

SPAN = native.dtype("Span")


def _as(element: str, array: NDArray[np.generic]) -> native.Struct:
    return native.ffi.from_buffer(f"{element}[]", array)


def schedule(events: Events, costs: Floats, cores: int, has_cube: bool, chip: Chip) -> tuple[NDArray[np.void], Floats]:
    """The span of each event, and the duration of each trace."""
    spans, durations = np.empty(len(costs), SPAN), np.empty(len(events.sizes))
    given = _as("Event", events.raw), _as("EventCost", costs), _as("uint64_t", events.starts), len(durations)
    filled = _as("Span", spans), _as("double", durations)
    native.core(None).npubolt_schedule(*given, cores, has_cube, chip.start_cycles, *filled, chip.queue_depth)
    return spans, durations


def deal(durations: Floats, slots: int, interval: float) -> tuple[Integers, Floats]:
    """The slot and start of each program. A slot is as many cores as a program takes."""
    slot, start = np.empty(len(durations), np.int64), np.empty(len(durations))
    filled = _as("int64_t", slot), _as("double", start)
    native.core(None).npubolt_deal(_as("double", durations), len(durations), slots, interval, *filled)
    return slot, start
