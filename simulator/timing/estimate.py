"""A launch's time: its programs' schedules, dealt to the chip's cores, which share L2 and HBM."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from compiler.executable import Executable
from npubolt.models.profile import PipeName
from simulator.capacity import resident_programs
from simulator.instructions import Pipe
from simulator.timing import costs
from simulator.timing.chips import CHIPS, Chip
from simulator.timing.costs import CYCLES, SETUP, Events, Floats, Integers
from simulator.timing.schedule import deal, schedule
from simulator.trace import Traces, Traffic

_VECTOR_PIPES: dict[Pipe, PipeName] = {
    Pipe.SCALAR: "aiv_scalar",
    Pipe.VECTOR: "aiv_vec",
    Pipe.MTE2: "aiv_mte2",
    Pipe.MTE3: "aiv_mte3",
}
_CUBE_PIPES: dict[Pipe, PipeName] = {
    Pipe.SCALAR: "aic_scalar",
    Pipe.CUBE: "aic_mac",
    Pipe.MTE1: "aic_mte1",
    Pipe.MTE2: "aic_mte2",
    Pipe.MTE3: "aic_mte3",
    Pipe.FIX: "aic_fixpipe",
}
_MOST_SQUEEZES = 6


@dataclass(frozen=True)
class Layout:
    """The cores that a program takes, the cube core first."""

    has_cube: bool
    vector_cores: int
    slots: int
    """How many programs run at once."""
    is_tiled_by_compiler: bool = False
    """Whether the compiler, not the kernel's author, split the work into programs."""

    @classmethod
    def of(cls, executable: Executable) -> "Layout":
        has_cube, slots = "cube" in executable.objects, resident_programs(executable)
        return cls(has_cube, executable.vector_cores, slots, executable.blocks is not None)

    @property
    def cores(self) -> int:
        return self.has_cube + self.vector_cores

    def is_cube(self, core: int) -> bool:
        return self.has_cube and core == 0

    def name(self, slot: int, core: int) -> str:
        return f"aic{slot}" if self.is_cube(core) else f"aiv{slot * self.vector_cores + core - self.has_cube}"

    @cached_property
    def _pipes(self) -> list[dict[Pipe, PipeName]]:
        return [_CUBE_PIPES if self.is_cube(core) else _VECTOR_PIPES for core in range(self.cores)]

    @cached_property
    def lanes(self) -> list[tuple[int, PipeName]]:
        """Every pipe of every core."""
        return [(core, name) for core, pipes in enumerate(self._pipes) for name in pipes.values()]

    @cached_property
    def lane_of(self) -> Integers:
        """By core and pipe. A barrier of all pipes, or a pipe that the core lacks, counts as the scalar one."""
        return np.array(
            [
                [self.lanes.index((core, pipes.get(pipe, pipes[Pipe.SCALAR]))) for pipe in range(max(Pipe) + 1)]  # type: ignore[call-overload]
                for core, pipes in enumerate(self._pipes)
            ]
        )


@dataclass(frozen=True)
class Run:
    """One way in which the launch could go."""

    costs: Floats
    spans: NDArray[np.void]
    """For each event, from the start of its program."""
    trace_cycles: Floats
    slot: Integers
    start: Floats
    duration: Floats
    """For each program, as are `slot` and `start`."""
    cycles: float
    """Until the last program ends."""


