"""A backup copies the database and then the files. In between, deleting a job must not remove its files."""

from sqlalchemy import ColumnElement, delete, exists, select

from store.database import Database
from store.errors import Conflict
from store.tables import BackupRow


class Backup:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.running: ColumnElement[bool] = exists().where(BackupRow.expires_at > database.now)

    def is_running(self) -> bool:
        with self._database.read() as session:
            return bool(session.scalar(select(self.running)))

    def start(self, seconds: float) -> None:
        """It ends by itself after so long, so that a script which fails does not fill the disk."""
        until = {"expires_at": self._database.now + seconds}
        row = self._database.upsert(BackupRow).values(id=1, **until)
        with self._database.write() as session:
            session.execute(row.on_conflict_do_update(index_elements=["id"], set_=until))

    def stop(self) -> None:
        with self._database.write() as session:
            in_time = session.scalar(delete(BackupRow).returning(BackupRow.expires_at > self._database.now))
        if not in_time:
            raise Conflict("The backup was not started, or outlasted its --hours. Take it again: it may lack files.")
