"""What the parts of the host side share in one job: its state, its findings and its compilations."""

import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import ClassVar

from triton import TritonError

from compiler.request import CompileRequest
from host import failures
from host.folder import JobFolder
from host.npu.device import Device
from host.profiler import Profiler
from host.program import DeviceProgram, InterpretedProgram, Program
from host.tuning import TuningTable
from npubolt.models.request import OptionValue
from npubolt.models.result import Finding, Output, SourceLine
from worker.protocol import Assignment, Worker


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
        self.launched = False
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
        self.lock = threading.RLock()
        """A script's threads take turns to compile, launch and report."""
        self._device = Device(assignment.npu) if assignment.npu else None
        self._programs: dict[str, Program] = {}
        self._reported: set[str] = set()

    @classmethod
    def start(cls, assignment: Assignment, worker: Worker) -> "Session":
        cls.current = cls(assignment, worker)
        return cls.current

    def placed(self, finding: Finding) -> Finding:
        """Without a place of its own, it gets the user's line that is running."""
        return failures.placed(finding, self.folder.current_line() or self.fallback_line)

    def fails_job(self, finding: Finding) -> bool:
        return finding.severity == "error" and finding.kind not in self.settings.ignore

    def report(self, finding: Finding) -> None:
        """Report once; an error, once for each test."""
        finding = self.placed(finding)
        in_test = finding.model_copy(update={"test": self.test})
        self.failed |= self.fails_job(finding)
        # Later launches repeat a fault of the kernel with other programs and addresses.
        particulars = {"message", "count", "program", "core", "step"} if finding.program is not None else None
        key = (in_test if finding.severity == "error" else finding).model_dump_json(exclude=particulars)
        with self.lock:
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
        with self.lock:
            if key not in self._programs:
                self._programs[key] = self._new_program(request)
        self.compiled = True
        program = self.last_program = self._programs[key]
        for finding in program.compiled.findings:
            if finding.severity != "error" or finding.kind == "service":
                self.report(finding)
        return program

    def _new_program(self, request: CompileRequest) -> Program:
        if self._device:
            return DeviceProgram(self.assignment, self.worker, request, self._device)
        kind = InterpretedProgram if self.settings.executor == "reference" else Program
        return kind(self.assignment, self.worker, request)

    @staticmethod
    def flush() -> None:
        for stream in (sys.stdout, sys.stderr):
            with suppress(ValueError):  # the script closed it
                stream.flush()
