"""Finds jobs in the history."""

import heapq
import re
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Select, false, or_, select
from sqlalchemy.orm import Session

from npubolt.models.result import JobFilter
from store.history import search_index
from store.history.search_index import SearchTextRow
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
    query = select(JobRow.number).filter_by(whole=None, **equal)
    if wanted.cursor is not None:
        query = query.where(JobRow.number < wanted.cursor)
    if wanted.name is not None:
        query = query.where(JobRow.name.icontains(wanted.name, autoescape=True))
    if wanted.text and (text := wanted.text.strip()):
        query = query.where(_mentions(session, text))
    if wanted.kernel is not None:
        users = select(JobCompilationRow.job_id).join(CompilationRow).filter_by(kernel=wanted.kernel)
        query = query.where(_among(session, users))
    for label in wanted.label:
        name, equals, value = label.partition("=")
        labelled = select(LabelRow.job_id).filter_by(name=name)
        query = query.where(_among(session, labelled.filter_by(value=value) if equals else labelled))
    return query


def _among(session: Session, job_ids: Select[str]) -> ColumnElement[bool]:
    return _one_of(session, [job_ids], otherwise=_is_in(job_ids))


def _one_of(session: Session, sources: Iterable[Select[Any]], otherwise: ColumnElement[bool]) -> ColumnElement[bool]:
    """A few jobs are looked up. Many are soon met on the way down the history. SQLite cannot tell them apart."""
    few = [job_id for job_ids in sources for job_id in session.scalars(job_ids.limit(_FEW + 1))]
    if len(few) > _FEW:
        return otherwise
    return JobRow.number.in_(session.scalars(select(JobRow.number).where(JobRow.id.in_(few))).all())


def _is_in(job_ids: Select[Any]) -> ColumnElement[bool]:
    return job_ids.where(job_ids.selected_columns[0] == JobRow.id).exists()


def _mentions(session: Session, text: str) -> ColumnElement[bool]:
    named = select(SearchTextRow.job_id).where(SearchTextRow.job_id.is_not(None))
    compiled = select(JobCompilationRow.job_id).join(
        SearchTextRow, SearchTextRow.compilation_id == JobCompilationRow.compilation_id
    )
    starts_id: ColumnElement[bool] = false()
    if re.fullmatch("[0-9a-f]{1,16}", start := text.lower()):
        starts_id = JobRow.id.between(start.ljust(16, "0"), start.ljust(16, "f"))
    looked_up, contains = search_index.looked_up(session, text), search_index.contains(text)
    return _one_of(
        session,
        [named.where(looked_up), compiled.where(looked_up), select(JobRow.id).where(starts_id)],
        otherwise=or_(_is_in(named.where(contains)), _is_in(compiled.where(contains)), starts_id),
    )
