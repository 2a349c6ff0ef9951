"""Kept queries and feedback, and the counts of outcomes and answers."""

from typing import Any

from alembic import op
from sqlalchemy import Column, Double, ForeignKey, Integer, LargeBinary, Text

revision = "0002"
down_revision = "0001"


def _kb() -> Column[Any]:
    return Column("kb_id", Text, ForeignKey("kbs.id", ondelete="CASCADE"), primary_key=True)


def upgrade() -> None:
    op.create_table(
        "kept_queries",
        _kb(),
        Column("id", Text, primary_key=True),
        Column("time", Double, nullable=False),
        *(Column(name, Text, nullable=False) for name in ("kind", "query")),
        *(Column(name, Text) for name in ("answered_id", "right_id", "encoder")),
        Column("vector", LargeBinary),
    )
    op.create_index("kept_queries_age", "kept_queries", ["kb_id", "kind", "time"])
    for table, counted in (("outcome_counts", "outcome"), ("entry_counts", "entry_id")):
        op.create_table(
            table,
            _kb(),
            Column("hour", Integer, primary_key=True),
            Column(counted, Text, primary_key=True),
            Column("queries", Integer, nullable=False),
        )
