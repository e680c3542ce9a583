"""The texts by which jobs are found, and the index of their trigrams."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

_BATCH = 2_000
_INDEX = {
    "postgresql": [
        "CREATE EXTENSION IF NOT EXISTS pg_trgm",
        # Every search would read the whole list of pending updates.
        "CREATE INDEX search_trigrams ON search_texts USING gin (text gin_trgm_ops) WITH (fastupdate = off)",
    ],
    "sqlite": [
        """CREATE VIRTUAL TABLE search_trigrams USING fts5(
            text, content = search_texts, content_rowid = id, columnsize = 0, tokenize = 'trigram case_sensitive 1'
        )""",
        "INSERT INTO search_trigrams (search_trigrams) VALUES ('rebuild')",
        # Rows are replaced, and never updated.
        """CREATE TRIGGER search_text_added AFTER INSERT ON search_texts BEGIN
            INSERT INTO search_trigrams (rowid, text) VALUES (new.id, new.text);
        END""",
        """CREATE TRIGGER search_text_removed AFTER DELETE ON search_texts BEGIN
            INSERT INTO search_trigrams (search_trigrams, rowid, text) VALUES ('delete', old.id, old.text);
        END""",
    ],
}


def upgrade() -> None:
    texts = op.create_table(
        "search_texts",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), primary_key=True),
        sa.Column("job_id", sa.Text(), sa.ForeignKey("jobs.id", ondelete="CASCADE"), index=True),
        sa.Column(
            "compilation_id",
            sa.BigInteger().with_variant(sa.Integer(), "sqlite"),
            sa.ForeignKey("compilations.id", ondelete="CASCADE"),
            index=True,
        ),
        sa.Column("text", sa.Text(), nullable=False),
    )
    connection = op.get_bind()
    jobs = sa.table("jobs", sa.column("id"), sa.column("name"), sa.column("settings", sa.JSON))
    for rows in connection.execute(sa.select(jobs).execution_options(yield_per=_BATCH)).partitions():
        op.bulk_insert(texts, [{"job_id": row.id, "text": _text_of(row.name, row.settings)} for row in rows])
    compilations = sa.table("compilations", sa.column("id"), sa.column("kernel"))
    for rows in connection.execute(sa.select(compilations).execution_options(yield_per=_BATCH)).partitions():
        op.bulk_insert(texts, [{"compilation_id": row.id, "text": row.kernel.casefold()} for row in rows])
    for statement in _INDEX[connection.dialect.name]:
        op.execute(statement)


def _text_of(name: str, settings: dict[str, Any]) -> str:
    labels = [f"{label}={value}" for label, value in settings["labels"].items()]
    return "\n".join(dict.fromkeys(filter(None, [name, settings["name"], settings["entry"], *labels]))).casefold()
