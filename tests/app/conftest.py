import pytest

from tests.app.harness import emptied_afterwards, running_api


@pytest.fixture(scope="module")
def shared_api(tmp_path_factory, new_database):
    with running_api(tmp_path_factory.mktemp("data"), database_url=new_database()) as api:
        yield api


@pytest.fixture
def api(shared_api):
    with emptied_afterwards(shared_api):
        yield shared_api
