"""Answers the job's inquiry for one launch: its accuracy, the pass that changes its result, and its recording."""

import time
from collections.abc import Callable
from pathlib import Path

from pydantic import BaseModel

from compiler.executable import Executable
from host import failures
from host.executors.protocol import Call
from host.protocol import Assignment, InquiryPlan
from npubolt.models.accuracy import Accuracy, Bisection, accuracy_artifact, bisection_artifact
from npubolt.models.execution import Outcome
from npubolt.models.request import Tolerance
from npubolt.models.result import Finding, FindingKind, Launch
from reference import launch as reference
from reference.accuracy import assess
from reference.bisection import bisect
from reference.errors import Fault
from simulator.capacity import launched_grid
from simulator.kernel import Observer
from simulator.recording import Recorder
from simulator.trace import Traces

LARGEST_BYTES = 128_000_000
"""Of a launch's storages together. The interpreter holds several copies of them, some in float64."""


class LaunchInquiry:
    """Make it before the launch runs, since it keeps the inputs, and `conclude` it afterwards."""

    def __init__(
        self,
        assignment: Assignment,
        plan: InquiryPlan,
        call: Call,
    ) -> None:
        self._settings, self._artifacts = assignment.settings, assignment.artifacts
        self._plan, self._dumps = plan, call.kernel.dumps
        grid, arguments, reachable = call.grid, call.arguments, call.reachable
        executable = call.kernel.compiled.executable
        self._findings: list[Finding] = []
        self._live = reference.Launch(grid, arguments, reachable)
        self._inputs = self._snapshot() if plan.compare else None
        self._merged = _merged(call, executable) if executable and executable.mapping.groupings else None
        self._deadline = 0.0
        self._recorder = None
        if plan.record and executable:
            try:
                self._recorder = Recorder(executable, grid, arguments, reachable, **plan.record.model_dump())
            except ValueError as error:
                self._findings.append(Finding(kind="bad-launch", message=str(error)))

    @property
    def observer(self) -> Observer | None:
        return self._recorder.observer if self._recorder else None

    def conclude(self, launch: Launch, outcome: Outcome[Traces]) -> list[Finding]:
        """Saves the answers, notes them in `launch`, and returns what they found."""
        if self._recorder:
            self._recorder.save(self._artifacts, outcome.findings)
        if inputs := self._inputs:
            # The reference executor's result is the kernel's own precision, and so no third opinion.
            is_own = self._settings.traits.interprets and not self._settings.passes
            result = None if is_own or outcome.stopped else self._live
            self._deadline = time.monotonic() + self._plan.seconds
            if self._settings.accuracy and outcome.stopped:
                self._unanswered("accuracy report", Finding(kind="unchecked", message="A fault stopped it."))
            elif self._settings.accuracy:
                self._answer("accuracy report", lambda: self._assess(launch, inputs, result))
            if self._settings.bisect:
                self._answer("bisection", lambda: self._bisect(launch, inputs, result, outcome))
        return self._findings

    def _snapshot(self) -> reference.Launch | None:
        size = sum(len(storage.data) for storage in self._live.storages.values())
        if size <= LARGEST_BYTES:
            return self._live.copy()
        message = (
            f"Its tensors' storages hold {size / 1e6:,.1f} MB, and the limit is {LARGEST_BYTES // 10**6} MB. "
            "Use smaller shapes, or pass a .clone() of a view into a large tensor."
        )
        self._unanswered("accuracy report or bisection", Finding(kind="limit", message=message))
        return None

    def _assess(self, launch: Launch, inputs: reference.Launch, result: reference.Launch | None) -> None:
        program = self._dumps.first.module
        accuracy = assess(program, inputs, result, tolerances=self._tolerances, seconds=self._seconds_left)
        _save(self._artifacts / accuracy_artifact(self._plan.launch), accuracy)
        launch.accuracy = accuracy.verdict
        self._findings += _accuracy_findings(accuracy)

    def _bisect(
        self, launch: Launch, inputs: reference.Launch, result: reference.Launch | None, outcome: Outcome[Traces]
    ) -> None:
        forms, kernel = self._dumps.all, self._dumps.kernel
        bisection = bisect(
            forms.lineage,
            forms.texts,
            inputs,
            result,
            merged=self._merged and self._merged.with_memory_of(inputs),
            kernel=kernel,
            tolerances=self._tolerances,
            seconds=self._seconds_left,
        )
        _save(self._artifacts / bisection_artifact(self._plan.launch), bisection)
        launch.bisected, launch.culprit = True, bisection.culprit
        self._findings += _bisection_findings(bisection, outcome)

    @property
    def _tolerances(self) -> dict[str, Tolerance]:
        return {str(dtype): tolerance for dtype, tolerance in self._settings.tolerances.items()}

    @property
    def _seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    def _answer(self, what: str, work: Callable[[], None]) -> None:
        try:
            work()
        except Fault as fault:
            self._unanswered(what, fault.finding)
        except MemoryError:
            self._unanswered(what, Finding(kind="limit", message="The job ran out of memory. Use smaller shapes."))

    def _unanswered(self, what: str, cause: Finding) -> None:
        message = f"Launch {self._plan.launch} has no {what}. {cause.message}"
        kind: FindingKind = cause.kind if cause.kind in ("limit", "unsupported") else "unchecked"
        self._findings.append(Finding(kind=kind, severity="warning", message=message, file=cause.file, line=cause.line))


def _merged(call: Call, executable: Executable) -> reference.Launch:
    arguments = [*call.arguments, *call.grid[: executable.mapping.asked_axes]]
    return reference.Launch(launched_grid(executable, call.grid), arguments, call.reachable)


def _save(path: Path, answer: BaseModel) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(answer.model_dump_json(), encoding="utf-8")


def _accuracy_findings(accuracy: Accuracy) -> list[Finding]:
    if accuracy.verdict == "within-rounding":
        return []
    if accuracy.verdict == "lost-to-precision":
        finding = Finding(kind="precision", severity="warning", message=accuracy.message)
        return [failures.placed(finding, accuracy.lost_at)]
    output = next(output for output in accuracy.outputs if output.verdict == "wrong")
    writer = (output.result or output.own_precision).worst[0].writer
    finding = Finding(kind="wrong-result", message=accuracy.message)
    return [failures.placed(finding, writer.stack[0] if writer and writer.stack else None)]


def _bisection_findings(bisection: Bisection, outcome: Outcome[Traces]) -> list[Finding]:
    if bisection.last_good is None:
        return [Finding(kind="unsupported", severity="warning", message=bisection.message)]
    if bisection.culprit is None and not bisection.changes:
        return []
    finding = Finding(kind="wrong-result", message=bisection.message)
    if bisection.culprit is not None:
        finding.origin = "compiler"
    if fault := bisection.fault:
        finding.message += f" {fault.message}"
        finding.file, finding.line = fault.file, fault.line
        # The interpreter stops at any read out of bounds. The simulator knows whether the values were then discarded.
        if {each.severity for each in outcome.findings if each.kind == fault.kind} == {"warning"}:
            finding.severity = "warning"
            finding.message += " The interpreter cannot go on from there, so no values were compared after that pass."
    writers = [element.writer for change in bisection.changes for element in change.elements if element.writer]
    return [failures.placed(finding, next((writer.stack[0] for writer in writers if writer.stack), None))]
