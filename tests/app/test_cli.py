import socket
import stat
import sys
from contextlib import closing

import pytest

from app import cli, data_folder
from store.access.sessions import digest
from store.settings import Settings
from store.store import Store


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("NPUBOLT_DATA_DIR", str(tmp_path))
    monkeypatch.delenv("NPUBOLT_ADMIN_TOKEN", raising=False)
    monkeypatch.setattr(cli.signal, "signal", lambda *_: None)

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["npubolt-server", *words])
        cli.main()
        return capsys.readouterr().out

    return run


def test_the_token_is_made_once_and_kept_private(command, tmp_path):
    token = command("token")
    assert len(token) > 40
    assert command("token") == token == (tmp_path / "token").read_text()
    assert stat.S_IMODE((tmp_path / "token").stat().st_mode) == 0o600


def test_the_operators_token_is_not_written_down(command, tmp_path, monkeypatch):
    monkeypatch.setenv("NPUBOLT_ADMIN_TOKEN", "chosen")
    assert command("token") == "chosen\n"
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("NPUBOLT_JOB_SECONDS", "0", "NPUBOLT_JOB_SECONDS: Input should be greater than 0"),
        ("NPUBOLT_DATABASE_URL", "jobs.db", "NPUBOLT_DATABASE_URL: .*sqlite:///"),
    ],
)
def test_a_wrong_setting_is_named(command, monkeypatch, name, value, message):
    monkeypatch.setenv(name, value)
    with pytest.raises(SystemExit, match=message):
        command("migrate")


def test_a_damaged_database_is_reported_and_left_alone(command, tmp_path):
    (tmp_path / "npubolt.db").write_text("not a database" * 100)
    with pytest.raises(SystemExit, match="database cannot be used"):
        command("migrate")
    assert (tmp_path / "npubolt.db").read_text() == "not a database" * 100


def test_a_port_in_use_is_reported(command):
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        pytest.raises(SystemExit, match="Try another --host or --port"),
    ):
        command("serve", "--port", str(taken.getsockname()[1]))


def test_a_second_server_on_the_folder_points_to_the_first(command, tmp_path):
    with (
        data_folder.exclusive(tmp_path),
        data_folder.published(tmp_path, "http://127.0.0.1:1234"),
        pytest.raises(SystemExit, match=r"already using .*, at http://127.0.0.1:1234"),
    ):
        command("serve", "--port", "0")
    assert not (tmp_path / "url").exists()


def test_people_are_managed_without_a_server(command, tmp_path):
    command("project", "add", "kernels")
    with pytest.raises(SystemExit, match="no project 'kernel'"):
        command("user", "add", "dev", "--project", "kernel")
    first = command("user", "add", "dev", "--project", "kernels").strip()
    command("member", "set", "default", "dev", "admin")
    limited = command("token", "add", "dev", "ci", "--project", "default", "--role", "member").strip()
    assert command("member", "list", "kernels").split() == ["USER", "ROLE", "dev", "member"]
    with closing(Store(Settings(data_dir=tmp_path))) as store:
        assert store.tokens.caller(digest(first)).roles == {"kernels": "member", "default": "admin"}
        assert store.tokens.caller(digest(limited)).roles == {"default": "member"}
        command("token", "revoke", command("token", "list", "dev").splitlines()[-1].split()[0])
        assert store.tokens.caller(digest(limited)) is None
        command("user", "set", "dev", "--disabled")
        assert store.tokens.caller(digest(first)) is None
    with pytest.raises(SystemExit, match="A name has up to 64"):
        command("user", "add", "a/b")
    with pytest.raises(SystemExit, match="No worker on this host"):
        command("workers", "--check")


def test_a_teams_server_makes_no_token_of_its_own(command, monkeypatch, tmp_path):
    monkeypatch.setenv("NPUBOLT_BROKER_URL", "redis://127.0.0.1:1")
    with pytest.raises(SystemExit, match="token add admin"):
        command("token")
    assert list(tmp_path.iterdir()) == []
