import stat
from contextlib import closing

from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from npubolt.models.capabilities import Limits
from store.history.search_index import is_declared
from store.settings import Settings
from store.store import Store
from store.tables import Base
from tests.store.samples import submit


def test_models_and_migrations_agree(store):
    with store.database.engine.connect() as connection:
        context = MigrationContext.configure(connection, opts={"include_name": is_declared})
        assert compare_metadata(context, Base.metadata) == []


def test_migrating_again_keeps_jobs(store):
    job_id = submit(store)
    store.migrate()
    assert store.jobs.get(job_id).status == "queued"


def test_sqlite_uses_its_write_ahead_log(tmp_path):
    with closing(Store(Settings(data_dir=tmp_path))) as store, store.database.engine.connect() as connection:
        assert connection.exec_driver_sql("PRAGMA journal_mode").scalar() == "wal"


def test_the_data_folder_and_all_in_it_are_private(store):
    submit(store)
    folder = store.settings.data_dir
    assert {stat.S_IMODE(path.stat().st_mode) & 0o077 for path in (folder, *folder.iterdir())} == {0}


def test_every_limit_is_a_variable(monkeypatch):
    for name in Limits.model_fields:
        monkeypatch.setenv(f"NPUBOLT_{name.upper()}", "7")
    assert Settings().limits.model_dump() == dict.fromkeys(Limits.model_fields, 7)
