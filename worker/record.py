"""What a job has said so far: checked, capped, passed on to the store, and summed up as a status."""

import logging
import math
from collections import Counter
from collections.abc import Collection
from typing import Literal

from npubolt.models.result import SPEED_ADVICE, Finding, Launch, TestResult
from store.work.attempt import Attempt
from worker.redact import Redactor

log = logging.getLogger(__name__)

MESSAGE_CHARACTERS = 20_000
KEPT = {Finding: 1_000, Launch: 10_000, TestResult: 50_000}
_KEPT_BYTES = 16_000_000
_PLURALS = {Finding: "findings", Launch: "launches", TestResult: "test results"}
_NOTHING_TO_RUN = (
    "The job compiled no kernel and ran no test. Launch a kernel in the script (`kernel[grid](...)`), "
    "add a test function (`def test_...`), or describe a launch in the request's `launch`."
)


class Misbehaviour(Exception):
    """The job sandbox sent what our host side never would."""


class Record:
    def __init__(self, attempt: Attempt, redactor: Redactor) -> None:
        self._attempt = attempt
        self._redactor = redactor
        self.compilations = 0
        self._seen: Counter[type] = Counter()
        self._kept: Counter[type] = Counter()
        self._kept_bytes: Counter[type] = Counter()
        self._tested = False
        self._status: Literal["passed", "failed", "error"] = "passed"

    @property
    def launches(self) -> int:
        return self._seen[Launch]

    def print(self, data: bytes, final: bool = False) -> None:
        if text := self._redactor.stream(data, final):
            self._attempt.append(text)

    def report(self, item: Finding | Launch | TestResult) -> None:
        """For what the job sandbox says. Past the caps an item still decides the status, but is not kept."""
        self._check(item)
        if isinstance(item, Finding):
            # What was found in a launch comes right after it.
            of_launch = item.program is not None or item.kind in (*SPEED_ADVICE, "wrong-result", "precision")
            follows_launch = of_launch and 0 < self._kept[Launch] == self._seen[Launch]
            item.launch = self._kept[Launch] - 1 if follows_launch else None
        before = self._status
        self._judge(item)
        kind, item = type(item), self._tidy(item)
        self._seen[kind] += 1
        self._kept_bytes[kind] += len(item.model_dump_json())
        has_room = self._seen[kind] <= KEPT[kind] and self._kept_bytes[kind] <= _KEPT_BYTES
        if has_room or self._status != before:  # a job always shows why it failed
            self._kept[kind] += 1
            self._attempt.append(item)
        if self._status == "error" and before != "error":
            log.error("Job %s: a sandbox reports a fault of the service: %r", self._attempt.job_id, item)

    def fail(self, finding: Finding) -> None:
        """For what cut the job short, which `ignore` cannot excuse."""
        self._judge(finding, ignore=())
        self._attempt.append(self._tidy(finding))

    def warn(self, message: str) -> None:
        self._attempt.append(Finding(kind="limit", severity="warning", message=message))

    def finish(self) -> str:
        self.print(b"", final=True)
        for kind, plural in _PLURALS.items():
            if self._kept[kind] < self._seen[kind]:
                self.warn(f"Only {self._kept[kind]:,} of the job's {self._seen[kind]:,} {plural} are shown.")
        if self._status == "passed" and not (self.compilations or self._tested):
            self.fail(Finding(kind="nothing-to-run", message=_NOTHING_TO_RUN))
        self._attempt.finish(self._status)
        return self._status

    def _check(self, item: Finding | Launch | TestResult) -> None:
        if isinstance(item, Launch) and not 0 <= item.compilation < self.compilations:
            raise Misbehaviour(f"a launch of compilation {item.compilation}, which does not exist")
        values = [*(value for _, value in item), *(item.pipes.values() if isinstance(item, Launch) else ())]
        if not all(math.isfinite(value) for value in values if isinstance(value, float)):
            raise Misbehaviour("a number that is not finite")

    def _judge(self, item: Finding | Launch | TestResult, ignore: Collection[str] | None = None) -> None:
        if ignore is None:
            ignore = set(self._attempt.settings.ignore) - {"exception", "service"}
        if isinstance(item, TestResult):
            self._tested |= item.outcome != "skipped"
            failed = item.outcome == "failed"
        else:
            failed = isinstance(item, Finding) and item.severity == "error" and item.kind not in ignore
        if failed and isinstance(item, Finding) and item.kind == "service":
            self._status = "error"
        elif failed and self._status == "passed":
            self._status = "failed"

    def _tidy(self, item: Finding | Launch | TestResult) -> Finding | Launch | TestResult:
        texts = {field: _shorten(self._redactor.text(value)) for field, value in item if isinstance(value, str)}
        return item.model_copy(update=texts)


def _shorten(text: str) -> str:
    """From the middle: a traceback ends with its point, and a diagnostic starts with it."""
    if len(text) <= MESSAGE_CHARACTERS:
        return text
    half = MESSAGE_CHARACTERS // 2
    return f"{text[:half]}\n[{len(text) - 2 * half:,} characters left out]\n{text[-half:]}"
