"""Sums an estimate up as a profile."""

from typing import Literal

import numpy as np

from compiler.executable import Executable
from npubolt.models.execution import Grid
from npubolt.models.profile import CoreUse, PathName, Profile, Roofline
from simulator.instructions import Pipe
from simulator.timing.bottleneck import BOUND, bottleneck
from simulator.timing.chips import VECTOR_BYTES
from simulator.timing.costs import COSTS, NO_PATH, PATHS, Events, Floats, Integers
from simulator.timing.estimate import Estimate
from simulator.timing.table import CostTable
from simulator.trace import EventType

_FLOAT32_LANES = VECTOR_BYTES // 4
_SCALAR_PATHS: dict[EventType, PathName] = {
    EventType.LOAD_UB: "UB>scalar",
    EventType.STORE_UB: "scalar>UB",
    EventType.LOAD_GM: "GM>scalar",
    EventType.STORE_GM: "scalar>GM",
}


def summarise(estimate: Estimate, table: CostTable, executable: Executable, grid: Grid) -> Profile:
    events = estimate.events
    cores = _cores(estimate)
    lanes = (events.count * estimate.weight)[events.is_vector].sum() * VECTOR_BYTES
    active = (events.raw["active_bytes"] * estimate.weight)[events.is_vector].sum()
    return Profile(
        kernel=executable.kernel,
        target=executable.target.name,
        grid=grid,
        programs=estimate.programs,
        estimated_us=estimate.microseconds,
        clock_mhz=estimate.chip.clock_mhz,
        bottleneck=bottleneck(estimate),
        pipes=estimate.pipes,
        bytes={path: size for path in PATHS if (size := sum(core.bytes.get(path, 0) for core in cores))},
        l2_hit_rate=round(1 - estimate.hbm_bytes / max(estimate.gm_bytes, 1), 4),
        vector_lane_use=round(active / lanes, 4) if lanes else None,
        balance=round(estimate.balance, 4),
        cores=cores,
        roofline=_roofline(estimate),
        lines=table.lines,
        instructions=table.instructions,
        extrapolated=bool((estimate.scale != 1).any()),
    )


def _cores(estimate: Estimate) -> list[CoreUse]:
    events, layout, run = estimate.events, estimate.layout, estimate.run
    traces = len(events.sizes)
    runs = np.bincount(run.slot * traces + estimate.trace_of, estimate.scale, layout.slots * traces)

    def by_slot(by_trace: Floats) -> list[list[int]]:
        sums: list[list[int]] = (runs.reshape(layout.slots, traces) @ by_trace).round().astype(np.int64).tolist()
        return sums

    def by_trace(column: np.ndarray, columns: int, amounts: np.ndarray) -> Floats:
        sums = np.bincount(events.trace * columns + column, amounts, traces * columns)
        return sums.reshape(traces, columns).astype(np.float64)

    lanes, paths = len(layout.lanes), NO_PATH + 1
    busy = by_slot(estimate.busy)
    stalls = by_slot(by_trace(estimate.lane, lanes, estimate.length * ~events.is_work))
    issued = by_slot(by_trace(estimate.lane, lanes, np.where(events.is_scalar, events.count, events.is_work)))
    core_of = events.raw["core"].astype(np.int64)
    reads, writes = (by_trace(core_of * paths + path, layout.cores * paths, size) for path, size in _moves(events))
    moved = by_slot(reads + writes)
    operations = by_slot(
        by_trace(core_of, layout.cores, _steps(events) * COSTS.step_operations[events.raw["instruction"]])
    )
    programs = np.bincount(run.slot, minlength=layout.slots).tolist()
    cycles = np.bincount(run.slot, run.duration, layout.slots).round().tolist()

    def use(slot: int, core: int) -> CoreUse:
        own = [(lane, name) for lane, (owner, name) in enumerate(layout.lanes) if owner == core]
        return CoreUse(
            name=layout.name(slot, core),
            programs=programs[slot],
            cycles=cycles[slot],
            pipes={name: busy[slot][lane] for lane, name in own},
            stalls={name: stalls[slot][lane] for lane, name in own},
            instructions={name: issued[slot][lane] for lane, name in own},
            operations=operations[slot][core],
            bytes={path: size for path, size in zip(PATHS, moved[slot][core * paths :], strict=False) if size},
        )

    return [use(slot, core) for slot in range(layout.slots) for core in range(layout.cores)]


def _moves(events: Events) -> list[tuple[Integers, np.ndarray]]:
    """For each event, the path and the bytes of what it copies or reads, and of what else it writes."""
    first = np.where(events.type <= EventType.UPDATE_GM, COSTS.path[events.raw["instruction"]], NO_PATH)
    for kind, path in _SCALAR_PATHS.items():
        first[events.type == kind] = PATHS.index(path)
    first[events.is_vector] = PATHS.index("UB>vector")
    return [
        (first, np.where(events.is_vector, events.raw["read_bytes"], events.bytes)),
        (np.where(events.is_vector, PATHS.index("vector>UB"), NO_PATH), events.raw["written_bytes"]),
    ]


def _steps(events: Events) -> Floats:
    """Products of the cube, and repeats of the vector unit counted by their active lanes."""
    steps = np.where(events.pipe == Pipe.CUBE, events.count, events.raw["active_bytes"] / VECTOR_BYTES)
    return np.where(events.type == EventType.ON_CHIP, steps, 0)


def _roofline(estimate: Estimate) -> Roofline:
    """Of the cube if the launch uses it. The peak is the unit's with every lane active and one step a cycle, for the
    types that it worked on."""
    events, chip, layout, facts = estimate.events, estimate.chip, estimate.layout, COSTS
    on_cube = bool(((events.pipe == Pipe.CUBE) & events.is_work).any())
    chosen = (events.type == EventType.ON_CHIP) & (events.pipe == (Pipe.CUBE if on_cube else Pipe.VECTOR))
    number, weight = events.raw["instruction"][chosen], estimate.weight[chosen]
    steps = weight * _steps(events)[chosen]
    operations = float(steps @ facts.step_operations[number])
    least_cycles = float(steps @ (facts.step_cycles[number] if on_cube else facts.step_operations[number] > 0))
    units = layout.slots * (1 if on_cube else layout.vector_cores)
    gigahertz, nanoseconds = chip.clock_mhz / 1000, estimate.microseconds * 1000
    peak_gops = (operations / least_cycles if operations else _FLOAT32_LANES) * units * gigahertz
    peak_gb_per_s = estimate.peak_rate * gigahertz
    gops, gb_per_s = operations / nanoseconds, estimate.gm_bytes / nanoseconds
    bound: Literal["compute", "memory", "latency"] = "latency"
    if max(gops / peak_gops, gb_per_s / peak_gb_per_s) >= BOUND:
        bound = "compute" if gops / peak_gops > gb_per_s / peak_gb_per_s else "memory"
    return Roofline(
        unit="cube" if on_cube else "vector",
        operations=round(operations),
        bytes=estimate.gm_bytes,
        intensity=operations / max(estimate.gm_bytes, 1),
        gops=gops,
        gb_per_s=gb_per_s,
        peak_gops=peak_gops,
        peak_gb_per_s=peak_gb_per_s,
        bound=bound,
    )
