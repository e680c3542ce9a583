"""One job's dealings with its worker and the simulator."""

import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import ClassVar

from triton import TritonError

from compiler.executable import Executable
from compiler.request import CompileRequest
from npubolt.request import OptionValue
from npubolt.result import Finding, Launch, Output, SourceLine
from simulator.kernel import Kernel
from simulator.launch import Buffer, Grid, Outcome, Value
from worker.host import failures
from worker.host.errors import explained
from worker.host.folder import JobFolder
from worker.host.profiler import Profiler
from worker.host.tuning import TuningTable
from worker.protocol import Assignment, Compiled, Worker


class Program:
    """A compilation, and its kernel once it is loaded."""

    def __init__(self, compiled: Compiled, uses_raw_addresses: bool) -> None:
        self.compiled = compiled
        self.uses_raw_addresses = uses_raw_addresses

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.compiled.findings if finding.severity == "error"]

    @cached_property
    def kernel(self) -> Kernel:
        assert self.compiled.executable is not None
        return Kernel(self.compiled.executable)


class Session:
    current: ClassVar["Session"]
    """A process does one job. Triton and torch reach it here, since they are patched before the job is known."""

    def __init__(self, assignment: Assignment, worker: Worker) -> None:
        self.assignment = assignment
        self.settings = assignment.settings
        self.target = assignment.target
        self.folder = JobFolder(assignment.folder)
        self.worker = worker
        self.test: str | None = None
        self.compiled = False
        self.failed = False
        self.skipped_launch = False
        """Whether `compile_only` has kept a launch of this script or test from running."""
        self.profiler = Profiler(assignment.artifacts, self.settings.profile)
        self.tunings = TuningTable(assignment.artifacts)
        self.is_tuning = False
        self.last_program: Program | None = None
        """The last that was compiled or launched."""
        self.before_compile: Callable[[], None] = lambda: None
        self.collect_outputs: Callable[[list[str]], list[Output]] = lambda written: []
        """Given the names of the buffers that a launch wrote."""
        self.fallback_line: SourceLine | None = None
        """Where findings without a place go when none of the user's code is running."""
        self._programs: dict[str, Program] = {}
        self._reported: set[str] = set()
        self._lock = threading.RLock()

    @classmethod
    def start(cls, assignment: Assignment, worker: Worker) -> "Session":
        cls.current = cls(assignment, worker)
        return cls.current

    def report(self, finding: Finding) -> None:
        """Report once; an error, once for each test. Without a place, it gets the user's line that is running."""
        finding = failures.placed(finding, self._here())
        in_test = finding.model_copy(update={"test": self.test})
        is_error = finding.severity == "error"
        self.failed |= is_error and finding.kind not in self.settings.ignore
        # Later launches repeat a fault of the kernel with other programs and addresses.
        particulars = {"message", "count", "program", "core", "step"} if finding.program is not None else None
        key = (in_test if is_error else finding).model_dump_json(exclude=particulars)
        with self._lock:
            if key not in self._reported:
                self._reported.add(key)
                self.worker.report(in_test)

    def report_uncaught(self, error: BaseException) -> list[Finding]:
        """Report what ended a script or test. Nothing, if `compile_only` excuses it."""
        if self.skipped_launch and not any(isinstance(cause, TritonError) for cause in failures.causes(error)):
            return []
        findings = failures.findings_of(error, self.folder)
        for finding in findings:
            self.report(finding)
        return findings

    def compile(
        self,
        ir: str,
        *,
        file: str | None = None,
        kernel: str | None = None,
        launch_options: dict[str, OptionValue] | None = None,
    ) -> Program:
        """Reports warnings and our own failures. Errors are left to the caller, since a script may expect them."""
        request = CompileRequest(
            ir=ir,
            file=file,
            kernel=kernel,
            target=self.target.name,
            options=self.settings.options,
            launch_options=launch_options or {},
            passes=self.settings.passes if file else None,
        )
        key = request.model_dump_json()
        with self._lock:
            if key not in self._programs:
                self._programs[key] = Program(self.worker.compile(request), "tt.int_to_ptr" in ir)
        self.compiled = True
        program = self.last_program = self._programs[key]
        for finding in program.compiled.findings:
            if finding.severity != "error" or finding.kind == "service":
                self.report(finding)
        return program

    def launch(
        self, program: Program, grid: Grid, arguments: Sequence[Value], reachable: Sequence[Buffer] = ()
    ) -> None:
        """Raises RuntimeError, as the device's runtime does, if a fault stops the kernel."""
        self.last_program = program
        if not self.is_tuning:
            self.tunings.end_call()
        if self.settings.compile_only:
            self.skipped_launch = True
            return
        compiled = program.compiled
        if compiled.executable is None:
            assert compiled.unrunnable is not None
            self._conclude([compiled.unrunnable], stopped=True)
            return
        with self._lock:
            outcome = program.kernel.launch(
                grid,
                arguments,
                threads=self.assignment.threads,
                reachable=reachable,
                checks=self.settings.checks,
                profile=self.profiler.is_timing,
            )
            sys.stdout.write(outcome.output)
            buffers = [arguments[position] for position in sorted(outcome.written)]
            written = [buffer.name for buffer in buffers if isinstance(buffer, Buffer)]
            launch = Launch(
                kernel=compiled.executable.kernel,
                grid=grid,
                compilation=compiled.index,
                simulator_seconds=outcome.seconds,
                outputs=[] if outcome.stopped else self.collect_outputs(written),
                test=self.test,
                tensors=_describe_tensors(compiled.executable, arguments),
                tuning=self.is_tuning,
            )
            advice = self._time(launch, compiled.executable, arguments, outcome)
            self.worker.report(launch)
        self._conclude([*outcome.findings, *advice], outcome.stopped)

    def _time(
        self, launch: Launch, executable: Executable, arguments: Sequence[Value], outcome: Outcome
    ) -> list[Finding]:
        """Fills in the launch's estimate, and returns its advice."""
        if outcome.stopped or not outcome.traces or not len(outcome.traces.of_program):
            return []
        timing = self.profiler.time(
            launch.compilation, executable, launch.grid, outcome.traces, arguments, outcome.written
        )
        launch.estimated_us, launch.bottleneck, launch.profile = timing.microseconds, timing.bottleneck, timing.profile
        launch.pipes = {str(name): ratio for name, ratio in timing.pipes.items()}
        return [] if self.is_tuning else self.profiler.new_advice(executable.kernel, timing)

    def _here(self) -> SourceLine | None:
        return self.folder.current_line() or self.fallback_line

    def _conclude(self, findings: list[Finding], stopped: bool) -> None:
        for finding in findings:
            self.report(finding)
        faults = [f for f in findings if f.severity == "error" and f.kind not in self.settings.ignore]
        if stopped and faults:
            faults = [failures.placed(fault, self._here()) for fault in faults]
            raise explained(RuntimeError(f"{faults[-1].kind}: {faults[-1].message}"), faults)

    @staticmethod
    def flush() -> None:
        for stream in (sys.stdout, sys.stderr):
            with suppress(ValueError):  # the script closed it
                stream.flush()


def _describe_tensors(executable: Executable, arguments: Sequence[Value]) -> str:
    pairs = zip(executable.arguments, arguments, strict=False)
    return ", ".join(f"{p.dtype}[{','.join(map(str, value.shape))}]" for p, value in pairs if isinstance(value, Buffer))
