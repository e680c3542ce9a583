"""The database of a service whose test names none: SQLite, or PostgreSQL under `pytest --postgresql`."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from tests.support.servers import Postgres

_servers: list[Postgres] = []


@contextmanager
def by_default(server: Postgres) -> Iterator[None]:
    _servers.append(server)
    yield
    _servers.pop()


@cache
def url_for(data_dir: Path) -> str | None:
    """The same each time, so that a service can be restarted. None is SQLite."""
    return _servers[-1].new_database() if _servers else None
