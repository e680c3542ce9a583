from contextlib import closing

import pytest

from store.settings import Settings
from store.store import Store


@pytest.fixture
def store(tmp_path):
    with closing(Store(Settings(data_dir=tmp_path / "数据 100%"))) as store:
        store.migrate()
        yield store
