"""What a job has said so far: checked, capped, passed on to the store, and summed up as a status."""

import logging
import math
import time
from collections import Counter
from collections.abc import Sequence

from npubolt.formats.junit import JUNIT_ARTIFACT
from npubolt.models.result import Finding, Launch, Status, TestResult
from npubolt.models.verdict import Verdict, judge
from store.conclusion import Tally, conclude
from store.shards.plan import Shard
from store.work.attempt import Attempt
from worker.redact import Redactor

log = logging.getLogger(__name__)

_Item = Finding | Launch | TestResult

MESSAGE_CHARACTERS = 20_000
KEPT = {Finding: 1_000, Launch: 10_000, TestResult: 50_000}
_ERRORS_OF_A_TEST = 20
_KEPT_BYTES = 16_000_000
_PLURALS = {Finding: "findings", Launch: "launches", TestResult: "test results"}


class Misbehaviour(Exception):
    """The job sandbox sent what our host side never would."""


class Record:
    def __init__(self, attempt: Attempt, redactor: Redactor) -> None:
        self._attempt = attempt
        self._redactor = redactor
        self.compilations = 0
        self._started = time.monotonic()
        self._seen: Counter[type] = Counter()
        self._kept: Counter[type] = Counter()
        self._seen_bytes: Counter[type] = Counter()
        self._findings: list[Finding] = []
        self._tests: list[TestResult] = []
        self._statuses: set[Status] = {"passed"}
        """Those that the items kept so far would give, each by itself."""
        self._is_suite = False
        self._outcomes: Counter[str] = Counter()
        self._test_launches: Counter[str | None] = Counter()
        self._test_errors: dict[str | None, list[Finding]] = {}
        """Both of these only for the test that is running."""
        self.printed_bytes = 0

    @property
    def launches(self) -> int:
        return self._seen[Launch]

    @property
    def has_failed(self) -> bool:
        return self._statuses != {"passed"}

    def print(self, data: bytes, final: bool = False) -> None:
        self.printed_bytes += len(data)
        if text := self._redactor.stream(data, final):
            self._attempt.append(text)

    def begin_suite(self) -> None:
        self._is_suite = True

    def report(self, item: Finding | TestResult) -> None:
        """For what the job sandbox says outside a launch."""
        if isinstance(item, Finding):
            self._report_finding(item, launch=None)
        else:
            self._report(self._concluded(item))

    def launched(self, launch: Launch, findings: Sequence[Finding]) -> None:
        self._check_compilation(launch.compilation)
        number = self._kept[Launch]
        self._test_launches = Counter({launch.test: self._test_launches[launch.test] + 1})
        is_kept = self._report(launch)
        for finding in findings:
            self._report_finding(finding, number if is_kept else None)

    def fail(self, finding: Finding) -> None:
        """For what cut the job short. It is kept whatever the caps."""
        self._keep(self._tidy(finding))

    def fail_test(self, name: str, seconds: float, finding: Finding) -> None:
        """For what ended a test's sandbox."""
        self.report(finding.model_copy(update={"test": name}))
        self.report(TestResult(name=name, outcome="failed", seconds=seconds))

    def warn(self, message: str) -> None:
        self._keep(Finding(kind="limit", severity="warning", message=message))

    def finish(self) -> Status:
        self._flush()
        seconds = time.monotonic() - self._started
        if self._attempt.shard:  # the store concludes its job, once it has the results of all
            status = judge(self._findings, self._tests, self._attempt.settings.ignore).status
        else:
            tally = Tally(self._is_suite, self.compilations, self.launches, self._outcomes, self._findings, self._tests)
            conclusion = conclude(self._attempt.settings, tally, seconds)
            for event in conclusion.events:
                self._attempt.append(event)
            if conclusion.junit:
                self._attempt.add_artifacts({JUNIT_ARTIFACT: conclusion.junit})
            status = conclusion.status
        self._attempt.finish(status)
        return status

    def split(self, shards: Sequence[Shard]) -> None:
        """In place of `finish`. What the job has said while it collected stays."""
        self._flush()
        self._attempt.split(shards)

    def _flush(self) -> None:
        self.print(b"", final=True)
        whose = f"shard {self._attempt.shard.number}'s" if self._attempt.shard else "the job's"
        for kind, plural in _PLURALS.items():
            if self._kept[kind] < self._seen[kind]:
                self.warn(f"Only {self._kept[kind]:,} of {whose} {self._seen[kind]:,} {plural} are shown.")

    def _concluded(self, test: TestResult) -> TestResult:
        """So that those who follow the job's events see it as the verdict will."""
        counted = test.model_copy(update={"launches": self._test_launches.pop(test.name, 0)})
        [judged] = judge(self._test_errors.pop(test.name, []), [counted], self._attempt.settings.ignore).tests
        self._outcomes[judged.outcome] += 1
        return judged

    def _report_finding(self, finding: Finding, launch: int | None) -> None:
        if finding.compilation is not None:
            self._check_compilation(finding.compilation)
        if finding.kind == "service" and "error" not in self._statuses:
            log.error("Job %s: a sandbox reports a fault of the service: %r", self._attempt.job_id, finding)
        if finding.test is not None and self._judge(finding).errors:
            self._test_errors = {finding.test: [*self._test_errors.get(finding.test, []), finding][:_ERRORS_OF_A_TEST]}
        self._report(finding.model_copy(update={"launch": launch}))

    def _report(self, item: _Item) -> bool:
        """Whether it is kept. Past the caps, that is only if the job would otherwise not show why it failed."""
        values = [*(value for _, value in item), *(item.pipes.values() if isinstance(item, Launch) else ())]
        if not all(math.isfinite(value) for value in values if isinstance(value, float)):
            raise Misbehaviour("a number that is not finite")
        kind, item = type(item), self._tidy(item)
        self._seen[kind] += 1
        self._seen_bytes[kind] += len(item.model_dump_json())
        fraction = self._attempt.shard.fraction if self._attempt.shard else 1
        has_room = self._seen[kind] <= KEPT[kind] * fraction and self._seen_bytes[kind] <= _KEPT_BYTES * fraction
        if not has_room and self._judge(item).status in self._statuses:
            return False
        self._kept[kind] += 1
        self._keep(item)
        return True

    def _keep(self, item: _Item) -> None:
        verdict = self._judge(item)
        self._statuses.add(verdict.status)
        self._findings += verdict.findings
        self._tests += verdict.tests
        self._attempt.append(verdict.findings[0] if verdict.findings else item)

    def _judge(self, item: _Item) -> Verdict:
        findings = [item] if isinstance(item, Finding) else []
        return judge(findings, [item] if isinstance(item, TestResult) else [], self._attempt.settings.ignore)

    def _check_compilation(self, index: int) -> None:
        if not 0 <= index < self.compilations:
            raise Misbehaviour(f"a report on compilation {index}, which does not exist")

    def _tidy(self, item: _Item) -> _Item:
        texts = {field: _shorten(self._redactor.text(value)) for field, value in item if isinstance(value, str)}
        return item.model_copy(update=texts)


def _shorten(text: str) -> str:
    """From the middle: a traceback ends with its point, and a diagnostic starts with it."""
    if len(text) <= MESSAGE_CHARACTERS:
        return text
    half = MESSAGE_CHARACTERS // 2
    return f"{text[:half]}\n[{len(text) - 2 * half:,} characters left out]\n{text[-half:]}"
