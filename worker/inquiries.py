"""The worker's part in accuracy, bisection and recording: which launches to examine, and the dumps that it takes."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cached_property
from pathlib import Path

from compiler.capture.generic import Reprint, Reprinted
from compiler.ir.lineage import lineage
from compiler.toolchains.toolchain import Toolchain
from host.protocol import Forms, InquiryPlan
from npubolt.models.result import Finding, Launch
from store.work.attempt import Attempt
from worker.protocol import AskForms, AskInquiryPlan
from worker.record import KEPT, Misbehaviour, Record
from worker.runtime import Runtime
from worker.sandbox import scratch
from worker.sandbox.channel import MessageTooLarge
from worker.sandbox.process import Sandbox

MOST_COMPARED = 50
_FORMS_BYTES = 500_000_000


class InquiryPlanner:
    def __init__(
        self,
        runtime: Runtime,
        toolchain: Toolchain,
        attempt: Attempt,
        record: Record,
        folder: Path,
        supervise: Callable[[Sandbox], AbstractContextManager[Sandbox]],
    ) -> None:
        self._toolchain = toolchain
        self._runtime, self._attempt, self._record = runtime, attempt, record
        self._folder, self._supervise = folder, supervise
        self._settings = attempt.settings
        self._compared: set[tuple[int, str]] = set()
        self._passed_over = 0

    def plan(self, ask: AskInquiryPlan, seconds_left: float) -> InquiryPlan:
        """For the launch that is about to run. Only the worker can number it, since a job may fork."""
        number, record = self._record.launches, self._settings.record
        plan = InquiryPlan(
            launch=number,
            compare=self._settings.compares and self._should_compare(number, ask),
            record=record if record and record.launch == number else None,
            # So that a slow answer ends in a finding, and the rest of the job still runs.
            seconds=seconds_left / 2,
        )
        if plan.compare or plan.record:
            self._check_inputs(number, ask.inputs)
        return plan

    def forms(self, ask: AskForms) -> Forms:
        if not 0 <= ask.compilation < self._record.compilations:
            raise Misbehaviour(f"a request for compilation {ask.compilation}, which does not exist")
        passes = lineage(self._attempt.passes(ask.compilation))
        indices = [each.index for each in (passes[:1] if ask.first_only else passes)]
        dumps = dict(zip(indices, self._attempt.dumps_after(ask.compilation, indices), strict=True))
        request = Reprint(target=self._settings.target, toolchain=self._toolchain.name, dumps=dumps)
        if reprinted := self._in_sandbox(request):
            return Forms(lineage=passes, texts=reprinted.texts)
        message = "The kernel's dumps are too large to prepare for the reference interpreter within the job's limits."
        return Forms(lineage=passes, texts={}, failure=Finding(kind="limit", message=message))

    def finish(self) -> None:
        """Says what was asked for and not done."""
        settings, count = self._settings, self._record.launches
        for number in settings.named_launches:
            if number >= count:
                message = f"There is no launch {number} to examine: the job ran {count:,}, numbered from 0."
                self._record.report(Finding(kind="bad-launch", message=message))
        if settings.compares and settings.only_launch is None and not count:
            self._warn("No launch ran, so there is no accuracy report or bisection.")
        if self._passed_over:
            self._record.warn(
                f"Only the first {len(self._compared)} different launches were examined, and {self._passed_over:,} "
                "more were not. Name one as `only_launch`, or select fewer tests."
            )

    def _should_compare(self, number: int, ask: AskInquiryPlan) -> bool:
        if self._settings.only_launch is not None:
            return number == self._settings.only_launch
        if ask.tuning or (ask.compilation, ask.inputs) in self._compared:
            return False
        if len(self._compared) >= MOST_COMPARED or number >= KEPT[Launch]:
            self._passed_over += 1
            return False
        self._compared.add((ask.compilation, ask.inputs))
        return True

    @cached_property
    def _earlier(self) -> list[Launch]:
        return self._attempt.parent_launches()

    def _check_inputs(self, number: int, inputs: str) -> None:
        if self._attempt.parent and [each.inputs for each in self._earlier[number : number + 1]] != [inputs]:
            self._warn(
                f"Launch {number} does not have the inputs that it had in job {self._attempt.parent}, so these answers "
                "are about another run. Seed its random numbers, and keep times and addresses out of its arguments."
            )

    def _warn(self, message: str) -> None:
        self._record.report(Finding(kind="unchecked", severity="warning", message=message))

    def _in_sandbox(self, request: Reprint) -> Reprinted | None:
        budget = self._runtime.budget(self._runtime.settings.compile_seconds)
        with (
            scratch.subfolder(self._folder) as folder,
            self._supervise(
                self._runtime.parents(self._toolchain).compilers.start(folder, budget, lambda _: None)
            ) as sandbox,
        ):
            sandbox.channel.answer(request.model_dump_json().encode())
            try:
                answer = sandbox.channel.receive(_FORMS_BYTES)
            except MessageTooLarge:
                return None
        return Reprinted.model_validate_json(answer) if answer else None
