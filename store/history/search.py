"""Finds jobs in the history."""

import heapq
from collections.abc import Collection, Sequence

from sqlalchemy import ColumnElement, Select, exists, or_, select
from sqlalchemy.orm import Session

from npubolt.models.result import JobFilter
from store.tables import CompilationRow, JobCompilationRow, JobRow, LabelRow

_FEW = 500


def newest(session: Session, wanted: JobFilter, projects: Collection[str] | None, count: int) -> Sequence[JobRow]:
    """`projects` are those to look in; None is all. Paging by key costs the same at any depth."""
    query = _matching(session, wanted).order_by(JobRow.number.desc()).limit(count)
    # One at a time, each is read from its index in order. Together they would be read whole, and sorted.
    queries = [query] if projects is None else [query.where(JobRow.project == project) for project in projects]
    numbers = heapq.nlargest(count, (number for each in queries for number in session.scalars(each)))
    return session.scalars(select(JobRow).where(JobRow.number.in_(numbers)).order_by(JobRow.number.desc())).all()


def _matching(session: Session, wanted: JobFilter) -> Select[int]:
    equal = wanted.model_dump(include={"status", "person", "pinned", "project", "target", "parent"}, exclude_none=True)
    query = select(JobRow.number).filter_by(**equal)
    if wanted.cursor is not None:
        query = query.where(JobRow.number < wanted.cursor)
    if wanted.name is not None:
        query = query.where(JobRow.name.icontains(wanted.name, autoescape=True))
    if wanted.text is not None:
        query = query.where(_mentions(wanted.text))
    if wanted.kernel is not None:
        users = select(JobCompilationRow.job_id).join(CompilationRow).filter_by(kernel=wanted.kernel)
        query = query.where(_among(session, users))
    for label in wanted.label:
        name, equals, value = label.partition("=")
        labelled = select(LabelRow.job_id).filter_by(name=name)
        query = query.where(_among(session, labelled.filter_by(value=value) if equals else labelled))
    return query


def _among(session: Session, job_ids: Select[str]) -> ColumnElement[bool]:
    """A few jobs are looked up. Many are soon met on the way down the history. SQLite cannot tell them apart."""
    if len(few := session.scalars(job_ids.limit(_FEW + 1)).all()) <= _FEW:
        return JobRow.number.in_(session.scalars(select(JobRow.number).where(JobRow.id.in_(few))).all())
    return job_ids.where(job_ids.selected_columns[0] == JobRow.id).exists()


def _mentions(text: str) -> ColumnElement[bool]:
    kernels = select(JobCompilationRow.job_id).join(CompilationRow)
    return or_(
        JobRow.name.icontains(text, autoescape=True),
        JobRow.id.istartswith(text, autoescape=True),
        exists().where(LabelRow.job_id == JobRow.id, LabelRow.value.icontains(text, autoescape=True)),
        JobRow.id.in_(kernels.where(CompilationRow.kernel.icontains(text, autoescape=True))),
    )
