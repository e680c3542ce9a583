"""The real service, as `npubolt-server serve` starts it, and the servers that a team's service needs."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest


@dataclass
class Service:
    url: str
    token: str
    data_dir: Path
    scratch_dir: Path
    process: subprocess.Popen

    @property
    def client(self):
        from npubolt.client import Client

        return Client(self.url, self.token)


@pytest.fixture(scope="session")
def start_service(tmp_path_factory):
    """`with start_service(job_seconds=3) as service:` runs one with those settings."""

    @contextmanager
    def start(**settings):
        folder = tmp_path_factory.mktemp("service")
        settings = {"data_dir": folder / "data", "scratch_dir": folder / "scratch"} | settings
        environment = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("NPUBOLT_") or name == "NPUBOLT_CACHE_DIR"
        }
        environment |= {f"NPUBOLT_{name.upper()}": str(value) for name, value in settings.items()}
        command = [sys.executable, "-P", "-m", "app", "serve", "--port", "0"]
        log = folder / "server.log"
        with (
            log.open("w") as errors,
            subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=errors, text=True) as process,
        ):
            try:
                greetings = (re.search(r"listening on (\S+)", line) for line in process.stdout)
                greeting = next(filter(None, greetings), None)
                assert greeting, log.read_text()
                token = (settings["data_dir"] / "token").read_text().strip()
                yield Service(greeting[1], token, settings["data_dir"], settings["scratch_dir"], process)
            finally:
                process.terminate()

    return start


@pytest.fixture(scope="session")
def service(start_service):
    with start_service() as service:
        yield service


@pytest.fixture(scope="session")
def client(service):
    return service.client


@pytest.fixture(scope="session")
def installed():
    """`with installed(): ...` skips the test if a program is missing, or under CI fails it."""

    @contextmanager
    def installed():
        from benchmarks.servers import NotInstalled

        try:
            yield
        except NotInstalled as error:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{error}. See docs/team.md, under Tests.")

    return installed


@pytest.fixture(scope="session")
def postgres(installed):
    from benchmarks.servers import Postgres

    with installed(), Postgres(durable=False) as server:
        yield server


@pytest.fixture(scope="session")
def redis(installed):
    from benchmarks.servers import Redis

    with installed(), Redis() as server:
        yield server


@pytest.fixture(scope="session")
def s3(installed):
    from benchmarks.servers import S3

    with installed(), S3() as server:
        yield server


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def new_database(request):
    """Gives the `database_url` of an empty database. Whatever uses it runs on both kinds."""
    return request.getfixturevalue("postgres").new_database if request.param == "postgresql" else lambda: None
