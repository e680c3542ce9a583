"""The last word on a job, from all that it reported: in one attempt, or in all of its shards."""

import shlex
from collections import Counter
from dataclasses import dataclass, field

from npubolt.formats.junit import Suite, junit
from npubolt.models.events import Stdout
from npubolt.models.request import JobSettings
from npubolt.models.result import Finding, Status, TestResult
from npubolt.models.verdict import NO_LAUNCH, judge, nothing_to_run


@dataclass
class Tally:
    """The lists have what was kept, and the numbers may count more."""

    is_suite: bool = False
    compilations: int = 0
    launches: int = 0
    outcomes: Counter[str] = field(default_factory=Counter)
    findings: list[Finding] = field(default_factory=list)
    tests: list[TestResult] = field(default_factory=list)


@dataclass(frozen=True)
class Conclusion:
    status: Status
    events: list[Finding | Stdout]
    """To add to the job's."""
    junit: bytes | None


def conclude(settings: JobSettings, tally: Tally, seconds: float) -> Conclusion:
    verdict = judge(tally.findings, tally.tests, settings.ignore)
    events: list[Finding | Stdout] = []
    if verdict.status == "passed" and (emptiness := _emptiness(settings, tally)):
        verdict = judge([*tally.findings, emptiness], tally.tests, settings.ignore)
        events.append(verdict.findings[-1])
    if tally.outcomes:
        counts = ", ".join(f"{count} {outcome}" for outcome, count in sorted(tally.outcomes.items()))
        events.append(Stdout(text=f"{counts}\n"))
    if not tally.is_suite or verdict.status == "error":  # after a fault of ours the store may have no room
        return Conclusion(verdict.status, events, None)
    suite = Suite(settings.name or settings.entry or ".", settings.target, verdict, seconds, settings.labels)
    return Conclusion(verdict.status, events, junit([suite]))


def _emptiness(settings: JobSettings, tally: Tally) -> Finding | None:
    """What to say of a job that has not failed, if it did less than it seems."""
    if tally.outcomes["passed"]:
        return None if tally.launches or settings.compile_only else NO_LAUNCH
    if not tally.is_suite:
        return None if tally.compilations else nothing_to_run(settings.entry)
    # What a file compiles on import does not make up for a selection that matched nothing.
    selects = settings.select is not None or settings.args
    if tally.compilations and (tally.tests or not selects):
        return None
    if tally.tests:
        why = f"Every test was skipped, so nothing was compiled or tested. The first says: {tally.tests[0].message}"
    elif selects:
        selection = shlex.join(settings.args) if settings.select is None else settings.select
        why = f"No test matches the selection {selection!r}, so nothing was tested."
    else:
        why = (
            "pytest found no tests, so nothing was compiled or tested. Add test_ functions in files called "
            "test_*.py, or name a script as `entry`."
        )
    return Finding(kind="nothing-to-run", message=why)
