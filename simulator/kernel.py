"""A compiled kernel, ready to launch."""

import ctypes
import math
import time
from collections.abc import Sequence
from dataclasses import replace

from compiler.executable import RUN, TILE, Executable, Parameter
from npubolt.result import Finding
from simulator import findings, loader, native
from simulator.arguments import Arguments
from simulator.launch import Buffer, Grid, Observer, Outcome, Value
from simulator.trace import Traces

MAX_PROGRAMS = 65535
"""The device's launch call takes the number of blocks in 16 bits."""
OUTPUT_LIMIT = 1 << 20
"""What a launch prints beyond this many bytes is dropped."""
# From Huawei's description of NPU architecture 2201. The compiler gives the sizes of the other memories.
_BIAS_TABLE_BYTES, _FIXPIPE_BUFFER_BYTES = 1024, 2048

# Loaded on import, so that sandboxes inherit them.
native.core(None)
loader.linker()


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
        reachable: Sequence[Buffer] = (),
        checks: bool = False,
        profile: bool = False,
        observer: Observer | None = None,
    ) -> Outcome:
        """Runs the grid's programs on the caller's memory. The results do not depend on `threads`.

        `arguments` has a value for each of the executable's. `reachable` holds the other tensors to which the kernel
        may find addresses in memory. Bounds and alignment are always checked; `checks` adds races, uninitialised data
        and the pairing of flags. `profile` keeps the programs' traces.
        """
        started = time.perf_counter()
        request = native.Request(threads=threads, checks=checks, profile=profile)
        if observer:
            request.threads, request.checks, request.recorded_program = 1, True, observer.program
            request.record = native.OnRecord(lambda recorded: observer.show(recorded.contents))
        outcome = self._launch(request, grid, arguments, reachable)
        return replace(outcome, seconds=time.perf_counter() - started)

    def _launch(
        self, request: native.Request, grid: Grid, values: Sequence[Value], reachable: Sequence[Buffer]
    ) -> Outcome:
        executable, programs = self.executable, math.prod(grid)
        if self._missing:
            return _refusal(Finding(kind="unsupported", message=f"The simulator has no instruction {self._missing}."))
        if min(grid) < 0 or programs > (2**31 - 1 if executable.loops_over_programs else MAX_PROGRAMS):
            return _refusal(_grid_limit(grid))
        if executable.loops_over_programs:
            programs = min(programs, self._resident_programs())
        arguments = Arguments(executable, grid, values, reachable)
        if executable.tiling_parameters:
            tiling = native.Request(next(iter(self._code.values()))[TILE], programs=1, vector_cores=1, threads=1)
            if (outcome := self._run(tiling, (1, 1, 1), arguments, executable.tiling_parameters)).stopped:
                return outcome
        request.vector_entry, request.cube_entry = (
            self._code[kind][RUN] if kind in self._code else None for kind in ("vector", "cube")
        )
        request.programs, request.vector_cores = programs, executable.vector_cores
        if executable.locks:
            request.threads = 1  # programs take a lock in their order, so more would only wait
        outcome = self._run(request, grid, arguments, executable.parameters)
        return replace(outcome, findings=[*_short_float_scalars(executable), *outcome.findings])

    def _resident_programs(self) -> int:
        target = self.executable.target
        return target.cube_cores if "cube" in self.executable.objects else target.vector_cores

    def _run(self, request: native.Request, grid: Grid, arguments: Arguments, parameters: list[Parameter]) -> Outcome:
        found: list[Finding] = []
        fatal: list[Finding] = []
        printed: list[bytes] = []
        traces: list[Traces] = []

        def note(report: "ctypes._Pointer[native.Report]") -> None:
            (fatal if report.contents.stops else found).append(findings.finding(report.contents, self.executable.sites))

        target, regions = self.executable.target, arguments.memory.table()
        request.arguments = arguments.words(parameters)
        request.regions, request.region_count = regions, len(regions)
        request.resident_programs = self._resident_programs()
        request.grid = grid
        request.capacity = (
            *(_BIAS_TABLE_BYTES, 0, target.l1_bytes, target.l0a_bytes, target.l0b_bytes, target.l0c_bytes),
            *(target.ub_bytes, _FIXPIPE_BUFFER_BYTES),
        )
        request.output_limit = OUTPUT_LIMIT
        request.report = native.OnReport(note)
        request.traced = native.OnTraced(lambda profile: traces.append(Traces.copy(profile.contents, regions)))
        request.print = native.OnPrint(lambda text, size: printed.append(ctypes.string_at(text, size)))
        self._core.npubolt_launch(request)
        written = arguments.positions({index for index, region in enumerate(regions) if region.written})
        output = _output(b"".join(printed))
        return Outcome(findings.fold(found) + fatal, bool(fatal), output, written, traces=next(iter(traces), None))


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
    ]


def _output(printed: bytes) -> str:
    text = printed[:OUTPUT_LIMIT].decode(errors="replace").replace("\0", "")
    return (
        text + f"\n[The launch printed more than {OUTPUT_LIMIT} bytes; the rest is dropped.]\n"
        if len(printed) > OUTPUT_LIMIT
        else text
    )


def _refusal(finding: Finding) -> Outcome:
    return Outcome([finding], True, "", frozenset())


def _grid_limit(grid: Grid) -> Finding:
    if min(grid) < 0:
        return Finding(kind="grid-limit", message=f"The grid {grid} has a negative extent.")
    return Finding(
        kind="grid-limit",
        message=f"The grid {grid} has {math.prod(grid):,} programs, but the device launches at most {MAX_PROGRAMS:,}. "
        "Give each program more work, loop over the blocks in the kernel, or set TRITON_ALL_BLOCKS_PARALLEL=1.",
    )
