"""Files that a project's jobs already have, so that a new job can name them by hash.

Knowing a hash proves nothing. A file that only another project has is as missing as one that nobody has.
"""

from collections.abc import Mapping
from typing import NamedTuple

from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from store.errors import FilesMissing
from store.tables import BlobRow, JobFileRow, JobRow

_RECENT_JOBS = 200


class Stored(NamedTuple):
    sha256: str
    size: int


def find(session: Session, project: str, hashes: Mapping[str, str]) -> dict[str, Stored]:
    """By name, as `hashes` is."""
    sizes = _in_last_job(session, project, max(hashes, key=len)) if hashes else {}
    if rest := set(hashes.values()) - sizes.keys():
        in_project = select(JobRow.id).where(JobRow.id == JobFileRow.job_id, JobRow.project == project).exists()
        is_held = exists().where(JobFileRow.sha256 == BlobRow.sha256, JobFileRow.submitted, in_project)
        rows = session.execute(select(BlobRow.sha256, BlobRow.size).where(BlobRow.sha256.in_(rest), is_held))
        sizes.update(rows.all())
    if missing := [name for name, sha256 in hashes.items() if sha256 not in sizes]:
        raise FilesMissing(missing)
    return {name: Stored(sha256, sizes[sha256]) for name, sha256 in hashes.items()}


def hold(session: Session, project: str, hashes: Mapping[str, str]) -> None:
    """Lets this transaction refer to them. What a job refers to once the rows are locked cannot have been collected."""
    if hashes:
        rows = select(BlobRow.sha256).where(BlobRow.sha256.in_(set(hashes.values()))).order_by(BlobRow.sha256)
        locked = set(session.scalars(rows.with_for_update(read=True, key_share=True)))
        if missing := [name for name, sha256 in hashes.items() if sha256 not in locked]:
            raise FilesMissing(missing)
        find(session, project, hashes)


def _in_last_job(session: Session, project: str, name: str) -> dict[str, int]:
    """Sizes by hash. The last run of a repository has nearly all, which spares a search through every other job."""
    recent = select(JobRow.id, JobRow.number).filter_by(project=project).order_by(JobRow.number.desc())
    jobs = recent.limit(_RECENT_JOBS).subquery()
    has_name = exists().where(JobFileRow.job_id == jobs.c.id, JobFileRow.submitted, JobFileRow.name == name)
    last = session.scalar(select(jobs.c.id).where(has_name).order_by(jobs.c.number.desc()).limit(1))
    files = select(BlobRow.sha256, BlobRow.size).join(JobFileRow).filter_by(job_id=last, submitted=True)
    return dict(session.execute(files).all()) if last else {}
