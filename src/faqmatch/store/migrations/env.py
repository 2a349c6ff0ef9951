"""Alembic runs this, on the connection that `upgrade` hands it."""

from alembic import context

from faqmatch.store.migrations import VERSION_TABLE

context.configure(connection=context.config.attributes["connection"], version_table=VERSION_TABLE)
with context.begin_transaction():
    context.run_migrations()
