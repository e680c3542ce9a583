"""Jobs as their users see them: submit, read, list, cancel, delete."""

import secrets
from collections.abc import Mapping
from typing import Any

from sqlalchemy import ColumnElement, exists, or_, select
from sqlalchemy.orm import Session

from npubolt.events import EVENT_MODELS, Event, StatusChange, Stdout
from npubolt.request import JobSettings
from npubolt.result import (
    UNFINISHED,
    Compilation,
    Finding,
    Job,
    JobFilter,
    JobPage,
    JobSummary,
    JobUpdate,
    Launch,
    TestResult,
)
from store.backend import Backend, JobChange, no_such_job
from store.blobs import Content
from store.tables import CompilationRow, EventRow, JobCompilationRow, JobFileRow, JobRow, LabelRow


class Jobs:
    """A job's `url` is `url_prefix` and its id: only the API knows the address under which it is reached."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._database = backend.database

    def submit(self, settings: JobSettings, files: Mapping[str, Content], person: str = "admin") -> str:
        """Queues a job that the caller has checked, and returns its id."""
        blobs = self._backend.blobs.stage(files.values())
        job_id = secrets.token_hex(8)
        job = JobRow(
            id=job_id,
            status="queued",
            name=settings.name or settings.entry or "",
            person=person,
            project=settings.project,
            target=settings.target,
            settings=settings.model_dump(mode="json"),
            created_at=self._database.now,
        )
        with self._database.write() as session:
            self._backend.blobs.keep(session, blobs)
            session.add(job)
            session.flush()
            session.add_all(LabelRow(job_id=job_id, name=name, value=value) for name, value in settings.labels.items())
            session.add_all(
                JobFileRow(job_id=job_id, submitted=True, name=name, sha256=blob.sha256)
                for name, blob in zip(files, blobs, strict=True)
            )
            JobChange(self._database, session, job).record([StatusChange(status="queued")])
        return job_id

    def get(self, job_id: str, url_prefix: str = "") -> Job:
        with self._database.read() as session:
            job = session.scalar(select(JobRow).filter_by(id=job_id))
            if job is None:
                raise no_such_job(job_id)
            files = session.scalars(select(JobFileRow.name).filter_by(job_id=job_id, submitted=True)).all()
            events = [event.data for event in _events(session, job_id, after=0, limit=None)]
        return Job(
            **_summary(job, url_prefix),
            settings=JobSettings.model_validate(job.settings),
            files=sorted(files),
            stdout="".join(event.text for event in events if isinstance(event, Stdout)),
            findings=[event for event in events if isinstance(event, Finding)],
            tests=[event for event in events if isinstance(event, TestResult)],
            compilations=[event for event in events if isinstance(event, Compilation)],
            launches=[event for event in events if isinstance(event, Launch)],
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

    def page(self, wanted: JobFilter, url_prefix: str = "") -> JobPage:
        """Newest first. Paging by key costs the same at any depth, and new jobs do not shift it."""
        equal = wanted.model_dump(include={"status", "person", "pinned", "project", "target"}, exclude_none=True)
        query = select(JobRow).filter_by(**equal).order_by(JobRow.number.desc()).limit(wanted.limit + 1)
        if wanted.cursor is not None:
            query = query.where(JobRow.number < wanted.cursor)
        if wanted.name is not None:
            query = query.where(JobRow.name.icontains(wanted.name, autoescape=True))
        if wanted.text is not None:
            query = query.where(_mentions(wanted.text))
        if wanted.kernel is not None:
            users = select(JobCompilationRow.job_id).join(CompilationRow).filter_by(kernel=wanted.kernel)
            query = query.where(JobRow.id.in_(users))
        for label in wanted.label:
            name, equals, value = label.partition("=")
            labelled = exists().where(LabelRow.job_id == JobRow.id, LabelRow.name == name)
            query = query.where(labelled.where(LabelRow.value == value) if equals else labelled)
        with self._database.read() as session:
            rows = session.scalars(query).all()
        shown = rows[: wanted.limit]
        return JobPage(
            jobs=[JobSummary(**_summary(row, url_prefix)) for row in shown],
            next_cursor=shown[-1].number if len(rows) > len(shown) else None,
        )

    def update(self, job_id: str, update: JobUpdate) -> None:
        with self._backend.change(job_id) as change:
            for column, value in update.model_dump(exclude_none=True).items():
                setattr(change.job, column, value)

    def cancel(self, job_id: str) -> None:
        """Takes effect at once, since it fences the worker out. A finished job stays as it is."""
        with self._backend.change(job_id) as change:
            if change.job.status in UNFINISHED:
                change.end("cancelled")

    def delete(self, job_id: str) -> None:
        with self._backend.change(job_id) as change:
            change.drop_results()
            change.drop_files(submitted=True)
            change.session.delete(change.job)
        self._backend.doorbell.ring(job_id)


def _mentions(text: str) -> ColumnElement[bool]:
    kernels = select(JobCompilationRow.job_id).join(CompilationRow)
    return or_(
        JobRow.name.icontains(text, autoescape=True),
        JobRow.id.istartswith(text, autoescape=True),
        exists().where(LabelRow.job_id == JobRow.id, LabelRow.value.icontains(text, autoescape=True)),
        JobRow.id.in_(kernels.where(CompilationRow.kernel.icontains(text, autoescape=True))),
    )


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
    )
    fields = {column: getattr(job, column) for column in columns}
    return fields | {"url": url_prefix + job.id, "labels": job.settings["labels"]}
