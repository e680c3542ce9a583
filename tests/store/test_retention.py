import os

from sqlalchemy import update

from npubolt.models.result import JobFilter, JobUpdate
from store.tables import JobRow
from tests.store.samples import add_compilation, blob_files, submit


def ended(store, days_ago, files=None):
    job_id = submit(store, files)
    attempt = store.queue.claim()
    if not attempt.reuse_compilation("key"):
        add_compilation(attempt, cache_key="key")
    attempt.finish("passed")
    with store.database.write() as session:
        earlier = JobRow.finished_at - days_ago * 86_400
        session.execute(update(JobRow).filter_by(id=job_id).values(finished_at=earlier, created_at=earlier))
    return job_id


def kept(store):
    store.retention.enforce()
    return [job.id for job in store.jobs.page(JobFilter()).jobs[::-1]]


def test_nothing_is_deleted_by_default(store):
    job_id = ended(store, 10_000)
    assert kept(store) == [job_id]


def test_age_spares_pinned_and_unfinished_jobs_and_what_they_use(store):
    store.settings.retention_days = 30
    _old, pinned, recent, queued = ended(store, 50), ended(store, 40), ended(store, 29), submit(store)
    store.jobs.update(pinned, JobUpdate(pinned=True))
    assert kept(store) == [pinned, recent, queued]
    assert store.results.dump(pinned, 0, 1).ir == "add after"
    assert b"".join(store.results.open_artifact(queued, "source/add.py")[1]) == b"print(1)\n"


def test_size_counts_stored_bytes_and_takes_the_oldest_until_they_fit(store):
    job_ids = [ended(store, days, {"x.bin": os.urandom(100_000) + bytes(900_000)}) for days in (5, 4, 3, 2, 0)]
    store.jobs.update(job_ids[0], JobUpdate(pinned=True))
    assert store.blobs.stored_bytes() == sum(path.stat().st_size for path in blob_files(store))
    store.settings.retention_bytes = 350_000
    assert kept(store) == [job_ids[0], *job_ids[3:]]
    assert 300_000 < sum(path.stat().st_size for path in blob_files(store)) <= 350_000
    store.settings.retention_bytes = 1
    assert kept(store) == [job_ids[0], job_ids[4]]
