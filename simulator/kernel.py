"""A compiled kernel, ready to launch."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from compiler.executable import RUN, TILE, Executable, Parameter
from npubolt.models.execution import OUTPUT_LIMIT, Grid, Outcome, Tensor, Value, printed
from npubolt.models.result import Finding
from simulator import capacity, loader, native
from simulator.arguments import Arguments
from simulator.findings import Reports
from simulator.native import ffi
from simulator.trace import Traces

# Loaded on import, so that sandboxes inherit them.
native.core(None)
loader.linker()


@dataclass(frozen=True)
class Observer:
    """Is shown each instruction of one program. What it is shown is valid only during the call."""

    program: int
    show: Callable[[native.Struct], None]
    """Takes a `Recorded` of core/api.hpp."""


class Kernel:
    def __init__(self, executable: Executable, variant: str | None = None) -> None:
        self.executable = executable
        self._core = native.core(variant)
        exports = [RUN, TILE] if executable.tiling_parameters else [RUN]
        self._missing: str | None = None
        try:
            self._code = {kind: loader.load(code, exports, self._core) for kind, code in executable.objects.items()}
        except loader.MissingIntrinsic as error:
            self._missing = str(error)

    def launch(
        self,
        grid: Grid,
        arguments: Sequence[Value],
        *,
        threads: int = 1,
        reachable: Sequence[Tensor] = (),
        checks: bool = False,
        profile: bool = False,
        observer: Observer | None = None,
    ) -> Outcome[Traces]:
        """Runs the grid's programs on the caller's memory. The results do not depend on `threads`.

        `arguments` has a value for each of the executable's. `reachable` holds the other tensors to which the kernel
        may find addresses in memory. Bounds and alignment are always checked; `checks` adds races, uninitialised data
        and the pairing of flags. `profile` keeps the programs' traces.
        """
        started = time.perf_counter()
        request = ffi.new("Request*", {"threads": threads, "checks": checks, "profile": profile})
        if observer:
            request.threads, request.checks, request.recorded_program = 1, True, observer.program
            request.record = _kept = ffi.callback("void(Recorded*)", observer.show)
        outcome = self._launch(request, grid, arguments, reachable)
        return replace(outcome, seconds=time.perf_counter() - started)

    def _launch(
        self, request: native.Struct, grid: Grid, values: Sequence[Value], reachable: Sequence[Tensor]
    ) -> Outcome[Traces]:
        executable = self.executable
        if self._missing:
            return _refusal(Finding(kind="unsupported", message=f"The simulator has no instruction {self._missing}."))
        if limit := capacity.grid_limit(executable, grid):
            return _refusal(limit)
        arguments = Arguments(executable, grid, values, reachable)
        if executable.tiling_parameters:
            entry = next(iter(self._code.values()))[TILE]
            tiling = ffi.new("Request*", {"vector_entry": entry, "programs": 1, "vector_cores": 1, "threads": 1})
            if (outcome := self._run(tiling, (1, 1, 1), arguments, executable.tiling_parameters)).stopped:
                return outcome
        request.vector_entry, request.cube_entry = (
            self._code[kind][RUN] if kind in self._code else 0 for kind in ("vector", "cube")
        )
        request.programs, request.vector_cores = capacity.launched_programs(executable, grid), executable.vector_cores
        if executable.locks.ordered or executable.locks.unordered:
            request.threads = 1  # programs take a lock in their order, so more would only wait
        outcome = self._run(request, capacity.launched_grid(executable, grid), arguments, executable.parameters)
        return replace(outcome, findings=[*_short_float_scalars(executable), *outcome.findings])

    def _run(
        self, request: native.Struct, grid: Grid, arguments: Arguments, parameters: list[Parameter]
    ) -> Outcome[Traces]:
        reports = Reports(self.executable)
        chunks: list[bytes] = []
        traces: list[Traces] = []
        regions = arguments.memory.table()
        # A struct does not keep alive what it points to, so these have names until the launch ends.
        request.arguments, request.report, request.traced, request.print = _kept = (
            ffi.new("uint64_t[]", arguments.words(parameters)),
            ffi.callback("void(Report*)", reports.add),
            ffi.callback("void(Profile*)", lambda profile: traces.append(Traces.copy(profile, regions))),
            ffi.callback("void(char*, uint64_t)", lambda text, size: chunks.append(native.read(text, size))),
        )
        request.regions, request.region_count = regions, len(regions)
        request.resident_programs = capacity.resident_programs(self.executable)
        request.grid, request.x_first = grid, self.executable.launcher.x_first
        request.capacity = capacity.memory_bytes(self.executable.target)
        request.output_limit = OUTPUT_LIMIT
        self._core.npubolt_launch(request)
        written = arguments.positions({index for index, region in enumerate(regions) if region.written})
        output = printed(b"".join(chunks))
        return Outcome(reports.findings, reports.stopped, output, written, traces=next(iter(traces), None))


def _short_float_scalars(executable: Executable) -> list[Finding]:
    return [
        Finding(
            kind="bad-launch",
            severity="warning",
            origin="compiler",
            message=f"Argument {position} is a {parameter.dtype} scalar. triton-ascend's launcher is reported to pass "
            "those as float32, which the kernel then misreads; here it arrives intact. Pass a float32 and convert it "
            "in the kernel.",
        )
        for position, parameter in enumerate(executable.arguments)
        if parameter.shape is None and parameter.dtype in ("float16", "bfloat16")
        if executable.launcher.widens_short_floats
    ]


def _refusal(finding: Finding) -> Outcome[Traces]:
    return Outcome([finding], stopped=True)
