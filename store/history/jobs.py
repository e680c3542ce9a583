"""Jobs as their users see them: submit, read, list, cancel, delete."""

import hashlib
import json
import secrets
from collections import Counter
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from sqlalchemy import func, insert, select
from sqlalchemy.orm import Session

from npubolt.models.accounts import ADMIN
from npubolt.models.events import EVENT_MODELS, Event, Packages, StatusChange, Stdout
from npubolt.models.request import JobSettings
from npubolt.models.result import (
    UNFINISHED,
    Compilation,
    Finding,
    Job,
    JobFilter,
    JobPage,
    JobSummary,
    JobUpdate,
    Launch,
    Shards,
    TestResult,
)
from npubolt.models.verdict import judge
from npubolt.models.workers import QueueState
from store import admission, routing
from store.access.people import require_project
from store.backend import Backend, JobChange, no_such_job
from store.content import stored
from store.content.blobs import Blob, Content
from store.content.stored import Stored
from store.errors import Conflict, FilesMissing, OverLimit
from store.history import search, search_index
from store.shards import life
from store.tables import EventRow, JobFileRow, JobRow, LabelRow, ProjectRow, UserRow


class Ownership(NamedTuple):
    project: str
    person: str


class Jobs:
    """A job's `url` is `url_prefix` and its id: only the API knows the address under which it is reached."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._database = backend.database

    def submit(
        self,
        settings: JobSettings,
        files: Mapping[str, Content | Blob | Stored],
        person: str = ADMIN,
        key: str | None = None,
        parent: str | None = None,
    ) -> str:
        """Queues a job that the caller has checked, and returns its id. A `key` used before returns that job's.

        A job that is linked to a `parent` has that one's files, and is given none.
        """
        held = {name: file.sha256 for name, file in files.items() if isinstance(file, Stored)}
        blobs = {name: Blob.of(file) for name, file in files.items() if not isinstance(file, Stored)}
        hashes = held | {name: blob.sha256 for name, blob in blobs.items()}
        fingerprint = key and _fingerprint(settings, hashes, parent)
        job = JobRow(
            id=secrets.token_hex(8),
            status="queued",
            name=settings.name or settings.entry or "",
            person=person,
            project=settings.project,
            target=settings.target,
            settings=settings.model_dump(mode="json"),
            route=routing.route_of(settings),
            idempotency_key=key,
            fingerprint=fingerprint,
            parent=parent,
        )
        with self._database.read() as session:  # ahead of the lock too, so that a refusal stores no file
            user = session.get_one(UserRow, person)
            refusal = None
            try:
                admission.check(session, self._backend.settings, user, self._database.time(session))
            except OverLimit as error:
                refusal = error
            if earlier := _earlier(session, job):  # after the check, since the first try may be what fills the queue
                return earlier
            if refusal:
                raise refusal
        self._backend.blobs.stage(blobs.values())
        with self._database.write() as session:
            self._backend.blobs.keep(session, list(blobs.values()))
            stored.hold(session, job.project, held)
            user = session.get_one(UserRow, person, with_for_update={"key_share": True})
            if earlier := _earlier(session, job):
                return earlier
            job.created_at = self._database.time(session)
            user.rested_at = admission.check(session, self._backend.settings, user, job.created_at)
            job.turn = admission.next_turn(session, person)
            session.execute(self._database.upsert(ProjectRow).values(name=job.project).on_conflict_do_nothing())
            require_project(session, job.project)
            session.add(job)
            session.flush()
            search_index.index_job(session, job)
            session.add_all(LabelRow(job_id=job.id, name=name, value=value) for name, value in settings.labels.items())
            if hashes := _files_of(session, parent) if parent else hashes:
                rows = [{"name": name, "sha256": sha256} for name, sha256 in hashes.items()]
                session.connection().execute(insert(JobFileRow).values(job_id=job.id, submitted=True), rows)
            JobChange(self._database, session, job).record([StatusChange(status="queued")])
        return job.id

    def find_files(self, project: str, hashes: Mapping[str, str]) -> dict[str, Stored]:
        with self._database.read() as session:
            found = stored.find(session, project, hashes)
        if lost := [name for name, file in found.items() if self._backend.blobs.is_lost(file.sha256)]:
            raise FilesMissing(lost)
        return found

    def read_file(self, file: Blob | Stored) -> bytes:
        if isinstance(file, Stored):
            return self._backend.blobs.read(file.sha256)
        file.content.seek(0)
        return file.content.read()

    def ownership(self, job_id: str) -> Ownership:
        with self._database.read() as session:
            row = session.execute(select(JobRow.project, JobRow.person).filter_by(id=job_id, whole=None)).first()
        if row is None:
            raise no_such_job(job_id)
        return Ownership(*row)

    def census(self) -> tuple[dict[str, int], float]:
        """How many jobs have each status, and how many seconds the oldest queued one has waited."""
        waited = select(self._database.now - func.min(JobRow.created_at)).where(JobRow.status == "queued")
        counts = select(JobRow.status, func.count()).group_by(JobRow.status)
        with self._database.read() as session:
            # Each of these reads only an index, which a filter on the first would not.
            rows, shards = (
                Counter({status: count for status, count in session.execute(query)})  # noqa: C416
                for query in (counts, counts.where(JobRow.whole.is_not(None)))
            )
            return dict(rows - shards), session.scalar(waited) or 0

    def queue_state(self) -> QueueState:
        queue = select(func.count(), func.min(JobRow.created_at)).where(JobRow.status == "queued")
        with self._database.read() as session:
            length, oldest = session.execute(queue).one()
        return QueueState.model_validate({"length": length, "oldest_at": oldest})

    def get(self, job_id: str, url_prefix: str = "") -> Job:
        with self._database.read() as session:
            job = session.scalar(select(JobRow).filter_by(id=job_id))
            if job is None:
                raise no_such_job(job_id)
            files = session.scalars(select(JobFileRow.name).filter_by(job_id=job_id, submitted=True)).all()
            events = [event.data for event in _events(session, job_id, after=0, limit=None)]
            position = admission.position(session, job) if job.status == "queued" else None
        settings = JobSettings.model_validate(job.settings)
        findings = (event for event in events if isinstance(event, Finding))
        verdict = judge(findings, (event for event in events if isinstance(event, TestResult)), settings.ignore)
        return Job(
            **_summary(job, url_prefix),
            settings=settings,
            queue_position=position,
            files=sorted(files),
            stdout="".join(event.text for event in events if isinstance(event, Stdout)),
            findings=verdict.findings,
            tests=verdict.tests,
            compilations=[event for event in events if isinstance(event, Compilation)],
            launches=[event for event in events if isinstance(event, Launch)],
            shards=next((event for event in reversed(events) if isinstance(event, Shards)), None),
            packages=next((event.versions for event in events if isinstance(event, Packages)), {}),
        )

    def is_finished(self, job_id: str) -> bool:
        with self._database.read() as session:
            return _is_finished(session, job_id)

    def events(self, job_id: str, after: int = 0, limit: int = 1000) -> tuple[list[Event], bool]:
        """The next events, and whether they are the last."""
        with self._database.read() as session:
            finished = _is_finished(session, job_id)  # first, so that no event can fall between the two reads
            events = _events(session, job_id, after, limit)
        return events, finished and len(events) < limit

    def page(self, wanted: JobFilter, url_prefix: str = "", projects: Collection[str] | None = None) -> JobPage:
        """Newest first, from `projects`, or else from all."""
        with self._database.read() as session:
            rows = search.newest(session, wanted, projects, wanted.limit + 1)
        shown = rows[: wanted.limit]
        return JobPage(
            jobs=[JobSummary(**_summary(row, url_prefix)) for row in shown],
            next_cursor=shown[-1].number if len(rows) > len(shown) else None,
        )

    def update(self, job_id: str, update: JobUpdate) -> None:
        with self._backend.change(job_id) as change:
            for column, value in update.model_dump(exclude_none=True).items():
                setattr(change.job, column, value)
            search_index.index_job(change.session, change.job)

    def cancel(self, job_id: str) -> None:
        """Takes effect at once, since it fences the worker out. A finished job stays as it is."""
        with self._backend.change(job_id) as change:
            if change.job.status in UNFINISHED:
                life.cancel(change)

    def delete(self, job_id: str) -> None:
        self._backend.spare_room.release()
        with self._backend.change(job_id) as change:
            change.delete()
        self._backend.doorbell.ring(job_id)


def _files_of(session: Session, job_id: str) -> dict[str, str]:
    """Locks them, so that they cannot be deleted and swept before the new job refers to them."""
    files = select(JobFileRow).filter_by(job_id=job_id, submitted=True).with_for_update(read=True)
    if hashes := {file.name: file.sha256 for file in session.scalars(files)}:
        return hashes
    raise no_such_job(job_id)


def _fingerprint(settings: JobSettings, hashes: Mapping[str, str], parent: str | None) -> str:
    whole = [settings.model_dump(mode="json"), hashes, parent]
    return hashlib.sha256(json.dumps(whole, sort_keys=True).encode()).hexdigest()


def _earlier(session: Session, job: JobRow) -> str | None:
    same_key = select(JobRow.id, JobRow.fingerprint).filter_by(person=job.person, idempotency_key=job.idempotency_key)
    if not job.idempotency_key or not (earlier := session.execute(same_key).first()):
        return None
    job_id, fingerprint = earlier
    if fingerprint != job.fingerprint:
        raise Conflict("You have used this Idempotency-Key for other files or settings. Give each job its own.")
    return job_id


def _is_finished(session: Session, job_id: str) -> bool:
    status = session.scalar(select(JobRow.status).filter_by(id=job_id))
    if status is None:
        raise no_such_job(job_id)
    return status not in UNFINISHED


def _events(session: Session, job_id: str, after: int, limit: int | None) -> list[Event]:
    query = select(EventRow.number, EventRow.name, EventRow.json).filter_by(job_id=job_id)
    rows = session.execute(query.where(EventRow.number > after).order_by(EventRow.number).limit(limit))
    return [Event(number, EVENT_MODELS[name].model_validate_json(json)) for number, name, json in rows]


def _summary(job: JobRow, url_prefix: str) -> dict[str, Any]:
    columns = (
        "id",
        "status",
        "name",
        "person",
        "pinned",
        "project",
        "target",
        "created_at",
        "started_at",
        "finished_at",
        "parent",
    )
    fields = {column: getattr(job, column) for column in columns}
    return fields | {"url": url_prefix + job.id, "labels": job.settings["labels"]}
