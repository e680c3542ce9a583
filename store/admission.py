"""Whether a person may queue one more job, and where in the queue it goes.

People take turns. A job's turn is the one after its owner's last queued job, or the current turn if they have none. So
a single job waits for at most one job of each other person, however many those have queued.
"""

from sqlalchemy import func, select, tuple_
from sqlalchemy.orm import Session

from store.errors import Conflict, OverLimit
from store.settings import Settings
from store.tables import JobRow, UserRow

_FULL_QUEUE_RETRY_SECONDS = 10


def check(session: Session, settings: Settings, user: UserRow, now: float) -> float:
    """Returns the user's next `rested_at`: each job adds its share of a minute, and a minute's worth may be owed."""
    if user.disabled:  # while the files were on their way
        raise Conflict(f"The user {user.name!r} is disabled.")
    rested_at = max(user.rested_at, now) + 60 / settings.jobs_per_minute
    if (early := rested_at - now - 60) > 1e-3:
        raise OverLimit(f"You may submit {settings.jobs_per_minute:,} jobs a minute. Wait a moment.", early)
    if room(session, settings, user.name) <= 0:
        message = f"You have {settings.queued_jobs:,} jobs queued, which is the limit. Wait for some, or cancel some."
        raise OverLimit(message, _FULL_QUEUE_RETRY_SECONDS)
    return rested_at


def room(session: Session, settings: Settings, person: str) -> int:
    """How many more jobs or shards they may queue."""
    queued = select(func.count()).select_from(JobRow).filter_by(status="queued", person=person)
    return settings.queued_jobs - session.execute(queued).scalar_one()


def next_turn(session: Session, person: str) -> int:
    own = select(func.max(JobRow.turn) + 1).filter_by(status="queued", person=person).scalar_subquery()
    current = select(func.min(JobRow.turn)).filter_by(status="queued").scalar_subquery()
    turn: int = session.execute(select(func.coalesce(own, current, 0))).scalar_one()
    return turn


def position(session: Session, job: JobRow) -> int:
    ahead = tuple_(JobRow.turn, JobRow.number) < (job.turn, job.number)
    return session.execute(select(func.count()).where(JobRow.status == "queued", ahead)).scalar_one()
