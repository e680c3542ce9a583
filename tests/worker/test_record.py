from pathlib import Path

import pytest

from npubolt.models.result import Finding, Launch, TestResult
from worker.record import KEPT, MESSAGE_CHARACTERS, Misbehaviour, Record
from worker.redact import Redactor


def finding(kind, **fields):
    return Finding(kind=kind, **{"message": "..."} | fields)


@pytest.fixture
def finish(store, claim):
    def finish(items, compilations=1, **settings):
        attempt = claim(**settings)
        record = Record(attempt, Redactor({Path("/srv/job"): "."}))
        record.compilations = compilations
        for item in items:
            record.launched(item, []) if isinstance(item, Launch) else record.report(item)
        record.finish()
        return store.jobs.get(attempt.job_id)

    return finish


@pytest.mark.parametrize(
    ("items", "ignore", "status"),
    [
        ([], [], "passed"),
        ([finding("race", severity="warning")], [], "passed"),
        ([finding("race")], [], "failed"),
        ([finding("race")], ["race"], "passed"),
        ([finding("race"), finding("assert")], ["race"], "failed"),
        ([finding("exception")], ["exception"], "failed"),
        ([TestResult(name="a", outcome="failed"), TestResult(name="b", outcome="passed")], [], "failed"),
        ([finding("service"), finding("race")], ["service"], "error"),
    ],
)
def test_status(finish, items, ignore, status):
    assert finish(items, ignore=ignore).status == status


@pytest.mark.parametrize(
    ("items", "status", "kinds"),
    [
        ([], "failed", ["nothing-to-run"]),
        ([TestResult(name="a", outcome="skipped")], "failed", ["nothing-to-run"]),
        ([TestResult(name="a", outcome="passed")], "passed", ["unchecked"]),
        ([finding("exception")], "failed", ["exception"]),
    ],
)
def test_a_job_that_compiled_nothing(finish, items, status, kinds):
    job = finish(items, compilations=0)
    assert (job.status, [found.kind for found in job.findings]) == (status, kinds)


def test_an_error_past_the_cap_still_fails_the_job_and_shows(finish):
    job = finish([finding("race", severity="warning")] * (KEPT[Finding] + 5) + [finding("assert")] * 2)
    assert job.status == "failed"
    assert [found.kind for found in job.findings[KEPT[Finding] :]] == ["assert", "limit"]
    assert job.findings[-1].message == "Only 1,001 of the job's 1,007 findings are shown."


def test_a_long_message_keeps_both_ends_and_loses_our_paths(finish):
    [found] = finish([finding("exception", message=f"/srv/job/a.py {'x' * 100_000} end")]).findings
    assert found.message.startswith("a.py x") and found.message.endswith("x end")
    assert len(found.message) < MESSAGE_CHARACTERS + 100


@pytest.mark.parametrize(
    "item",
    [
        Launch(kernel="add", grid=(1, 1, 1), compilation=1),
        Launch(kernel="add", grid=(1, 1, 1), compilation=-1),
        finding("race", compilation=1),
        TestResult(name="a", outcome="passed", seconds=float("nan")),
    ],
)
def test_impossible_reports_are_refused(finish, item):
    with pytest.raises(Misbehaviour):
        finish([item])
