import pytest

from tests.app.conftest import api
from tests.app.harness import running_api

__all__ = ["api"]


@pytest.fixture(scope="module")
def shared_api(tmp_path_factory):
    with running_api(tmp_path_factory.mktemp("data")) as api:
        yield api


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes files into a fresh current folder."""
    folder = tmp_path / "project"
    folder.mkdir()
    monkeypatch.chdir(folder)

    def write(files):
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)

    return write
