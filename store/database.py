"""Transactions, and all that differs between SQLite and PostgreSQL."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sqlalchemy import URL, Connection, Double, create_engine, event, literal_column, make_url, select, text
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.orm import Session

from store.tables import Base

_CLOCKS = {
    "sqlite": "((julianday('now') - 2440587.5) * 86400.0)",
    "postgresql": "CAST(extract(epoch FROM clock_timestamp()) AS double precision)",
}
_POSTGRES: dict[str, Any] = {
    "pool_pre_ping": True,
    "pool_size": 15,
    "max_overflow": 0,  # connections past the pool would be opened anew for each transaction
    "connect_args": {"connect_timeout": 5, "tcp_user_timeout": 15_000, "keepalives_idle": 10, "keepalives_interval": 5},
}


class Database:
    def __init__(self, url: str | URL) -> None:
        self.is_sqlite = make_url(url).get_backend_name() == "sqlite"
        self.engine = create_engine(url, **({} if self.is_sqlite else _POSTGRES))
        self.now = literal_column(_CLOCKS[self.engine.dialect.name], Double)
        """The one clock that all hosts share."""
        self._writer = self.engine.execution_options(writing=True)
        # PostgreSQL takes a new snapshot for each statement anyway. A transaction would cost a read two more round
        # trips, and its rollback would make the driver forget all prepared statements.
        self._reader = self.engine if self.is_sqlite else self.engine.execution_options(isolation_level="AUTOCOMMIT")
        if self.is_sqlite:
            event.listen(self.engine, "connect", _configure_sqlite)
            event.listen(self.engine, "begin", _begin_sqlite)
        else:
            event.listen(self.engine, "connect", _configure_postgres)

    def time(self, session: Session) -> float:
        return float(session.execute(select(self.now)).scalar_one())

    def lock_schema(self, session: Session) -> None:
        """Makes processes that start together migrate one by one. In SQLite every writer is alone already."""
        if not self.is_sqlite:
            session.execute(text("SELECT pg_advisory_xact_lock(hashtext('npubolt schema'))"))

    def read(self) -> Session:
        return Session(self._reader)

    @contextmanager
    def write(self) -> Iterator[Session]:
        with Session(self._writer, expire_on_commit=False) as session, session.begin():
            yield session

    def upsert(self, table: type[Base]) -> sqlite.Insert | postgresql.Insert:
        """An INSERT that takes ON CONFLICT."""
        return sqlite.insert(table) if self.is_sqlite else postgresql.insert(table)


def _configure_postgres(connection: Any, _record: Any) -> None:
    # A process that freezes, or is cut off, must not keep its job's row from the sweeper.
    connection.execute("SET idle_in_transaction_session_timeout = '60s'")
    # A prepared statement's one plan for all values reads the whole history when a label is common.
    connection.execute("SET plan_cache_mode = force_custom_plan")
    connection.commit()


def _configure_sqlite(connection: sqlite3.Connection, _record: Any) -> None:
    connection.isolation_level = None  # `_begin_sqlite` opens transactions instead of the driver
    # With less than FULL, a power cut undoes commits that have been answered.
    for pragma in ("busy_timeout=30000", "journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON"):
        connection.execute(f"PRAGMA {pragma}")


def _begin_sqlite(connection: Connection) -> None:
    # A transaction that reads and only then asks for the write lock fails at once if another has written since.
    connection.exec_driver_sql("BEGIN IMMEDIATE" if connection.get_execution_options().get("writing") else "BEGIN")
