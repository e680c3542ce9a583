"""The queues of a program's pipes, and the dealing of programs to cores, as core/schedule.cpp has them."""

from ctypes import c_double, c_uint32, c_uint64, c_void_p

import numpy as np
from numpy.typing import NDArray

from simulator import native
from simulator.timing.chips import Chip
from simulator.timing.costs import Events, Floats, Integers

SPAN = np.dtype([("start", np.float64), ("end", np.float64), ("cause", np.int64)])

_schedule, _deal = native.core(None).npubolt_schedule, native.core(None).npubolt_deal
_schedule.argtypes = [
    c_void_p,
    c_void_p,
    c_void_p,
    c_uint64,
    c_uint32,
    c_uint32,
    c_double,
    c_void_p,
    c_void_p,
    c_uint32,
]
_deal.argtypes = [c_void_p, c_uint64, c_uint32, c_double, c_void_p, c_void_p]
_schedule.restype = _deal.restype = None


def schedule(events: Events, costs: Floats, cores: int, has_cube: bool, chip: Chip) -> tuple[NDArray[np.void], Floats]:
    """The span of each event, and the duration of each trace."""
    spans, durations = np.empty(len(costs), SPAN), np.empty(len(events.sizes))
    given = (events.raw.ctypes.data, costs.ctypes.data, events.starts.ctypes.data, len(durations))
    _schedule(*given, cores, has_cube, chip.start_cycles, spans.ctypes.data, durations.ctypes.data, chip.queue_depth)
    return spans, durations


def deal(durations: Floats, slots: int, interval: float) -> tuple[Integers, Floats]:
    """The slot and start of each program. A slot is as many cores as a program takes."""
    slot, start = np.empty(len(durations), np.int64), np.empty(len(durations))
    _deal(durations.ctypes.data, len(durations), slots, interval, slot.ctypes.data, start.ctypes.data)
    return slot, start
