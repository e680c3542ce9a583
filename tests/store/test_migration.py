"""first_schema/ holds what the first schema's code stored for three jobs: a dump of each database, and the files."""

import shutil
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from npubolt.models.result import JobFilter
from store.history.search_index import is_declared
from store.settings import Settings
from store.store import Store
from store.tables import Base
from tests.app.harness import WORKER
from tests.store.samples import blob_files, expire_leases, submit
from tests.support.servers import program

FIRST = Path(__file__).with_name("first_schema")


@pytest.fixture
def store(tmp_path, new_database):
    shutil.copytree(FIRST / "artifacts", tmp_path / "artifacts")
    if url := new_database():
        restore = [program("psql"), "-X", "-v", "ON_ERROR_STOP=1", "-f", FIRST / "postgresql.sql", url]
        subprocess.run(restore, check=True, capture_output=True)
    else:
        with closing(sqlite3.connect(tmp_path / "npubolt.db")) as connection:
            connection.executescript((FIRST / "sqlite.sql").read_text())
    with closing(Store(Settings(data_dir=tmp_path, database_url=url))) as store:
        yield store


def test_the_first_schemas_data_opens_whole(store):
    store.migrate()
    with store.database.engine.connect() as connection:
        context = MigrationContext.configure(connection, opts={"include_name": is_declared})
        assert compare_metadata(context, Base.metadata) == []
    queued, running, finished = store.jobs.page(JobFilter()).jobs
    job = store.jobs.get(finished.id)
    assert (job.name, job.status, job.pinned, job.stdout) == ("finished", "failed", True, "printed\n")
    assert [finding.message for finding in job.findings] == ["A race."]
    assert store.results.dump(job.id, 0, 2).ir == "add after"
    assert {each.name: b"".join(store.results.chunks(each)) for each in store.results.artifacts(job.id)} == {
        "source/add.py": b"print(1)\n",
        "out.npy": b"output",
        "compilations/0/final.mlir": b"final add",
    }
    assert store.jobs.page(JobFilter(label=["commit=1a2b"], kernel="add"), projects=["内核"]).jobs == [finished]
    for text in ("FINISH", "commit=1a2b"):
        assert finished in store.jobs.page(JobFilter(text=text)).jobs
    assert store.people.projects() == ["default", "内核"]
    store.blobs.measure()
    assert store.blobs.stored_bytes() == sum(path.stat().st_size for path in blob_files(store))

    expire_leases(store)
    assert store.queue.sweep() == 1
    new = submit(store)
    attempts = [store.queue.claim(WORKER) for _ in range(3)]
    assert [attempt.job_id for attempt in attempts] == [running.id, queued.id, new]
    assert attempts[0].reuse_compilation("key") == (0, b"bundle")


def test_processes_that_start_together_migrate_once(store):
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda _: store.migrate(), range(3)))
    assert [user.name for user in store.people.users()] == ["admin"]
