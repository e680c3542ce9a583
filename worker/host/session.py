"""One job's dealings with its worker and its executor."""

import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import ClassVar

from triton import TritonError

from compiler.executable import Executable, Parameter
from compiler.request import CompileRequest
from npubolt.request import OptionValue
from npubolt.result import Finding, Launch, Output, SourceLine
from reference.interpreter import execute
from simulator.kernel import Kernel
from simulator.launch import Buffer, Grid, Observer, Outcome, Value
from worker.host import failures
from worker.host.errors import explained
from worker.host.folder import JobFolder
from worker.host.inquiry.examination import Examination
from worker.host.inquiry.memory import HASHED_BYTES, UNCHECKED_BYTES, fingerprint, in_place
from worker.host.npu.device import Device
from worker.host.npu.kernel import MeasuredOutcome
from worker.host.profiler import Profiler
from worker.host.program import Program
from worker.host.tuning import TuningTable
from worker.protocol import Assignment, Worker

_INTERPRETED = Finding(
    kind="unchecked",
    severity="advice",
    message="This job's kernels run on the reference interpreter, which computes what their IR says before the "
    "compiler's passes. That is not instruction-level: there is no profile, timers read 1 us, and races, alignment and "
    "uninitialised data go unchecked. `bisect` checks the passes too, as far as their IR can be interpreted.",
)


class Session:
    current: ClassVar["Session"]
    """A process does one job. Triton and torch reach it here, since they are patched before the job is known."""

    def __init__(self, assignment: Assignment, worker: Worker) -> None:
        self.assignment = assignment
        self.settings = assignment.settings
        self.target = assignment.target
        self.folder = JobFolder(assignment.folder)
        self.worker = worker
        self.device = Device(assignment.npu) if assignment.npu else None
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
        self._has_interpreted = False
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
                self._programs[key] = Program(self.worker, request, self.settings.executor, self.device)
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
        if refusal := program.refusal:
            self._conclude([refusal], stopped=True)
            return
        compiled = program.compiled
        with self._lock:
            inputs = fingerprint(grid, arguments, HASHED_BYTES if self.settings.checks else UNCHECKED_BYTES)
            examination = None
            if self.settings.examines:
                questions = self.worker.questions(compiled.index, inputs, self.is_tuning)
                examination = Examination(
                    self.assignment, questions, program.dumps, compiled.executable, grid, arguments, reachable
                )
            outcome = self._execute(program, grid, arguments, reachable, examination.observer if examination else None)
            sys.stdout.write(outcome.output)
            buffers = [arguments[position] for position in sorted(outcome.written)]
            written = [buffer.name for buffer in buffers if isinstance(buffer, Buffer)]
            launch = Launch(
                kernel=program.name,
                grid=grid,
                compilation=compiled.index,
                simulator_seconds=outcome.seconds,
                outputs=[] if outcome.stopped else self.collect_outputs(written),
                test=self.test,
                tensors=_describe_tensors(program.parameters, arguments),
                tuning=self.is_tuning,
                measured_us=outcome.measured_us if isinstance(outcome, MeasuredOutcome) else None,
                inputs=inputs,
                interpreted=program.interpreted.after.index if program.interpreted else None,
            )
            advice = self._time(launch, compiled.executable, arguments, outcome) if compiled.executable else []
            answers = examination.conclude(launch, outcome) if examination else []
            self.worker.report(launch)
        for finding in answers:
            self.report(finding)
        self._conclude([*outcome.findings, *advice], outcome.stopped)

    def _execute(
        self,
        program: Program,
        grid: Grid,
        arguments: Sequence[Value],
        reachable: Sequence[Buffer],
        observer: Observer | None,
    ) -> Outcome:
        if program.interpreted:
            if not self._has_interpreted and not self.settings.passes:
                self.report(_INTERPRETED)
            self._has_interpreted = True
            ran = execute(program.interpreted.program, in_place(grid, arguments, reachable))
            return Outcome(ran.findings, ran.stopped, ran.output, ran.written, ran.seconds)
        kernel = program.kernel
        launch = partial(kernel.launch, observer=observer) if isinstance(kernel, Kernel) else kernel.launch
        return launch(
            grid,
            arguments,
            threads=self.assignment.threads,
            reachable=reachable,
            checks=self.settings.checks,
            profile=self.profiler.is_timing,
        )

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


def _describe_tensors(parameters: list[Parameter], arguments: Sequence[Value]) -> str:
    pairs = zip(parameters, arguments, strict=False)
    return ", ".join(f"{p.dtype}[{','.join(map(str, value.shape))}]" for p, value in pairs if isinstance(value, Buffer))
