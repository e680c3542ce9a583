from contextlib import closing

import pytest
from sqlalchemy import delete, update

from store.settings import Settings
from store.store import Store
from store.tables import Base, ProjectRow, UserRow


@pytest.fixture(scope="module")
def database_url(new_database):
    return new_database()


@pytest.fixture
def store(tmp_path, database_url):
    with closing(Store(Settings(data_dir=tmp_path / "数据 100%", database_url=database_url))) as store:
        store.migrate()
        yield store
        # Emptying a database is many times quicker than making one.
        kept = {"users": UserRow.name == "admin", "projects": ProjectRow.name == "default"}
        with store.database.write() as session:
            for table in reversed(Base.metadata.sorted_tables):
                session.execute(delete(table).where(~kept[table.name]) if table.name in kept else delete(table))
            session.execute(update(UserRow).values(rested_at=0))
