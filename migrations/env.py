"""Run by Alembic, on the connection that `Store.migrate` opened."""

from alembic import context

from store.history.search_index import is_declared
from store.tables import Base

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=Base.metadata,
    render_as_batch=True,
    include_name=is_declared,
)
with context.begin_transaction():
    context.run_migrations()
