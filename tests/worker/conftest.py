import pytest

from npubolt.models.request import JobSettings
from store.settings import Settings
from store.store import Store
from tests.support import databases


@pytest.fixture
def store(tmp_path):
    store = Store(Settings(data_dir=tmp_path / "data", database_url=databases.url_for(tmp_path / "data")))
    store.migrate()
    yield store
    store.close()


@pytest.fixture
def claim(store):
    """Submits a script straight to the store, and claims it."""

    def claim(script="", **settings):
        store.jobs.submit(JobSettings(entry="main.py", **settings), {"main.py": script.encode()})
        return store.queue.claim()

    return claim
