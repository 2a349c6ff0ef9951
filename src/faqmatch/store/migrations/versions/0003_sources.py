"""Entries and settings in one column each, private metadata, sources and edits, and jobs whose end is final.

Earlier releases cannot read the result.
"""

from typing import Any

from alembic import op
from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    ForeignKeyConstraint,
    Integer,
    LargeBinary,
    Text,
    false,
    text,
)

from faqmatch.store.migrations.first_release import complete_extensions
from faqmatch.store.migrations.second_release import convert

revision = "0003"
down_revision = "0002"


def _kb_column() -> Column[str]:
    return Column("kb_id", Text, ForeignKey("kbs.id", ondelete="CASCADE"), primary_key=True)


def _of_an_entry(number: str) -> list[Column[Any]]:
    return [
        _kb_column(),
        Column("entry_id", Text, primary_key=True),
        Column(number, Integer, primary_key=True),
    ]


def _add_reviews_and_votes() -> None:
    op.add_column("labelled_queries", Column("wrong_ids", JSON, nullable=False, server_default="[]"))
    for table in ("labelled_queries", "kept_queries"):
        op.add_column(table, Column("options", JSON, nullable=False, server_default="{}"))
    op.add_column("kept_queries", Column("confidence", Double))
    op.add_column("kept_queries", Column("helpful", Boolean))
    # This mark stood in place of a follow-up's text. A row without text now has an empty one.
    op.execute("UPDATE kept_queries SET query = '' WHERE query = '[follow-up]'")
    op.create_table(
        "reviews",
        _kb_column(),
        Column("request_id", Text, primary_key=True),
        Column("time", Double, nullable=False),
        Column("confidence", Double, nullable=False),
        Column("is_right", Boolean, nullable=False),
    )
    op.create_table(
        "vote_counts",
        _kb_column(),
        Column("hour", Integer, primary_key=True),
        Column("entry_id", Text, primary_key=True),
        Column("helpful", Boolean, primary_key=True),
        Column("queries", Integer, nullable=False),
    )


def _add_llm() -> None:
    op.add_column("kept_queries", Column("verdict", JSON))
    op.create_table(
        "llm_usage",
        _kb_column(),
        Column("day", Integer, primary_key=True),
        Column("calls", Integer, nullable=False),
        Column("input_tokens", BigInteger, nullable=False),
        Column("output_tokens", BigInteger, nullable=False),
    )
    op.create_table(
        "preparations",
        _kb_column(),
        Column("revision", Integer),
        Column("jobs", Integer, nullable=False),
    )
    op.create_table(
        "generated_texts",
        _kb_column(),
        Column("digest", Text, primary_key=True),
        Column("generated", Text, nullable=False),
        Column("is_used", Boolean, nullable=False),
    )


def upgrade() -> None:
    _add_llm()
    _add_reviews_and_votes()
    op.drop_index("entry_versions_prompts")
    op.add_column("kbs", Column("has_old_threshold", Boolean, nullable=False, server_default=false()))
    op.add_column("revisions", Column("kind", Text, nullable=False, server_default="change"))
    for column in (Column("source", Text), Column("file", Text)):
        op.add_column("revisions", column)
    op.add_column("revisions", Column("target", Integer))
    op.create_table(
        "origins",
        *_of_an_entry("since"),
        Column("until", Integer),
        Column("source", Text, nullable=False),
        Column("origin", Text, nullable=False),
    )
    op.create_index("origins_since", "origins", ["kb_id", "since"])
    op.create_index("origins_until", "origins", ["kb_id", "until"])
    op.create_table(
        "sources",
        _kb_column(),
        Column("name", Text, primary_key=True),
        Column("settings", Text, nullable=False),
        Column("state", Text, nullable=False),
        Column("due", Double),
        Column("job_id", Text),
    )
    op.create_table(
        "source_documents",
        Column("kb_id", Text, primary_key=True),
        Column("source", Text, primary_key=True),
        Column("digest", LargeBinary, primary_key=True),
        Column("id", Text, nullable=False),
        Column("name", Text, nullable=False),
        Column("data", LargeBinary, nullable=False),
        Column("version", Text, nullable=False),
        Column("url", Text),
        Column("public", Boolean, nullable=False),
        ForeignKeyConstraint(["kb_id", "source"], ["sources.kb_id", "sources.name"], ondelete="CASCADE"),
    )
    op.create_table("overwritten_edits", *_of_an_entry("revision"), Column("edit", Text, nullable=False))
    _add_audit()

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


def _add_audit() -> None:
    op.add_column("api_keys", Column("made_by", Text))
    for name in ("expires_at", "last_used_at"):
        op.add_column("api_keys", Column(name, Double))
    op.create_table(
        "audit_log",
        Column("request_id", Text, primary_key=True),
        Column("time", Double, nullable=False),
        Column("key", Text, nullable=False),
        Column("key_id", Text),
        Column("kb", Text),
        Column("action", Text, nullable=False),
        Column("details", JSON, nullable=False),
        Column("status", Integer),
    )
    op.create_index("audit_log_time", "audit_log", ["time"])
