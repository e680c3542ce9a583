"""The real service, as `npubolt-server serve` starts it, and the servers that a team's service needs."""

import os
from contextlib import contextmanager, nullcontext

import pytest

from tests.support import databases
from tests.support.servers import S3, NotInstalled, Postgres, Redis
from tests.support.service import serving


def pytest_addoption(parser):
    parser.addoption("--postgresql", action="store_true", help="give every service PostgreSQL in place of SQLite")


@pytest.fixture(scope="session", autouse=True)
def default_database(request):
    wanted = request.config.getoption("postgresql")
    with databases.by_default(request.getfixturevalue("postgres")) if wanted else nullcontext():
        yield


@pytest.fixture(scope="session")
def start_service(tmp_path_factory):
    """`with start_service(job_seconds=3) as service:` runs one with those settings."""
    return lambda **settings: serving(tmp_path_factory.mktemp("service"), **settings)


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
        try:
            yield
        except NotInstalled as error:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{error}. See docs/team.md, under Tests.")

    return installed


@pytest.fixture(scope="session")
def postgres(installed):
    with installed(), Postgres(durable=False) as server:
        yield server


@pytest.fixture(scope="session")
def redis(installed):
    with installed(), Redis() as server:
        yield server


@pytest.fixture(scope="session")
def s3(installed):
    with installed(), S3() as server:
        yield server


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def new_database(request):
    """Gives the `database_url` of an empty database. Whatever uses it runs on both kinds."""
    return request.getfixturevalue("postgres").new_database if request.param == "postgresql" else lambda: None
