"""The store's front door."""

from sqlalchemy import URL

from store.backend import Backend
from store.blobs import Blobs
from store.comparisons import Comparisons
from store.database import Database
from store.doorbell import Doorbell
from store.jobs import Jobs
from store.queue import Queue
from store.results import Results
from store.sessions import Sessions
from store.settings import Settings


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
        self.doorbell = Doorbell(folder / "doorbell")
        backend = Backend(settings, self.database, self.blobs, self.doorbell)
        self.jobs = Jobs(backend)
        self.queue = Queue(backend)
        self.results = Results(backend)
        self.comparisons = Comparisons(self.results)
        self.sessions = Sessions(self.database)

    def migrate(self) -> None:
        """Brings the schema up to date, in one transaction."""
        # Workers never migrate, and start sooner without Alembic.
        from alembic import command
        from alembic.config import Config

        config = Config()
        config.set_main_option("script_location", "migrations:.")
        with self.database.write() as session:
            config.attributes["connection"] = session.connection()
            command.upgrade(config, "head")

    def close(self) -> None:
        self.database.engine.dispose()
