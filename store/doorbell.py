"""Tells the API, at once, that a job has news. It is only a hint: listeners also poll, slowly."""

import asyncio
import logging
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from sqlalchemy import func, select
from sqlalchemy.exc import SQLAlchemyError

from store.database import Database

log = logging.getLogger(__name__)

_CHANNEL = "npubolt_news"


class Doorbell(Protocol):
    def ring(self, job_id: str) -> None: ...

    async def listen(self, answer: Callable[[str], None]) -> None:
        """Calls `answer` with the job of each ring, until it is cancelled."""


class PipeDoorbell:
    """A named pipe that carries job ids, one a line. SQLite's users are all on one host."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def ring(self, job_id: str) -> None:
        with suppress(OSError):  # nobody listens, or the listener is far behind
            descriptor = os.open(self._path, os.O_WRONLY | os.O_NONBLOCK)
            try:
                os.write(descriptor, f"{job_id}\n".encode())
            finally:
                os.close(descriptor)

    async def listen(self, answer: Callable[[str], None]) -> None:
        def read() -> None:
            with suppress(BlockingIOError):
                for job_id in os.read(descriptor, 1 << 20).decode().split():
                    answer(job_id)

        with suppress(FileExistsError):
            os.mkfifo(self._path, 0o600)
        # Being a writer too, the listener never sees an end of file.
        descriptor = os.open(self._path, os.O_RDWR | os.O_NONBLOCK)
        loop = asyncio.get_running_loop()
        loop.add_reader(descriptor, read)
        try:
            await loop.create_future()
        finally:
            loop.remove_reader(descriptor)
            os.close(descriptor)


class PostgresDoorbell:
    """LISTEN and NOTIFY, which reach every API process on every host."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def ring(self, job_id: str) -> None:
        with suppress(SQLAlchemyError), self._database.read() as session:  # whose statements commit at once
            session.execute(select(func.pg_notify(_CHANNEL, job_id)))

    async def listen(self, answer: Callable[[str], None]) -> None:
        import psycopg

        address = self._database.engine.url.set(drivername="postgresql").render_as_string(hide_password=False)
        while True:
            try:
                async with await psycopg.AsyncConnection.connect(address, autocommit=True) as connection:
                    await connection.execute(f"LISTEN {_CHANNEL}")
                    async for notice in connection.notifies():
                        answer(notice.payload)
            except psycopg.Error as error:
                log.warning("Cannot listen for news of jobs, and will try again: %s", error)
                await asyncio.sleep(1)
