import random
from xml.etree import ElementTree

import pytest

from npubolt.formats.junit import Suite, junit
from npubolt.models.result import Finding, TestResult
from npubolt.models.verdict import NEVER_IGNORED, judge

KINDS = ["race", "assert", *NEVER_IGNORED]


@pytest.mark.parametrize("kind", NEVER_IGNORED)
def test_a_job_that_did_not_run_to_its_end_cannot_be_excused(kind):
    verdict = judge([Finding(kind=kind, message="...")], [], [kind])
    assert (verdict.status, verdict.exit_code) == (("error", 2) if kind == "service" else ("failed", 1))


def test_every_view_of_a_verdict_agrees():
    draw = random.Random(0)
    for _ in range(500):
        names = [f"a.py::test_{number}" for number in range(draw.randrange(4))]
        tests = [
            TestResult(name=name, outcome=draw.choice(["passed", "passed", "skipped", "failed"])) for name in names
        ]
        findings = [
            Finding(
                kind=draw.choice(KINDS),
                severity=draw.choice(["error", "warning"]),
                message="...",
                test=draw.choice([None, "a.py", *names]),
            )
            for _ in range(draw.randrange(3))
        ]
        ignore = draw.sample(KINDS, 2)
        verdict = judge(findings, tests, ignore)
        assert judge(verdict.findings, verdict.tests, ignore) == verdict
        assert judge(findings[::-1], tests[::-1], ignore).status == verdict.status
        guilty = {error.test for error in verdict.errors} | {test.name for test in tests if test.outcome == "failed"}
        assert {test.name for test in verdict.failed_tests} == guilty & set(names)
        report = ElementTree.fromstring(junit([Suite("job", "chip", verdict, 1)]))
        is_green = report.get("failures") == report.get("errors") == "0"
        assert is_green == (verdict.status == "passed") == (verdict.exit_code == 0) == (not guilty)
