"""The one judgement of a job. Its status, its exit code, its tests' outcomes and every report of it come from here."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

from npubolt.models.result import Finding, FindingKind, Job, Status, TestResult

NEVER_IGNORED: tuple[FindingKind, ...] = ("exception", "limit", "nothing-to-run", "package", "service")
"""These mean that some or all of the job did not run, so that there is nothing to pass."""
NO_LAUNCH = Finding(
    kind="unchecked",
    severity="warning",
    message="The tests passed without launching a kernel, so they say nothing of any. A library may have fallen back "
    "to torch's own operators.",
)


@dataclass(frozen=True)
class Verdict:
    status: Status
    findings: list[Finding]
    """All of them, with `ignored` set."""
    tests: list[TestResult]
    """All of them. One during which an error arose has failed, whatever its assertions said."""

    @property
    def errors(self) -> list[Finding]:
        """The findings that fail the job."""
        return [finding for finding in self.findings if _fails(finding)]

    @property
    def failed_tests(self) -> list[TestResult]:
        return [test for test in self.tests if test.outcome == "failed"]

    @property
    def errors_outside_tests(self) -> list[Finding]:
        """Those for which no failed test stands."""
        failed = {test.name for test in self.failed_tests}
        return [error for error in self.errors if error.test not in failed]

    @property
    def exit_code(self) -> int:
        return {"passed": 0, "failed": 1}.get(self.status, 2)


def judge(findings: Iterable[Finding], tests: Iterable[TestResult], ignore: Collection[str]) -> Verdict:
    """The order of neither matters, and judging a verdict's own findings and tests again changes nothing."""
    excused = set(ignore).difference(NEVER_IGNORED)
    marked = [finding.model_copy(update={"ignored": finding.kind in excused}) for finding in findings]
    errors: dict[str | None, list[Finding]] = defaultdict(list)
    for finding in filter(_fails, marked):
        errors[finding.test].append(finding)
    judged = [_with_errors(test, errors.get(test.name, [])) for test in tests]
    if any(error.kind == "service" for group in errors.values() for error in group):
        return Verdict("error", marked, judged)
    return Verdict("failed" if errors or any(test.outcome == "failed" for test in judged) else "passed", marked, judged)


def verdict_of(job: Job) -> Verdict:
    """With the job's own status, which also knows of a queue and of cancellation."""
    return replace(judge(job.findings, job.tests, job.settings.ignore), status=job.status)


def nothing_to_run(script: str | None) -> Finding:
    return Finding(
        kind="nothing-to-run",
        file=script,
        message="The script ended without launching a kernel, so nothing was compiled or tested. Call one, as in "
        "kernel[grid](...), add a test_ function that does, or describe its arguments in `launch`.",
    )


def describe(finding: Finding) -> str:
    place = ":".join(str(part) for part in (finding.file, finding.line) if part)
    return f"{place}{': ' * bool(place)}{finding.kind}: {finding.message.strip()}"


def _fails(finding: Finding) -> bool:
    return finding.severity == "error" and not finding.ignored


def _with_errors(test: TestResult, errors: list[Finding]) -> TestResult:
    if not errors or (test.outcome == "failed" and test.message):
        return test
    return test.model_copy(update={"outcome": "failed", "message": "\n".join(map(describe, errors))})
