"""Room for the fields that are new in 0.2.0, in columns and tables that 0.1.0 does not read."""

from alembic import op
from sqlalchemy import JSON, Column, Double, ForeignKey, Integer, Text, text

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    for table in ("kbs", "revisions", "entry_versions", "jobs"):
        op.add_column(table, Column("extension", Text))
    op.add_column("kbs", Column("extended", Integer))
    op.add_column("jobs", Column("cancelled", Double))
    op.create_table(
        "file_layouts",
        Column("kb_id", Text, ForeignKey("kbs.id", ondelete="CASCADE"), primary_key=True),
        Column("digest", Text, primary_key=True),
        Column("time", Double, nullable=False),
        Column("headings", JSON, nullable=False),
        Column("mapping", JSON, nullable=False),
    )
    has_prompts = text("""until IS NULL AND extension LIKE '%"prompts":%'""")
    op.create_index(
        "entry_versions_prompts",
        "entry_versions",
        ["kb_id", "until"],
        sqlite_where=has_prompts,
        postgresql_where=has_prompts,
    )
