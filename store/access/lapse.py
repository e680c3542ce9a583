"""What a person has started must not outlast their right to start it."""

from sqlalchemy import ColumnElement, delete, exists, select
from sqlalchemy.orm import InstrumentedAttribute, Session

from npubolt.models.result import UNFINISHED, Finding
from store.backend import JobChange
from store.database import Database
from store.shards import life
from store.tables import JobRow, MemberRow, ShareRow, UserRow


def may_work_on_job(person: str | InstrumentedAttribute[str]) -> ColumnElement[bool]:
    """For a query of jobs: whether the person may submit and share in the job's project."""
    membership = (MemberRow.person == person, MemberRow.project == JobRow.project, MemberRow.role != "viewer")
    is_member = exists().where(*membership).correlate_except(MemberRow)
    return (
        exists()
        .where(UserRow.name == person, ~UserRow.disabled, UserRow.is_admin | is_member)
        .correlate_except(UserRow)
    )


def end_lapsed(database: Database, session: Session, person: str) -> None:
    """After a change of their rights, ends the links and jobs that they could no longer start."""
    lapsed = ~may_work_on_job(person)
    session.execute(
        delete(ShareRow).filter_by(person=person).where(exists().where(JobRow.id == ShareRow.job_id, lapsed))
    )
    jobs = select(JobRow).filter_by(person=person, whole=None).where(JobRow.status.in_(UNFINISHED), lapsed)
    for job in session.scalars(jobs.order_by(JobRow.number).with_for_update()).all():
        change = JobChange(database, session, job)
        message = f"The job was cancelled, because {person} may no longer run jobs in the project {job.project}."
        change.record([Finding(kind="service", severity="warning", message=message)])
        life.cancel(change)
