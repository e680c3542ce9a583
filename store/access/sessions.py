"""Browsers that have signed in. Only hashes are kept, so a copy of the database signs nobody in."""

import hashlib
import secrets

from sqlalchemy import delete, select

from store.database import Database
from store.tables import SessionRow

SESSION_SECONDS = 30 * 86_400


def digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


class Sessions:
    def __init__(self, database: Database) -> None:
        self._database = database

    def open(self, credential: str) -> str:
        """Returns the secret for the cookie. `credential` names what was signed in with."""
        secret = secrets.token_urlsafe(32)
        now = self._database.now
        with self._database.write() as session:
            session.execute(delete(SessionRow).where(SessionRow.expires_at < now))
            session.add(SessionRow(sha256=digest(secret), credential=credential, expires_at=now + SESSION_SECONDS))
        return secret

    def credential(self, secret: str) -> str | None:
        query = select(SessionRow.credential).filter_by(sha256=digest(secret))
        with self._database.read() as session:
            return session.scalar(query.where(SessionRow.expires_at > self._database.now))

    def close(self, secret: str) -> None:
        with self._database.write() as session:
            session.execute(delete(SessionRow).filter_by(sha256=digest(secret)))
