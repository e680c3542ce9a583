"""The texts by which jobs are found, under an index of their trigrams: FTS5 in SQLite, pg_trgm in PostgreSQL."""

from sqlalchemy import BigInteger, ColumnElement, ForeignKey, Integer, column, delete, insert, select, table
from sqlalchemy.orm import Mapped, Session, mapped_column

from store.tables import Base, CompilationRow, JobRow

_TRIGRAMS = "search_trigrams"
"""Made by the migration alone: an index in PostgreSQL, and in SQLite a virtual table that triggers keep current."""


class SearchTextRow(Base):
    """Of a job, or of a compilation, which many jobs may share."""

    __tablename__ = "search_texts"

    id: Mapped[int] = mapped_column(BigInteger().with_variant(Integer, "sqlite"), primary_key=True)
    job_id: Mapped[str | None] = mapped_column(ForeignKey("jobs.id", ondelete="CASCADE"), index=True)
    compilation_id: Mapped[int | None] = mapped_column(ForeignKey("compilations.id", ondelete="CASCADE"), index=True)
    text: Mapped[str]
    """Case-folded here, since SQLite knows only the cases of ASCII."""


def text_of(job: JobRow) -> str:
    """A job that was renamed is still found by what it was submitted as, which the speed gate relies on."""
    names = [job.name, job.settings["name"], job.settings["entry"]]
    labels = [f"{name}={value}" for name, value in job.settings["labels"].items()]
    return "\n".join(dict.fromkeys(filter(None, names + labels))).casefold()


def index_job(session: Session, job: JobRow) -> None:
    session.execute(delete(SearchTextRow).filter_by(job_id=job.id))
    session.execute(insert(SearchTextRow).values(job_id=job.id, text=text_of(job)))


def index_compilation(session: Session, compilation: CompilationRow) -> None:
    session.execute(insert(SearchTextRow).values(compilation_id=compilation.id, text=compilation.kernel.casefold()))


def contains(text: str) -> ColumnElement[bool]:
    """For rows that are already at hand."""
    return SearchTextRow.text.contains(text.casefold(), autoescape=True)


def looked_up(session: Session, text: str) -> ColumnElement[bool]:
    """The same rows, from the index. One or two characters have no trigram, and are looked for in every row."""
    folded = text.casefold()
    if session.get_bind().dialect.name != "sqlite" or len(folded) < 3:
        return contains(text)
    trigrams = table(_TRIGRAMS, column("rowid"), column("text"))
    phrase = '"' + folded.replace('"', '""') + '"'
    return SearchTextRow.id.in_(select(trigrams.c.rowid).where(trigrams.c.text.match(phrase)))


def is_declared(name: str | None, _kind: str, _parents: object) -> bool:
    """Alembic's `include_name`, for comparing a database with the models."""
    return not (name or "").startswith(_TRIGRAMS)
