"""Knowledge bases with their history and traffic, vectors, models, keys and jobs."""

from typing import Any

from alembic import op
from sqlalchemy import JSON, Column, Double, ForeignKey, Integer, LargeBinary, Text

revision = "0001"
down_revision = None


def _keys(**types: Any) -> list[Column[Any]]:
    return [Column(name, kind, primary_key=True) for name, kind in types.items()]


def _required(**types: Any) -> list[Column[Any]]:
    return [Column(name, kind, nullable=False) for name, kind in types.items()]


def _part_of(name: str, parent: str) -> Column[Any]:
    return Column(name, Text, ForeignKey(parent, ondelete="CASCADE"), primary_key=True)


def upgrade() -> None:
    op.create_table(
        "kbs",
        *_keys(id=Text),
        Column("name", Text, nullable=False, unique=True),
        *_required(revision=Integer, checkpoint=Integer, settings=Text),
        Column("seed", Text),
    )
    op.create_table(
        "revisions",
        _part_of("kb_id", "kbs.id"),
        *_keys(number=Integer),
        *_required(time=Double, key_name=Text, summary=Text),
        Column("settings", Text),
    )
    op.create_table(
        "entry_versions",
        _part_of("kb_id", "kbs.id"),
        *_keys(entry_id=Text, since=Integer),
        Column("until", Integer),
        *_required(entry=Text),
    )
    op.create_index("entry_versions_since", "entry_versions", ["kb_id", "since"])
    op.create_index("entry_versions_until", "entry_versions", ["kb_id", "until"])
    op.create_table(
        "labelled_queries", _part_of("kb_id", "kbs.id"), *_keys(digest=LargeBinary), *_required(query=Text, ids=JSON)
    )
    op.create_table("vectors", *_keys(model=LargeBinary, digest=LargeBinary), *_required(vector=LargeBinary))
    op.create_table("models", *_keys(hash=Text), *_required(kind=Text, label=Text, bytes=Integer, time=Double))
    op.create_table(
        "model_chunks",
        _part_of("hash", "models.hash"),
        *_keys(file=Text, number=Integer),
        *_required(data=LargeBinary),
    )
    op.create_table(
        "api_keys",
        *_keys(id=Text),
        Column("hash", Text, nullable=False, unique=True),
        *_required(name=Text, role=Text, time=Double),
        Column("kb", Text),
    )
    op.create_table("jobs", *_keys(id=Text), *_required(kb=Text, time=Double, job=Text))
    op.create_table(
        "kept_queries",
        _part_of("kb_id", "kbs.id"),
        *_keys(id=Text),
        *_required(time=Double, kind=Text, query=Text),
        *(Column(name, Text) for name in ("answered_id", "right_id", "encoder")),
        Column("vector", LargeBinary),
    )
    op.create_index("kept_queries_age", "kept_queries", ["kb_id", "kind", "time"])
    for table, key in (("outcome_counts", _keys(outcome=Text)), ("entry_counts", _keys(entry_id=Text))):
        op.create_table(table, _part_of("kb_id", "kbs.id"), *_keys(hour=Integer), *key, *_required(queries=Integer))
