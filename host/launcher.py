"""The way of every launch: describe it, run it, check its outputs, time it, answer the inquiry, report it."""

import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from host import host_tensors
from host.errors import explained
from host.executors.protocol import Call, Executor, Signature, Unrunnable
from host.inquiry.answers import LaunchInquiry
from host.inquiry.fingerprint import HASHED_BYTES, UNCHECKED_BYTES, fingerprint
from host.profiler import Profiler
from host.protocol import Assignment, Sink
from host.reporter import Reporter
from host.tuning import TuningTable
from npubolt.models.execution import Outcome, Tensor
from npubolt.models.result import Finding, Launch, Output
from simulator.trace import Traces

OutputCheck = Callable[[list[str]], tuple[list[Output], list[Finding]]]
"""Is given the names of the tensors that a launch wrote."""


class Launcher:
    def __init__(
        self,
        assignment: Assignment,
        sink: Sink,
        executor: Executor,
        reporter: Reporter,
        profiler: Profiler,
        tunings: TuningTable,
    ) -> None:
        self._assignment, self._settings, self._sink = assignment, assignment.settings, sink
        self._executor, self._reporter, self._profiler, self._tunings = executor, reporter, profiler, tunings
        self._lock = threading.RLock()
        self._caveat = executor.caveat
        self._output_check: OutputCheck | None = None
        self._has_skipped = False

    @property
    def has_skipped(self) -> bool:
        """Whether `compile_only` has kept a launch of this script or test from running."""
        return self._has_skipped

    def begin_test(self, has_skipped: bool) -> None:
        self._has_skipped = has_skipped

    @contextmanager
    def checking_outputs(self, check: OutputCheck) -> Iterator[None]:
        self._output_check = check
        try:
            yield
        finally:
            self._output_check = None

    def launch(self, call: Call) -> None:
        """Raises RuntimeError, as the device's runtime does, if a fault stops the kernel."""
        self._tunings.note(call.kernel)
        if self._settings.compile_only:
            self._has_skipped = True
            return
        try:
            signature = self._executor.signature(call.kernel)
        except Unrunnable as refusal:
            self._reporter.report(refusal.finding)
            faults = [refusal.finding]
        else:
            with self._lock:  # a script's threads take turns
                outcome = self._run(call, signature)
            faults = outcome.findings if outcome.stopped else []
        if faults and (errors := self._reporter.errors_among(faults)):
            raise explained(RuntimeError(f"{errors[-1].kind}: {errors[-1].message}"), errors)

    def _run(self, call: Call, signature: Signature) -> Outcome[Traces]:
        if caveat := self._caveat:
            self._caveat = None
            self._reporter.report(caveat)
        launch = self._describe(call, signature)
        inquiry = self._begin_inquiry(call, launch)
        outcome = self._executor.run(call, self._profiler.is_timing, inquiry.observer if inquiry else None)
        outcome = host_tensors.blamed(outcome, call.arguments)
        sys.stdout.write(outcome.output)
        launch.simulator_seconds, launch.measured_us = outcome.seconds, outcome.measured_us
        mismatches = self._check_outputs(call, launch, outcome)
        advice = self._estimate(call, launch, outcome)
        answers = inquiry.conclude(launch, outcome) if inquiry else []
        self._reporter.launched(launch, [*mismatches, *answers, *outcome.findings, *advice])
        return outcome

    def _describe(self, call: Call, signature: Signature) -> Launch:
        pairs = zip(signature.parameters, call.arguments, strict=False)
        tensors = [f"{p.dtype}[{','.join(map(str, value.shape))}]" for p, value in pairs if isinstance(value, Tensor)]
        trial = self._tunings.trial
        return Launch(
            kernel=signature.name,
            grid=call.grid,
            compilation=call.kernel.compiled.index,
            tensors=", ".join(tensors),
            tuning=trial is not None,
            config=trial.config if trial else {},
            inputs=fingerprint(call.grid, call.arguments, HASHED_BYTES if self._settings.checks else UNCHECKED_BYTES),
            interpreted=signature.interpreted,
        )

    def _begin_inquiry(self, call: Call, launch: Launch) -> LaunchInquiry | None:
        if not self._settings.inquires:
            return None
        plan = self._sink.plan_inquiry(launch.compilation, launch.inputs, launch.tuning)
        return LaunchInquiry(self._assignment, plan, call)

    def _check_outputs(self, call: Call, launch: Launch, outcome: Outcome[Traces]) -> list[Finding]:
        if outcome.stopped or not self._output_check:
            return []
        written = [call.arguments[position] for position in outcome.written]
        launch.outputs, findings = self._output_check([each.name for each in written if isinstance(each, Tensor)])
        return findings

    def _estimate(self, call: Call, launch: Launch, outcome: Outcome[Traces]) -> Sequence[Finding]:
        """Fills in the launch's estimate, and returns its advice."""
        if outcome.stopped or not outcome.traces or not len(outcome.traces.of_program):
            return []
        executable, traces = call.kernel.executable, outcome.traces
        timing = self._profiler.time(launch.compilation, executable, call.grid, traces, call.arguments, outcome.written)
        self._tunings.note(call.kernel, timing)
        launch.estimated_us, launch.bottleneck, launch.profile = timing.microseconds, timing.bottleneck, timing.profile
        launch.pipes = {str(name): ratio for name, ratio in timing.pipes.items()}
        return [] if launch.tuning else self._profiler.new_advice(executable.kernel, timing)
