import errno
import hashlib
import io
import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import update

from npubolt.models.result import JobFilter
from store.tables import BlobRow
from tests.store.samples import add_compilation, blob_files, submit


def read(store, job_id, name):
    return b"".join(store.results.open_artifact(job_id, name)[1])


def test_equal_contents_are_stored_once_and_compressed(store):
    content = b"0123456789" * 500_000
    job_id = submit(store, {"a.bin": content, "b.bin": io.BytesIO(content)})
    [file] = blob_files(store)
    assert file.stem == hashlib.sha256(content).hexdigest()
    assert file.stat().st_size < len(content) / 100
    assert read(store, job_id, "source/b.bin") == content


def test_a_deleted_job_frees_only_what_no_other_uses(store):
    first, second = submit(store, {"add.py": b"shared", "own.py": b"own"}), submit(store, {"add.py": b"shared"})
    add_compilation(store.queue.claim(), bundle=b"bundle", cache_key="key")
    store.queue.claim().reuse_compilation("key")
    count = len(blob_files(store))
    store.jobs.delete(first)
    assert len(blob_files(store)) == count - 1
    assert read(store, second, "source/add.py") == b"shared"
    assert read(store, second, "compilations/0/final.mlir") == b"final add"
    assert store.results.dump(second, 0, 1).ir == "add after"
    store.jobs.delete(second)
    assert blob_files(store) == []
    submit(store)
    assert store.queue.claim().reuse_compilation("key") is None


def test_a_blob_that_is_freed_while_another_job_takes_it_up_survives(store, monkeypatch):
    first = submit(store, {"add.py": b"shared"})
    stage = store.blobs.stage

    def stage_then_delete(contents):
        blobs = stage(contents)
        store.jobs.delete(first)
        assert blob_files(store) == []
        return blobs

    monkeypatch.setattr(store.blobs, "stage", stage_then_delete)
    assert read(store, submit(store, {"add.py": b"shared"}), "source/add.py") == b"shared"


def test_threads_that_submit_and_delete_the_same_file_never_lose_it(store):
    def cycle(_):
        job_id = submit(store, {"add.py": b"shared"})
        content = read(store, job_id, "source/add.py")
        store.jobs.delete(job_id)
        return content

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(cycle, range(60))) == {b"shared"}
    assert blob_files(store) == []


def test_a_failed_write_leaves_no_file_and_no_job(store, monkeypatch):
    def full(_descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        submit(store)
    assert (blob_files(store), store.jobs.page(JobFilter()).jobs) == ([], [])


def test_what_a_crash_left_behind_is_swept_once_it_is_old(store):
    job_id = submit(store, {"add.py": b"used"})
    store.blobs.stage([b"abandoned"])
    partial = store.settings.data_dir / "artifacts/incoming/partial"
    partial.write_bytes(b"par")
    store.blobs.free_abandoned()
    assert len(blob_files(store)) == 3
    with store.database.write() as session:
        session.execute(update(BlobRow).values(stored_at=0))
    os.utime(partial, (0, 0))
    store.blobs.free_abandoned()
    assert len(blob_files(store)) == 1
    assert read(store, job_id, "source/add.py") == b"used"
