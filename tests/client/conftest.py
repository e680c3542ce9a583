import pytest

from tests.app.conftest import api, shared_api

__all__ = ["api", "shared_api"]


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
