import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from npubolt import Client
from npubolt.cli import main as cli
from tests.app.conftest import api
from tests.app.harness import TOKEN, running_api
from tests.store.samples import add_compilation

__all__ = ["api"]


@pytest.fixture(scope="module")
def shared_api(tmp_path_factory):
    with running_api(tmp_path_factory.mktemp("data"), jobs_per_minute=100_000) as api:
        yield api


@pytest.fixture
def client(api):
    with Client(api.url, TOKEN) as client:
        yield client


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes files into a fresh current folder."""
    folder = tmp_path / "project"
    folder.mkdir()
    monkeypatch.chdir(folder)

    def write(files):
        for name, content in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(content.encode() if isinstance(content, str) else content)

    return write


@pytest.fixture
def npubolt(api, monkeypatch, capsys, write):
    """Runs the command, and gives its exit code and output. A worker ends a job for each of `outcomes`."""
    monkeypatch.setenv("NPUBOLT_URL", api.url)
    monkeypatch.setenv("NPUBOLT_TOKEN", TOKEN)
    for name in ("FORCE_COLOR", "GITHUB_SHA", "CI_COMMIT_SHA"):
        monkeypatch.delenv(name, raising=False)
    write({"add.py": "\ufeffimport torch\r\n\x0c\r\nx = tl.load(p)  # 读取\r\n", "k.mlir": "module {}", "x.npy": "x"})

    def work(outcomes):
        for status, items in outcomes:
            attempt = api.claim()
            add_compilation(attempt)
            for item in items:
                attempt.append(item)
            attempt.finish(status)

    def npubolt(*words, outcomes=()):
        monkeypatch.setattr(sys, "argv", ["npubolt", *words])
        with ThreadPoolExecutor() as pool, pytest.raises(SystemExit) as raised:
            pool.submit(work, outcomes)
            cli.main()
        return raised.value.code, "".join(capsys.readouterr())

    return npubolt
