"""Entries and settings in one column each, private metadata, and jobs whose end is final.

Earlier releases cannot read the result.
"""

from alembic import op
from sqlalchemy import Boolean, Column, Double, Integer, Text, false, text

from faqmatch.store.migrations.first_release import complete_extensions
from faqmatch.store.migrations.second_release import convert

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.drop_index("entry_versions_prompts")
    op.add_column("kbs", Column("has_old_threshold", Boolean, nullable=False, server_default=false()))
    connection = op.get_bind()
    for kb in connection.execute(text("SELECT * FROM kbs")).all():
        if kb.extended != kb.revision:
            complete_extensions(connection, kb)
        convert(connection, kb)
    for table in ("kbs", "revisions", "entry_versions"):
        op.drop_column(table, "extension")
    op.drop_column("kbs", "extended")
    has_prompts = text("""until IS NULL AND entry LIKE '%"prompts":%'""")
    op.create_index(
        "entry_versions_prompts",
        "entry_versions",
        ["kb_id", "until"],
        sqlite_where=has_prompts,
        postgresql_where=has_prompts,
    )

    # The default encoders have changed, and a damaged model may have written any of the old vectors.
    op.execute("DELETE FROM vectors")
    op.execute("UPDATE kept_queries SET encoder = NULL, vector = NULL")
    # Old jobs hold copies of customers' text, which may have been erased since.
    op.drop_table("jobs")
    op.create_table(
        "jobs",
        Column("id", Text, primary_key=True),
        Column("kb", Text, nullable=False),
        Column("key_id", Text),
        Column("time", Double, nullable=False),
        Column("status", Text, nullable=False),
        Column("stage", Text, nullable=False),
        Column("done", Integer, nullable=False),
        Column("total", Integer, nullable=False),
        Column("result", Text, nullable=False),
    )
