import sys

import pytest

from npubolt.cli import main as cli


@pytest.fixture(scope="session")
def http(service):
    with service.http() as http:
        yield http


@pytest.fixture
def npubolt(service, monkeypatch, capsys, tmp_path):
    """Runs the command in an empty folder, checks its exit code, and gives all that it printed."""
    monkeypatch.setenv("NPUBOLT_URL", service.url)
    monkeypatch.setenv("NPUBOLT_TOKEN", service.token)
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    monkeypatch.chdir(tmp_path)

    def npubolt(*words, code=0):
        monkeypatch.setattr(sys, "argv", ["npubolt", *words])
        with pytest.raises(SystemExit) as raised:
            cli.main()
        printed = "".join(capsys.readouterr())
        assert raised.value.code == code, printed
        return printed

    return npubolt
