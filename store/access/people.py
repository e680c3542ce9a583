"""Users, projects, and who has which role in which. The callers decide who may change them."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import delete, exists, select
from sqlalchemy.orm import Session

from npubolt.models.accounts import ADMIN, Member, NewUser, Role, User, UserUpdate
from store.access.lapse import end_lapsed
from store.database import Database
from store.errors import Conflict, NotFound
from store.tables import JobRow, MemberRow, ProjectRow, UserRow


class People:
    def __init__(self, database: Database) -> None:
        self._database = database

    def users(self) -> list[User]:
        with self._database.read() as session:
            return [_user(row) for row in session.scalars(select(UserRow).order_by(UserRow.name))]

    def add_user(self, user: NewUser) -> User:
        row = self._database.upsert(UserRow).values(user.model_dump()).on_conflict_do_nothing()
        with self._database.write() as session:
            if not (added := session.scalar(row.returning(UserRow))):
                raise Conflict(f"There is already a user {user.name!r}.")
        return _user(added)

    def update_user(self, name: str, update: UserUpdate) -> User:
        if name == ADMIN and (update.disabled or update.is_admin is False):
            raise Conflict(f"{ADMIN!r} is the server's own user, and stays an admin so that nobody is locked out.")
        with self._database.write() as session:
            row = require_user(session, name)
            for column, value in update.model_dump(exclude_none=True).items():
                setattr(row, column, value)
            end_lapsed(self._database, session, name)
        return _user(row)

    def projects(self) -> list[str]:
        with self._database.read() as session:
            return sorted(session.scalars(select(ProjectRow.name)))

    def has_project(self, name: str) -> bool:
        with self._database.read() as session:
            return session.get(ProjectRow, name) is not None

    def add_project(self, name: str) -> None:
        row = self._database.upsert(ProjectRow).values(name=name).on_conflict_do_nothing()
        with self._database.write() as session:
            if not session.scalar(row.returning(ProjectRow.name)):
                raise Conflict(f"There is already a project {name!r}.")

    def remove_project(self, name: str) -> None:
        """With its memberships, and the tokens that are limited to it."""
        with self._database.write() as session:
            row = session.get(ProjectRow, name, with_for_update=True)  # waits for a job that is being submitted
            if row is None:
                raise no_such_project(name)
            if session.scalar(select(exists().where(JobRow.project == name))):
                raise Conflict(f"The project {name!r} still has jobs. Delete them first.")
            session.delete(row)

    def members(self, project: str) -> list[Member]:
        with self._database.read() as session:
            require_project(session, project)
            rows = session.scalars(select(MemberRow).filter_by(project=project).order_by(MemberRow.person))
            return [Member.model_validate({"user": row.person, "role": row.role}) for row in rows]

    def add_member(self, project: str, user: str, role: Role) -> None:
        with self._membership(project, user) as session:
            require_user(session, user)
            if row := session.get(MemberRow, (project, user)):
                raise Conflict(f"{user!r} is already in {project!r}, with the role {row.role}. Change that instead.")
            session.add(MemberRow(project=project, person=user, role=role))

    def set_member(self, project: str, user: str, role: Role, *, keep_an_admin: bool = False) -> None:
        with self._membership(project, user, keep_an_admin) as session:
            require_user(session, user)
            session.merge(MemberRow(project=project, person=user, role=role))

    def remove_member(self, project: str, user: str, *, keep_an_admin: bool = False) -> None:
        with self._membership(project, user, keep_an_admin) as session:
            if not session.scalar(delete(MemberRow).filter_by(project=project, person=user).returning(MemberRow.role)):
                raise NotFound(f"{user!r} is not a member of {project!r}.")

    @contextmanager
    def _membership(self, project: str, user: str, keep_an_admin: bool = False) -> Iterator[Session]:
        """A transaction that changes the user's role."""
        admins = select(UserRow.name).filter_by(disabled=False).join(MemberRow).filter_by(project=project, role="admin")
        with self._database.write() as session:
            # One change at a time, or two admins could each count on the other to stay.
            if not session.get(ProjectRow, project, with_for_update=True):
                raise no_such_project(project)
            before = set(session.scalars(admins))
            yield session
            if keep_an_admin and user in before and not session.scalar(admins):
                raise Conflict(f"{user!r} is the last admin of {project!r}. Make someone else an admin first.")
            end_lapsed(self._database, session, user)


def require_user(session: Session, name: str) -> UserRow:
    if row := session.get(UserRow, name):
        return row
    raise NotFound(f"There is no user {name!r}.")


def require_project(session: Session, name: str) -> None:
    """Also keeps it from being removed until the transaction ends."""
    if not session.get(ProjectRow, name, with_for_update={"read": True}):
        raise no_such_project(name)


def no_such_project(name: str) -> NotFound:
    return NotFound(f"There is no project {name!r}, or you are not a member of it.")


def _user(row: UserRow) -> User:
    return User.model_validate(row, from_attributes=True)
