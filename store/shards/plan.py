"""Which tests each shard runs. It is decided once and stored, so no shard or rerun can see it differently."""

import hashlib
import json
import statistics
from collections.abc import Collection, Mapping, Sequence
from typing import Literal

from pydantic import BaseModel
from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from npubolt.formats.junit import JUNIT_ARTIFACT
from npubolt.models.request import JobSettings
from npubolt.models.result import TestResult
from store.tables import EventRow, JobFileRow, JobRow

MOST_SHARDS = 256
WORTH_A_SHARD_SECONDS = 10
"""Each shard starts a sandbox and collects the suite, so `auto` gives none less to do than this."""
_UNKNOWN_SECONDS = 1.0
_LEAST_SECONDS, _MOST_SECONDS = 0.001, 86_400
_RUNS_OF_A_SHARD = 8
_JOBS_SEARCHED = 500
_SUITES_READ = 20
_RESULTS_READ = 200_000


class Shard(BaseModel):
    number: int
    """From 1."""
    count: int
    tests: list[str]
    collected: int
    digest: str
    """Of all the tests that the job collected."""
    reported: set[str]
    """The files that failed or were skipped while the job collected, which it has reported."""

    @property
    def fraction(self) -> float:
        """Its part of what a job may keep. A few long tests may report as much as many short ones."""
        return max(len(self.tests) / self.collected, 1 / self.count)


def shards_of(shares: Sequence[list[str]], tests: Collection[str], reported: set[str]) -> list[Shard]:
    common = {"count": len(shares), "collected": len(tests), "digest": digest(tests), "reported": reported}
    return [Shard.model_validate(common | {"number": n, "tests": share}) for n, share in enumerate(shares, 1)]


def digest(tests: Collection[str]) -> str:
    """A plugin may shuffle them."""
    return hashlib.sha256(json.dumps(sorted(tests)).encode()).hexdigest()


def earlier_seconds(session: Session, settings: JobSettings, tests: Collection[str]) -> dict[str, float]:
    """How long each took when it last ran in the project, in a job that did the same kind of work."""
    recent = select(JobRow.id).filter_by(project=settings.project).order_by(JobRow.number.desc()).limit(_JOBS_SEARCHED)
    is_suite = exists().where(JobFileRow.job_id == JobRow.id, ~JobFileRow.submitted, JobFileRow.name == JUNIT_ARTIFACT)
    suites = select(JobRow.id, JobRow.settings).where(JobRow.id.in_(recent), is_suite).order_by(JobRow.number.desc())
    alike = [job_id for job_id, other in session.execute(suites) if _work(other) == _work(dict(settings))]
    unknown, seconds, room = set(tests), {}, _RESULTS_READ
    for job_id in alike[:_SUITES_READ]:
        if not unknown or room <= 0:
            break
        for text in session.scalars(select(EventRow.json).filter_by(job_id=job_id, name="test")):
            room -= 1
            if (test := TestResult.model_validate_json(text)).name in unknown:
                unknown.remove(test.name)
                seconds[test.name] = min(max(test.seconds, _LEAST_SECONDS), _MOST_SECONDS)  # a sandbox said it
    return seconds


def _work(settings: Mapping[str, object]) -> list[object]:
    return [settings.get(name) or None for name in ("executor", "compile_only", "accuracy", "bisect")]


def divide(
    tests: Sequence[str], earlier: Mapping[str, float], wanted: int | Literal["auto"], slots: int, most: int
) -> list[list[str]]:
    """Shares of about equal time, the longest first. None is empty, so there may be fewer than were wanted."""
    usual = statistics.fmean(earlier.values()) if earlier else _UNKNOWN_SECONDS
    seconds = {test: earlier.get(test, usual) for test in tests}
    total = sum(seconds.values())
    count = max(1, min(most, min(slots, int(total / WORTH_A_SHARD_SECONDS)) if wanted == "auto" else wanted))
    shares = [_Tests() for _ in range(count)]
    for run in sorted(_runs(seconds, total / count / _RUNS_OF_A_SHARD), key=lambda run: -run.seconds):
        min(shares, key=lambda share: share.seconds).add(run.names, run.seconds)
    return [share.names for share in sorted(shares, key=lambda share: -share.seconds) if share.names]


class _Tests:
    def __init__(self) -> None:
        self.names: list[str] = []
        self.seconds = 0.0

    def add(self, names: list[str], seconds: float) -> None:
        self.names += names
        self.seconds += seconds


def _runs(seconds: Mapping[str, float], longest: float) -> list[_Tests]:
    """Neighbours stay together, since they mostly share kernels, tunings and fixtures."""
    runs: list[_Tests] = []
    for test, duration in seconds.items():
        if not runs or runs[-1].seconds + duration > longest:
            runs.append(_Tests())
        runs[-1].add([test], duration)
    return runs
