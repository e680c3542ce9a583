"""Traces written by hand, for a chip with round numbers."""

from dataclasses import replace

import numpy as np

from simulator.instructions import INSTRUCTIONS, Pipe
from simulator.timing.chips import Chip
from simulator.timing.estimate import Estimate, Layout
from simulator.trace import EVENT, EventType, Traces, Traffic

S, V, M, MTE1, MTE2, MTE3, ALL, FIX = Pipe
CHIP = Chip(
    clock_mhz=1000,
    l2_bytes=1 << 30,
    hbm_gb_per_s=100,
    launch_cycles=0,
    dispatch_cycles=0,
    start_cycles=0,
    call_cycles=1,
    vector_latency=10,
    bank_conflicts=0,
    copy_latency=100,
    burst_cycles=4,
    ragged_burst_cycles=40,
    core_rate=64,
    l2_rate=1e6,
    hbm_efficiency=1,
    unaligned_efficiency=0.5,
    flag_latency=0,
    cross_flag_latency=50,
    scalar_ub_cycles=10,
)


def event(kind, pipe, name=None, **fields):
    made = np.zeros(1, EVENT)
    for field, value in (fields | {"type": kind, "pipe": pipe}).items():
        made[field] = value
    made["instruction"] = [each.name for each in INSTRUCTIONS].index(name) if name else 0
    return made


def _copy(kind, pipe, name, size, run=None, detail=2, **fields):
    sizes = {"read_bytes": size, "written_bytes": size, "active_bytes": run or size}
    return event(kind, pipe, name, count=size // (run or size), detail=detail, **sizes, **fields)


def load(size, **fields):
    return _copy(EventType.READ_GM, MTE2, "MOV.OUT.TO.UB.ALIGN.b32.V220", size, **fields)


def store(size, **fields):
    return _copy(EventType.WRITE_GM, MTE3, "MOV.UB.TO.OUT.ALIGN.b32.V220", size, **fields)


def vector(repeats, name="VADDS.f32", active=256, **fields):
    return event(EventType.ON_CHIP, V, name, count=repeats, active_bytes=repeats * active, **fields)


def product(fractals, name="MAD.f162f32"):
    return event(EventType.ON_CHIP, M, name, count=fractals)


def set_flag(source, target, number=0):
    return event(EventType.SET, source, detail=target, count=number)


def wait_flag(source, target, number=0):
    return event(EventType.WAIT, target, detail=source, count=number)


def hand_over(source, target):
    return [set_flag(source, target), wait_flag(source, target)]


def barrier(pipe):
    return event(EventType.BARRIER, pipe)


def tiles(count, buffers, size=6400, repeats=190):
    """Loads tiles and works on them. By default a load and its work take 200 cycles each."""
    events = [set_flag(V, MTE2, buffer) for buffer in range(buffers)]
    for tile in range(count):
        events += [wait_flag(V, MTE2, tile % buffers), load(size, site=1), *hand_over(MTE2, V)]
        events += [vector(repeats, site=2), set_flag(V, MTE2, tile % buffers)]
    return events + [wait_flag(V, MTE2, buffer) for buffer in range(buffers)]


def estimate(*distinct, programs=(0,), slots=4, mixed=False, lengths=None, **chip):
    """Every program touches bytes of its own."""
    traces = [np.concatenate([np.zeros(0, EVENT), *events]) for events in distinct]
    read, written = (
        sum(int(traces[trace]["read_bytes"][traces[trace]["type"] == kind].sum()) for trace in programs)
        for kind in (EventType.READ_GM, EventType.WRITE_GM)
    )
    traffic = [Traffic(0, False, read, 0, read, 0), Traffic(1, False, 0, written, 0, written)]
    lengths = np.array(lengths or [len(traces[trace]) for trace in programs], np.uint64)
    launch = Traces(traces, np.array(programs, np.uint32), lengths, traffic)
    return Estimate(launch, Layout(mixed, 2 if mixed else 1, slots), replace(CHIP, **chip))
