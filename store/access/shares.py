"""Links that let anyone read one job. Like tokens, they are kept as hashes."""

import secrets

from sqlalchemy import delete, select

from npubolt.models.accounts import Share
from store.access.sessions import digest
from store.access.tokens import expiry, unexpired
from store.backend import Backend
from store.errors import NotFound
from store.tables import ShareRow, UserRow


class Shares:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._database = backend.database

    def issue(self, job_id: str, person: str, days: float | None) -> tuple[Share, str]:
        """Also returns the secret."""
        secret = secrets.token_urlsafe(32)
        with self._backend.change(job_id) as change:
            now = self._database.time(change.session)
            row = ShareRow(
                id=secrets.token_hex(6),
                sha256=digest(secret),
                job_id=job_id,
                person=person,
                created_at=now,
                expires_at=expiry(now, days),
            )
            change.session.add(row)
        return Share.model_validate(row, from_attributes=True), secret

    def of(self, job_id: str) -> list[Share]:
        with self._database.read() as session:
            rows = session.scalars(select(ShareRow).filter_by(job_id=job_id).order_by(ShareRow.created_at))
            return [Share.model_validate(row, from_attributes=True) for row in rows]

    def revoke(self, job_id: str, share_id: str) -> None:
        with self._database.write() as session:
            if not session.scalar(delete(ShareRow).filter_by(job_id=job_id, id=share_id).returning(ShareRow.id)):
                raise NotFound(f"Job {job_id} has no share link {share_id!r}.")

    def job_id(self, secret: str) -> str | None:
        query = select(ShareRow.job_id).filter_by(sha256=digest(secret)).join(UserRow).where(~UserRow.disabled)
        with self._database.read() as session:
            return session.scalar(query.where(unexpired(ShareRow.expires_at, self._database.now)))
