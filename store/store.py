"""The store's front door."""

import errno
import shutil

from sqlalchemy import URL

from store.access.people import People
from store.access.sessions import Sessions
from store.access.shares import Shares
from store.access.tokens import Tokens
from store.backend import Backend
from store.content.blobs import Blobs
from store.database import Database
from store.disk import SpareRoom
from store.doorbell import Doorbell, PipeDoorbell, PostgresDoorbell
from store.history.comparisons import Comparisons
from store.history.jobs import Jobs
from store.history.results import Results
from store.history.retention import Retention
from store.settings import Settings
from store.work.queue import Queue
from store.work.workers import Workers


class Store:
    """Threads may share one; a forked child must open its own."""

    def __init__(self, settings: Settings) -> None:
        folder = settings.data_dir
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        # A folder that the operator made may be open to others, so what is in it is private too.
        if not settings.database_url and not (folder / "npubolt.db").exists():
            (folder / "npubolt.db").touch(mode=0o600)
        if not settings.artifact_url:
            (folder / "artifacts").mkdir(mode=0o700, exist_ok=True)
        self.settings = settings
        self.database = Database(settings.database_url or URL.create("sqlite", database=str(folder / "npubolt.db")))
        self.blobs = Blobs(self.database, settings.artifact_url or str(folder / "artifacts"))
        self.doorbell: Doorbell = (
            PipeDoorbell(folder / "doorbell") if self.database.is_sqlite else PostgresDoorbell(self.database)
        )
        self._spare_room = SpareRoom(folder, settings.full_disk_bytes)
        backend = Backend(settings, self.database, self.blobs, self.doorbell, self._spare_room)
        self.jobs = Jobs(backend)
        self.workers = Workers(backend)
        self.queue = Queue(backend, self.workers)
        self.results = Results(backend)
        self.comparisons = Comparisons(self.results)
        self.sessions = Sessions(self.database)
        self.people = People(self.database)
        self.tokens = Tokens(self.database)
        self.shares = Shares(backend)
        self.retention = Retention(backend)

    def free_bytes(self) -> int:
        """On the fullest of the local disks that it writes to."""
        return min(shutil.disk_usage(folder).free for folder in (self.settings.data_dir, self.blobs.folder) if folder)

    def is_full(self) -> bool:
        return self.free_bytes() <= self.settings.full_disk_bytes

    def require_room(self) -> None:
        if self.free_bytes() < self.settings.reserve_bytes:
            raise OSError(errno.ENOSPC, "Less than NPUBOLT_RESERVE_BYTES of the disk is free")

    def keep_spare_room(self) -> None:
        if self.database.is_sqlite and self.free_bytes() > self.settings.reserve_bytes + self.settings.full_disk_bytes:
            self._spare_room.set_aside()

    def migrate(self) -> None:
        """Brings the schema up to date, in one transaction."""
        # Workers never migrate, and start sooner without Alembic.
        from alembic import command
        from alembic.config import Config

        config = Config()
        config.set_main_option("script_location", "migrations:.")
        with self.database.write() as session:
            self.database.lock_schema(session)
            config.attributes["connection"] = session.connection()
            command.upgrade(config, "head")

    def close(self) -> None:
        self.database.engine.dispose()
