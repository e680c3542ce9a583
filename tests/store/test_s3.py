import os
from contextlib import closing

import pytest

from store.errors import ArtifactsUnavailable
from store.settings import Settings
from store.store import Store
from store.work.attempt import LeaseLost
from tests.store.samples import add_compilation, submit
from tests.support import databases


@pytest.fixture
def open_store(s3, tmp_path, monkeypatch):
    for name, value in s3.environment.items():
        monkeypatch.setenv(name, value)

    def open_store(url):
        store = Store(Settings(data_dir=tmp_path, artifact_url=url, database_url=databases.url_for(tmp_path)))
        store.migrate()
        return closing(store)

    return open_store


def test_files_of_any_size_are_stored_read_and_freed(s3, open_store, tmp_path):
    files = {"empty": b"", "add.py": b"print(1)", "large.bin": os.urandom(20_000_000)}
    with open_store(f"{s3.url}/sizes") as store:
        store.blobs.check()
        for _ in range(2):  # the second time, nothing may be remembered of the files that were freed
            job_id = submit(store, files)
            add_compilation(attempt := store.queue.claim())
            attempt.write_files(tmp_path / job_id)
            assert {path.name: path.read_bytes() for path in (tmp_path / job_id).iterdir()} == files
            assert {name: b"".join(store.results.open_artifact(job_id, f"source/{name}")[1]) for name in files} == files
            assert store.results.dump(job_id, 0, 1).ir == "add after"
            assert 20_000_000 < store.blobs.stored_bytes() < 20_010_000
            store.jobs.delete(job_id)
            assert list((s3.folder / "data/npubolt/artifacts/sizes").rglob("*.zst")) == []


def test_a_missing_bucket_takes_no_job(open_store):
    with open_store("s3://misspelt/artifacts") as store:
        for use in (store.blobs.check, lambda: submit(store)):
            with pytest.raises(ArtifactsUnavailable):
                use()
        assert store.queue.claim() is None


def test_an_outage_costs_a_job_no_attempt_and_a_missing_file_is_named(s3, open_store, tmp_path):
    with open_store(f"{s3.url}/outage") as store, open_store("s3://misspelt/artifacts") as broken:
        job_id = submit(store)
        broken.settings.lease_seconds = 0.01
        for _ in range(store.settings.max_attempts):
            with pytest.raises(LeaseLost):
                add_compilation(broken.queue.claim())
            store.queue.sweep()
        assert store.jobs.get(job_id).status == "queued"
        with open_store(f"{s3.url}/other") as other, pytest.raises(OSError, match="do not share one NPUBOLT_ARTIFACT"):
            other.queue.claim().write_files(tmp_path / "job")
