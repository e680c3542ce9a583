"""Links that let anyone read one job. Like tokens, they are kept as hashes."""

import secrets

from sqlalchemy import Select, delete, exists, select

from npubolt.models.accounts import SHARE_DAYS, Share
from store.access.lapse import may_work_on_job
from store.access.sessions import digest
from store.access.tokens import Caller, expiry, unexpired
from store.backend import Backend
from store.errors import NotFound
from store.tables import JobRow, ShareRow, TokenRow


class Shares:
    """A link works only while its maker could make it again, with the same token.

    The server's own token is not in the store, so readers give its hash as `server_credential`.
    """

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._database = backend.database

    def issue(self, job_id: str, maker: Caller, days: float | None) -> tuple[Share, str]:
        """Also returns the secret."""
        secret = secrets.token_urlsafe(32)
        with self._backend.change(job_id) as change:
            now = self._database.time(change.session)
            row = ShareRow(
                id=secrets.token_hex(6),
                sha256=digest(secret),
                job_id=job_id,
                person=maker.person,
                credential=maker.credential,
                created_at=now,
                expires_at=expiry(now, days or SHARE_DAYS, not_after=maker.expires_at),
            )
            change.session.add(row)
        return _share(row, change.job.name), secret

    def of_job(self, job_id: str, server_credential: str | None) -> list[Share]:
        return self._list(self._working(server_credential).where(JobRow.id == job_id))

    def of_project(self, project: str, server_credential: str | None) -> list[Share]:
        return self._list(self._working(server_credential).where(JobRow.project == project))

    def find(self, secret: str, server_credential: str | None) -> Share | None:
        return next(iter(self._list(self._working(server_credential).where(ShareRow.sha256 == digest(secret)))), None)

    def revoke(self, job_id: str, share_id: str) -> None:
        with self._database.write() as session:
            if not session.scalar(delete(ShareRow).filter_by(job_id=job_id, id=share_id).returning(ShareRow.id)):
                raise NotFound(f"Job {job_id} has no share link {share_id!r}.")

    def _working(self, server_credential: str | None) -> Select[ShareRow, str]:
        has_token = exists().where(TokenRow.sha256 == ShareRow.credential)
        return (
            select(ShareRow, JobRow.name)
            .join(JobRow)
            .where(unexpired(ShareRow.expires_at, self._database.now), may_work_on_job(ShareRow.person))
            .where(has_token | (ShareRow.credential == server_credential) | ShareRow.credential.is_(None))
        )

    def _list(self, query: Select[ShareRow, str]) -> list[Share]:
        with self._database.read() as session:
            return [_share(row, job_name) for row, job_name in session.execute(query.order_by(ShareRow.created_at))]


def _share(row: ShareRow, job_name: str) -> Share:
    return Share(job_name=job_name, **{name: getattr(row, name) for name in Share.model_fields if name != "job_name"})
