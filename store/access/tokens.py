"""Tokens, and what their holders may do. A secret is 256 random bits, so a plain hash of it is safe to keep."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field

from sqlalchemy import ColumnElement, delete, or_, select, update
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import InstrumentedAttribute, Session

from npubolt.models.accounts import ROLES, IssuedToken, NewToken, Role, Token
from store.access.people import require_project, require_user
from store.access.sessions import digest
from store.database import Database
from store.errors import Conflict, NotFound
from store.tables import MemberRow, ShareRow, TokenRow, UserRow

_USE_PRECISION_SECONDS = 60


@dataclass(frozen=True)
class Caller:
    """A user's rights, cut down to those of the token that they came with."""

    person: str
    credential: str
    """The token's hash. A session holds this, and so ends when its token does."""
    roles: Mapping[str, Role] = field(default_factory=dict)
    everywhere: Role | None = None
    """A server admin's role in all projects."""
    manages_tokens: bool = False
    expires_at: float | None = None

    @property
    def is_admin(self) -> bool:
        return self.everywhere == "admin"

    @property
    def default_project(self) -> str:
        writable = [project for project in self.roles if self.may("member", project)] or list(self.roles)
        return writable[0] if len(writable) == 1 else "default"

    def role_in(self, project: str) -> Role | None:
        return self.everywhere or self.roles.get(project)

    def may(self, needed: Role, project: str) -> bool:
        role = self.role_in(project)
        return role is not None and ROLES.index(role) >= ROLES.index(needed)


class Tokens:
    def __init__(self, database: Database) -> None:
        self._database = database

    def issue(self, user: str, wanted: NewToken, not_after: float | None = None) -> IssuedToken:
        secret = f"npb_{secrets.token_urlsafe(32)}"
        with self._database.write() as session:
            _require_use(session, user, wanted.project)
            now = self._database.time(session)
            row = TokenRow(
                id=secrets.token_hex(6),
                sha256=digest(secret),
                person=user,
                created_at=now,
                expires_at=expiry(now, wanted.days, not_after),
                **wanted.model_dump(include={"name", "project", "role"}),
            )
            session.add(row)
        return IssuedToken(**dict(_token(row)), secret=secret)

    def of(self, user: str | None) -> list[Token]:
        """None is everyone."""
        with self._database.read() as session:
            return [
                _token(row)
                for row in session.scalars(select(TokenRow).filter_by(**_owner(user)).order_by("created_at"))
            ]

    def revoke(self, token_id: str, user: str | None = None) -> None:
        """With the share links that it made. With a `user`, only if it is theirs."""
        with self._database.write() as session:
            token = session.scalar(delete(TokenRow).filter_by(id=token_id, **_owner(user)).returning(TokenRow))
            if token is None:
                raise NotFound(f"There is no token {token_id!r}.")
            may_have_made = ShareRow.credential.is_(None) & (ShareRow.created_at >= token.created_at)
            links = delete(ShareRow).filter_by(person=token.person)
            session.execute(links.where((ShareRow.credential == token.sha256) | may_have_made))

    def caller(self, credential: str) -> Caller | None:
        """Reads the database each time, so that a revocation holds at once in every process."""
        now = self._database.now
        query = (
            select(TokenRow, UserRow.is_admin, MemberRow, now)
            .join(UserRow, UserRow.name == TokenRow.person)
            .outerjoin(MemberRow, MemberRow.person == TokenRow.person)
            .where(TokenRow.sha256 == credential, ~UserRow.disabled, unexpired(TokenRow.expires_at, now))
        )
        with self._database.read() as session:
            rows = session.execute(query).all()
        if not rows:
            return None
        token, is_admin, _, time = rows[0]
        if time - (token.used_at or 0) > _USE_PRECISION_SECONDS:
            self._note_use(token.id)
        roles = {member.project: _lower(member.role, token.role) for _, _, member, _ in rows if member}
        everywhere = _lower("admin", token.role) if is_admin else None
        if token.project is not None:
            role = everywhere or roles.get(token.project)
            roles, everywhere = {token.project: role} if role else {}, None
        unlimited = token.project is None and token.role == "admin"
        return Caller(token.person, credential, roles, everywhere, unlimited, token.expires_at)

    def _note_use(self, token_id: str) -> None:
        try:
            with self._database.write() as session:
                session.execute(update(TokenRow).filter_by(id=token_id).values(used_at=self._database.now))
        except OperationalError:
            return  # reading goes on working when the disk is full


def expiry(now: float, days: float | None, not_after: float | None) -> float | None:
    return min(filter(None, [not_after, now + days * 86_400 if days else None]), default=None)


def unexpired(expires_at: InstrumentedAttribute[float | None], now: ColumnElement[float]) -> ColumnElement[bool]:
    return or_(expires_at.is_(None), expires_at > now)


def _require_use(session: Session, person: str, project: str | None) -> None:
    """Refuses a token that would open nothing."""
    user = require_user(session, person)
    if user.disabled:
        raise Conflict(f"{person!r} is disabled, so the token would open nothing. Enable them first.")
    if project:
        require_project(session, project)
        if not user.is_admin and session.get(MemberRow, (project, person)) is None:
            raise Conflict(f"{person!r} is not in {project!r}, so the token would open nothing. Add them first.")


def _lower(first: str, second: str) -> Role:
    return next(role for role in ROLES if role in (first, second))


def _owner(user: str | None) -> dict[str, str]:
    return {} if user is None else {"person": user}


def _token(row: TokenRow) -> Token:
    return Token(user=row.person, **{name: getattr(row, name) for name in Token.model_fields if name != "user"})
