import sys
import textwrap
import time
from pathlib import Path

import pytest

from npubolt import cli
from npubolt.events import Stdout


@pytest.fixture(scope="session")
def add_py():
    return (Path(__file__).parents[1] / "cases" / "add.py").read_text()


@pytest.fixture(scope="session")
def run():
    """Submits a script, and by default waits for its result."""

    def run(client, script, wait=120, **settings):
        return client.submit(files={"main.py": textwrap.dedent(script)}, wait=wait, **settings)

    return run


@pytest.fixture(scope="session")
def first_line():
    """Follows a running job until it has printed a line."""

    def first_line(client, job):
        text = ""
        for event in client.events(job.id):
            text += event.data.text if isinstance(event.data, Stdout) else ""
            if "\n" in text:
                return text.partition("\n")[0]
        raise AssertionError(client.job(job.id))

    return first_line


@pytest.fixture(scope="session")
def eventually():
    def eventually(condition):
        deadline = time.monotonic() + 30
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.02)

    return eventually


@pytest.fixture
def npubolt(service, monkeypatch, capsys):
    monkeypatch.setenv("NPUBOLT_URL", service.url)
    monkeypatch.setenv("NPUBOLT_TOKEN", service.token)
    monkeypatch.delenv("FORCE_COLOR", raising=False)

    def npubolt(*words, code=0):
        monkeypatch.setattr(sys, "argv", ["npubolt", *words])
        with pytest.raises(SystemExit) as raised:
            cli.main()
        assert raised.value.code == code
        return "".join(capsys.readouterr())

    return npubolt
