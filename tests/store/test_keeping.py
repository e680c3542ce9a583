"""What is stored outlasts a power cut and a backup."""

import os

import pytest
from sqlalchemy import update

from store.errors import Conflict
from store.tables import BlobRow, JobRow
from tests.store.samples import blob_files, submit


def test_a_submission_is_on_the_disk_before_it_is_answered(store, monkeypatch):
    synced, fsync = [], os.fsync

    def watched(descriptor):
        assert store.jobs.census()[0] == {}
        synced.append(os.fstat(descriptor).st_ino)
        fsync(descriptor)

    monkeypatch.setattr(os, "fsync", watched)
    submit(store)
    [file] = blob_files(store)
    assert set(synced) == {path.stat().st_ino for path in (file, *file.parents[:2])}
    question, durable = ("PRAGMA synchronous", 2) if store.database.is_sqlite else ("SHOW synchronous_commit", "on")
    with store.database.engine.connect() as connection:
        assert connection.exec_driver_sql(question).scalar() == durable


def test_during_a_backup_no_file_goes_and_retention_waits(store):
    job_ids = [submit(store, {"a.bin": os.urandom(1000)}) for _ in range(3)]
    with store.database.write() as session:
        session.execute(update(JobRow).values(status="passed", finished_at=0))
        session.execute(update(BlobRow).values(stored_at=0))
    store.settings.retention_bytes = 2500
    store.blobs.backup.start(3600)
    store.jobs.delete(job_ids[0])
    store.blobs.free_abandoned()
    assert (store.retention.enforce(), len(blob_files(store))) == (0, 3)
    store.blobs.backup.stop()
    assert (store.retention.enforce(), len(blob_files(store))) == (0, 2)


def test_a_backup_that_took_too_long_holds_nothing_and_says_so(store):
    store.blobs.backup.start(-1)
    store.jobs.delete(submit(store))
    assert blob_files(store) == []
    for _ in range(2):
        with pytest.raises(Conflict, match="may lack files"):
            store.blobs.backup.stop()
