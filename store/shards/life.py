"""The steps in the life of a job that is split.

A job with `shards` is claimed like any other, and collects its tests. Then it gives up its lease, and queues a row of
`jobs` for each shard. Such a row is claimed, fenced, lost and rerun as a job is, and keeps its results to itself. The
transaction that ends it moves them to the whole job and deletes the row, and the last of these ends the job. So the
job's events are only ever added to, and hold each shard's results once.
"""

from collections.abc import Sequence

from sqlalchemy import func, select

from npubolt.formats.junit import JUNIT_ARTIFACT
from npubolt.models.events import EventData
from npubolt.models.request import JobSettings
from npubolt.models.result import Compilation, Finding, Launch, Shards, Status, TestResult
from store import admission
from store.backend import JobChange, shard_id
from store.conclusion import Tally, conclude
from store.content.blobs import Blobs
from store.shards import artifacts
from store.shards.plan import Shard
from store.shards.results import move_results
from store.tables import JobRow, ShardRow


def split(change: JobChange, shards: Sequence[Shard]) -> None:
    """Each shard takes a turn of its own, so that other people wait no longer than they would for so many jobs."""
    job, session = change.job, change.session
    job.attempt += 1  # the one that collected has no more to say
    job.lease_expires_at = job.worker = None
    same = {column: getattr(job, column) for column in ("name", "person", "project", "target", "settings", "route")}
    same |= {"status": "queued", "whole": job.id, "created_at": change.database.time(session)}
    for turn, shard in enumerate(shards, admission.next_turn(session, job.person)):
        session.add(JobRow(id=shard_id(job.id, shard.number), turn=turn, **same))
        plan = shard.model_dump(mode="json")
        session.add(ShardRow(id=shard_id(job.id, shard.number), job_id=job.id, tests=len(shard.tests), plan=plan))
    _announce(change)


def count_tests(change: JobChange, events: Sequence[EventData]) -> None:
    """Lets those who follow the whole job see what a shard has just stored."""
    if change.whole and (tests := [event for event in events if isinstance(event, TestResult)]):
        row = change.session.get_one(ShardRow, change.job.id)
        row.done += len(tests)
        row.failed += sum(test.outcome == "failed" for test in tests)
        _announce(change.whole)


def requeue(change: JobChange) -> None:
    """For a job or a shard."""
    change.requeue()
    if change.whole:
        row = change.session.get_one(ShardRow, change.job.id)
        row.done, row.failed, row.reruns = 0, 0, row.reruns + 1
        _announce(change.whole)


def end(change: JobChange, status: Status, blobs: Blobs) -> None:
    """For a job or a shard. A shard's own status counts for nothing: the job is judged by the results of all."""
    if not (whole := change.whole):
        change.end(status)
        return
    number = change.session.get_one(ShardRow, change.job.id).plan["number"]
    profiles = artifacts.profile_numbers(change, whole)
    compilations = move_results(change, whole, profiles)
    artifacts.move(change, whole, number, profiles)
    artifacts.move_tunings(change, whole, blobs, profiles, compilations)
    _retire(change)
    if _announce(whole):
        _conclude(whole, blobs)


def cancel(change: JobChange) -> None:
    """For a job, split or not. It keeps what its shards have reported so far."""
    for shard in change.shards():
        move_results(shard, change, profiles={})
        _retire(shard)
    change.end("cancelled")


def _retire(shard: JobChange) -> None:
    shard.session.get_one(ShardRow, shard.job.id).plan = {}
    shard.delete()


def _announce(whole: JobChange) -> bool:
    """Returns whether every shard has ended."""
    rows = whole.session.scalars(select(ShardRow).filter_by(job_id=whole.job.id)).all()
    sums = {name: sum(getattr(row, name) for row in rows) for name in ("reruns", "tests", "done", "failed")}
    left = whole.session.execute(select(func.count()).where(JobRow.whole == whole.job.id)).scalar_one()
    whole.record([Shards(count=len(rows), ended=len(rows) - left, **sums)])
    return not left


def _conclude(whole: JobChange, blobs: Blobs) -> None:
    events = whole.events()
    tests = [event for event in events if isinstance(event, TestResult)]
    tally = Tally(
        is_suite=True,
        compilations=sum(isinstance(event, Compilation) for event in events),
        launches=sum(isinstance(event, Launch) for event in events),
        findings=[event for event in events if isinstance(event, Finding)],
        tests=tests,
    )
    tally.outcomes.update(test.outcome for test in tests)
    seconds = whole.database.time(whole.session) - (whole.job.started_at or whole.job.created_at)
    conclusion = conclude(JobSettings.model_validate(whole.job.settings), tally, seconds)
    whole.record(conclusion.events)
    artifacts.unite(whole)
    if conclusion.junit:
        artifacts.write(whole, blobs, JUNIT_ARTIFACT, conclusion.junit)
    whole.end(conclusion.status)