class Estimate:
    def __init__(self, traces: Traces, layout: Layout, chip: Chip) -> None:
        self.traces, self.layout, self.chip = traces, layout, chip
        self.events = events = Events(traces.distinct)
        self.trace_of = traces.of_program.astype(np.int64)
        self.scale = np.maximum(traces.lengths, 1) / np.maximum(events.sizes, 1)[self.trace_of]
        """For each program, 1 unless its trace only stands in for it."""
        self.trace_weight = np.bincount(self.trace_of, self.scale, len(events.sizes))
        self.weight = self.trace_weight[events.trace]
        """How often each event happens in the launch."""
        self.gm_bytes = sum(each.read_bytes + each.written_bytes for each in traces.traffic)
        self.hbm_bytes = max(0, _footprint(traces.traffic) - chip.l2_bytes)
        self.memory_cycles = max(self.gm_bytes / chip.l2_rate, self.hbm_bytes / chip.hbm_rate)
        """The least that the traffic takes, however the cores share it."""
        self.peak_rate = self.gm_bytes / self.memory_cycles if self.gm_bytes else chip.l2_rate
        """Of all cores together, for this launch's mix of L2 and HBM."""
        self.rate, self.run = self._share_memory()
        """`rate` is a copy's share of the chip's bandwidth, in bytes a cycle."""

    @classmethod
    def of(cls, executable: Executable, traces: Traces) -> "Estimate":
        return cls(traces, Layout.of(executable), CHIPS[executable.target.name])

    @property
    def microseconds(self) -> float:
        return round((max(self.run.cycles, self.memory_cycles) + self.chip.launch_cycles) / self.chip.clock_mhz, 3)

    @property
    def programs(self) -> int:
        return len(self.trace_of)

    def rerun(self, costs: Floats) -> Run:
        spans, cycles = schedule(self.events, costs, self.layout.cores, self.layout.has_cube, self.chip)
        duration = self.chip.start_cycles + (cycles - self.chip.start_cycles)[self.trace_of] * self.scale
        slot, start = deal(duration, self.layout.slots, self.chip.dispatch_cycles)
        return Run(costs, spans, cycles, slot, start, duration, float((start + duration).max()))

    def _share_memory(self) -> tuple[float, Run]:
        """Cores start together and run the same code, so they copy at the same time, and each gets an equal share of
        the bandwidth. If one copies in both directions at once, that can add up to more than there is: squeeze it."""
        events, chip = self.events, self.chip
        table = costs.on_chip_costs(events, chip)
        sharers = self.programs / -(-self.programs // self.layout.slots)
        rate = self.peak_rate / sharers
        for _ in range(_MOST_SQUEEZES):
            table[events.copies, CYCLES] = costs.copy_cycles(events, chip, rate)
            run = self.rerun(table)
            if run.cycles >= self.memory_cycles:
                break
            rate *= 0.995 * run.cycles / self.memory_cycles
        return rate, run

    @cached_property
    def lane(self) -> Integers:
        lane: Integers = self.layout.lane_of[self.events.raw["core"], self.events.pipe]
        return lane

    @cached_property
    def length(self) -> Floats:
        """Of each event's span."""
        length: Floats = self.run.spans["end"] - self.run.spans["start"]
        return length

    @cached_property
    def busy(self) -> Floats:
        """The cycles of work, by trace and lane."""
        events, lanes = self.events, len(self.layout.lanes)
        first, size = events.trace * lanes, len(events.sizes) * lanes
        scalar_lanes = self.layout.lane_of[:, Pipe.SCALAR]
        work = np.bincount(first + self.lane, self.length * events.is_work, size)
        setup = np.bincount(first + scalar_lanes[events.raw["core"]], self.run.costs[:, SETUP], size)
        busy: Floats = (work + setup).reshape(-1, lanes).astype(np.float64)
        busy[:, scalar_lanes] += self.chip.start_cycles
        return busy

    @cached_property
    def pipes(self) -> dict[PipeName, float]:
        """As the vendor's profilers count: busy cycles over the cycles in which cores had programs."""
        shares = self.trace_weight @ self.busy / (self.trace_weight @ self.run.trace_cycles)
        pipes: dict[PipeName, float] = {}
        for (core, name), share in zip(self.layout.lanes, shares.tolist(), strict=True):
            pipes[name] = pipes.get(name, 0) + share / (1 if self.layout.is_cube(core) else self.layout.vector_cores)
        return {name: round(share, 4) for name, share in pipes.items()}

    @cached_property
    def balance(self) -> float:
        """The slots' mean time, idle ones included, over the longest."""
        times = np.bincount(self.run.slot, self.run.duration, self.layout.slots)
        return float(times.mean() / times.max())


def _footprint(traffic: list[Traffic]) -> int:
    """The distinct bytes that a launch touches. L2 is taken to be warm, as in a benchmark's loop, and to keep as many
    of them as it holds. A program's workspace is written and read back at once, so it stays there."""
    touched: Counter[int] = Counter()
    for each in traffic:
        if not each.is_workspace:
            distinct = max(min(each.read_bytes, each.read_span), min(each.written_bytes, each.written_span))
            touched[each.storage] += distinct
    return touched.total()
