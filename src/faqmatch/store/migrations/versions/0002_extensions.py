"""Room for the fields that are new in 0.2.0, in columns and tables that 0.1.0 does not read."""

from alembic import op
from sqlalchemy import Column, Text

from faqmatch.store.migrations.learned import mark_learned

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    for table in ("kbs", "revisions", "entry_versions"):
        op.add_column(table, Column("extension", Text))
    mark_learned(op.get_bind())
