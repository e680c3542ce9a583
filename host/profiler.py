"""Estimates a job's launches, keeps a bounded number of their profiles, and runs the simulated clock."""

import hashlib
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from compiler.executable import Executable
from npubolt.models.execution import Grid, Value
from npubolt.models.profile import MOST_PROFILES, MOST_SPANS, PipeName, profile_artifact, timeline_artifact
from npubolt.models.result import Finding
from simulator.timing.advice import advise
from simulator.timing.bottleneck import bottleneck
from simulator.timing.estimate import Estimate
from simulator.timing.summary import summarise
from simulator.timing.table import CostTable
from simulator.timing.timeline import timeline
from simulator.trace import Traces

MOST_PROFILES_OF_A_COMPILATION = 8
_SPANS_OF_A_JOB = 5 * MOST_SPANS
_FEW_SPANS = 2_000
"""What a timeline may have once the job's are spent."""
_REMEMBERED = 10_000


@dataclass(frozen=True)
class Timing:
    microseconds: float
    pipes: dict[PipeName, float]
    bottleneck: str
    programs: int
    slots: int
    core_cycles: float
    """The sum of the programs' cycles."""
    clock_mhz: float
    profile: int | None = None
    advice: list[Finding] = field(default_factory=list)


@dataclass(frozen=True)
class TimedLaunch:
    executable: Executable
    arguments: Sequence[Value]
    written: frozenset[int]
    start_us: float
    timing: Timing


class Profiler:
    def __init__(self, artifacts: Path, enabled: bool) -> None:
        self._artifacts, self._enabled = artifacts, enabled
        self._is_timing = enabled
        self._listeners: list[Callable[[TimedLaunch], None]] = []
        self._clock_ns = 0
        self._known: dict[tuple[int, Grid, bytes], Timing] = {}
        self._kept: Counter[int] = Counter()
        self._next_number = 0
        self._spans = _SPANS_OF_A_JOB
        self._advised: set[tuple[str, str, str | None, int | None]] = set()

    @property
    def is_timing(self) -> bool:
        """A script that reads the clock or listens turns it on, also in a job that keeps no profiles."""
        return self._is_timing

    def listen(self, listener: Callable[[TimedLaunch], None]) -> None:
        self._is_timing = True
        self._listeners.append(listener)

    def stop_listening(self, listener: Callable[[TimedLaunch], None]) -> None:
        """Raises ValueError if it was not."""
        self._listeners.remove(listener)

    def read_clock_ns(self) -> int:
        """The sum of the launches' times. In integers, so that equal work gives equal intervals."""
        self._is_timing = True
        return self._clock_ns

    def time(
        self,
        compilation: int,
        executable: Executable,
        grid: Grid,
        traces: Traces,
        arguments: Sequence[Value],
        written: frozenset[int],
    ) -> Timing:
        key = compilation, grid, _digest(traces)
        timing = self._known.get(key) or self._estimate(compilation, executable, grid, traces)
        if len(self._known) < _REMEMBERED:
            self._known[key] = timing
        for listener in self._listeners:
            listener(TimedLaunch(executable, arguments, written, self._clock_ns / 1000, timing))
        self._clock_ns += round(timing.microseconds * 1000)
        return timing

    def new_advice(self, kernel: str, timing: Timing) -> list[Finding]:
        """Once for each line of a kernel, however many shapes it is launched on."""
        keyed = {(kernel, finding.kind, finding.file, finding.line): finding for finding in timing.advice}
        new = [finding for key, finding in keyed.items() if key not in self._advised]
        self._advised.update(keyed)
        return new

    def _estimate(self, compilation: int, executable: Executable, grid: Grid, traces: Traces) -> Timing:
        estimate = Estimate.of(executable, traces)
        has_room = self._enabled and self._kept[compilation] < MOST_PROFILES_OF_A_COMPILATION
        self._kept[compilation] += 1
        return Timing(
            estimate.microseconds,
            estimate.pipes,
            bottleneck(estimate),
            estimate.programs,
            estimate.layout.slots,
            float(estimate.run.duration.sum()),
            estimate.chip.clock_mhz,
            self._keep(estimate, executable, grid) if has_room else None,
            advise(estimate, executable.sites) if self._enabled else [],
        )

    def _keep(self, estimate: Estimate, executable: Executable, grid: Grid) -> int | None:
        # A test run that crashed has left profiles of which this process knows nothing.
        while (path := self._artifacts / profile_artifact(self._next_number)).exists():
            self._next_number += 1
        if (number := self._next_number) >= MOST_PROFILES:
            return None
        table = CostTable(estimate, executable.sites)
        shown = timeline(estimate, table, min(max(self._spans, _FEW_SPANS), MOST_SPANS))
        self._spans -= sum(len(track.starts) for track in shown.tracks)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(summarise(estimate, table, executable, grid).model_dump_json(), "utf-8")
        (self._artifacts / timeline_artifact(number)).write_text(shown.model_dump_json(), "utf-8")
        return number


def _digest(traces: Traces) -> bytes:
    digest = hashlib.sha256(repr(traces.traffic).encode())
    for array in (*traces.distinct, traces.of_program, traces.lengths):
        digest.update(array.tobytes())
    return digest.digest()
