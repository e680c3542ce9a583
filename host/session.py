"""Puts the parts of the host together for one job. Each part owns its state, and the session has none."""

import sys
from contextlib import suppress

from triton import TritonError

from host import failures
from host.compilations import Compilations
from host.executors.npu.device import Device
from host.executors.npu.executor import NpuExecutor
from host.executors.protocol import Executor
from host.executors.reference import ReferenceExecutor
from host.executors.simulator import SimulatorExecutor
from host.folder import JobFolder
from host.launcher import Launcher
from host.profiler import Profiler
from host.protocol import Assignment, CompileService, Sink
from host.reporter import Reporter
from host.stopwatch import Stopwatch
from host.stream import Stream
from host.tuning import TuningTable
from npubolt.models.result import Finding


class Session:
    def __init__(self, assignment: Assignment, compiler: CompileService, sink: Sink) -> None:
        self.assignment, self.settings, self.target = assignment, assignment.settings, assignment.target
        has_times = not self.settings.traits.interprets
        self.folder = JobFolder(assignment.folder, assignment.front_end.packages)
        self.reporter = Reporter(sink, self.folder, self.settings.ignore)
        self.compilations = Compilations(compiler, self.settings, self.target.name, self.reporter)
        self.executor = _executor(assignment)
        self.profiler = Profiler(assignment.artifacts, self.settings.profile)
        self.stopwatch = Stopwatch(self.profiler, self.reporter, has_times and not self.settings.compile_only)
        self.tunings = TuningTable(assignment.artifacts, is_kept=has_times)
        self.stream = Stream()
        self.launcher = Launcher(assignment, sink, self.executor, self.reporter, self.profiler, self.tunings)

    def report_uncaught(self, error: BaseException) -> list[Finding]:
        """Report what ended a script or test. Nothing, if `compile_only` excuses it."""
        if self.launcher.has_skipped and not any(isinstance(cause, TritonError) for cause in failures.causes(error)):
            return []
        findings = failures.findings_of(error, self.folder)
        for finding in findings:
            self.reporter.report(finding)
        return findings

    @staticmethod
    def flush() -> None:
        for stream in (sys.stdout, sys.stderr):
            with suppress(ValueError):  # the script closed it
                stream.flush()


def _executor(assignment: Assignment) -> Executor:
    settings = assignment.settings
    if settings.traits.interprets:
        return ReferenceExecutor(after_passes=settings.passes is not None)
    simulator = SimulatorExecutor(assignment.threads, settings.checks)
    return NpuExecutor(simulator, Device(assignment.npu), settings.checks) if assignment.npu else simulator
