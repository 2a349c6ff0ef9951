"""The schema as it is now. A change here needs a migration, and a test compares the two."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    ForeignKeyConstraint,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    false,
    text,
)

metadata = MetaData()


def kb_column() -> Column[str]:
    return Column("kb_id", Text, ForeignKey("kbs.id", ondelete="CASCADE"), primary_key=True)


kbs = Table(
    "kbs",
    metadata,
    # Each KB gets a new id, so that one which is made again under the same name is not mistaken for the old one.
    Column("id", Text, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("revision", Integer, nullable=False),
    Column("checkpoint", Integer, nullable=False),
    Column("settings", Text, nullable=False),
    Column("seed", Text),
    # The threshold was chosen under an earlier release, and nobody has set it since.
    Column("has_old_threshold", Boolean, nullable=False, server_default=false()),
)

revisions = Table(
    "revisions",
    metadata,
    kb_column(),
    Column("number", Integer, primary_key=True),
    Column("time", Double, nullable=False),
    Column("key_name", Text, nullable=False),
    Column("summary", Text, nullable=False),
    Column("settings", Text),  # It is null if the revision did not change the settings.
    Column("kind", Text, nullable=False, server_default="change"),
    Column("source", Text),
    Column("file", Text),
    Column("target", Integer),
)

# A query must repeat this condition word for word, or the database does not use the index that has it.
HAS_PROMPTS = """until IS NULL AND entry LIKE '%"prompts":%'"""

# A version belongs to the revisions from `since` up to, but not including, `until`.
entry_versions = Table(
    "entry_versions",
    metadata,
    kb_column(),
    Column("entry_id", Text, primary_key=True),
    Column("since", Integer, primary_key=True),
    Column("until", Integer),
    Column("entry", Text, nullable=False),
    Index("entry_versions_since", "kb_id", "since"),
    Index("entry_versions_until", "kb_id", "until"),
    Index(
        "entry_versions_prompts", "kb_id", "until", sqlite_where=text(HAS_PROMPTS), postgresql_where=text(HAS_PROMPTS)
    ),
)

origins = Table(
    "origins",
    metadata,
    kb_column(),
    Column("entry_id", Text, primary_key=True),
    Column("since", Integer, primary_key=True),
    Column("until", Integer),
    Column("source", Text, nullable=False),
    Column("origin", Text, nullable=False),
    Index("origins_since", "kb_id", "since"),
    Index("origins_until", "kb_id", "until"),
)

# These are the sources that have an address or a folder. `job_id` names the job that last began to sync one.
sources = Table(
    "sources",
    metadata,
    kb_column(),
    Column("name", Text, primary_key=True),
    Column("settings", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("due", Double),
    Column("job_id", Text),
)

# These are the documents of each source's last sync. An id can be too long for an index, so its digest is the key.
source_documents = Table(
    "source_documents",
    metadata,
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

overwritten_edits = Table(
    "overwritten_edits",
    metadata,
    kb_column(),
    Column("entry_id", Text, primary_key=True),
    Column("revision", Integer, primary_key=True),
    Column("edit", Text, nullable=False),
)

labelled_queries = Table(
    "labelled_queries",
    metadata,
    kb_column(),
    Column("digest", LargeBinary, primary_key=True),
    Column("query", Text, nullable=False),
    Column("ids", JSON, nullable=False),
    Column("wrong_ids", JSON, nullable=False, server_default="[]"),
    Column("options", JSON, nullable=False, server_default="{}"),  # These are the filters and the previous turn.
)

vectors = Table(
    "vectors",
    metadata,
    Column("model", LargeBinary, primary_key=True),
    Column("digest", LargeBinary, primary_key=True),
    Column("vector", LargeBinary, nullable=False),  # It is stored as little-endian float16.
)

models = Table(
    "models",
    metadata,
    Column("hash", Text, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("label", Text, nullable=False),
    Column("bytes", Integer, nullable=False),
    Column("time", Double, nullable=False),
)

model_chunks = Table(
    "model_chunks",
    metadata,
    Column("hash", Text, ForeignKey("models.hash", ondelete="CASCADE"), primary_key=True),
    Column("file", Text, primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("data", LargeBinary, nullable=False),
)

api_keys = Table(
    "api_keys",
    metadata,
    Column("id", Text, primary_key=True),
    Column("hash", Text, nullable=False, unique=True),
    Column("name", Text, nullable=False),
    Column("role", Text, nullable=False),
    Column("kb", Text),
    Column("time", Double, nullable=False),
    Column("made_by", Text),
    Column("expires_at", Double),
    Column("last_used_at", Double),
)

audit_log = Table(
    "audit_log",
    metadata,
    Column("request_id", Text, primary_key=True),
    Column("time", Double, nullable=False),
    Column("key", Text, nullable=False),
    Column("key_id", Text),
    Column("kb", Text),
    Column("action", Text, nullable=False),
    Column("details", JSON, nullable=False),
    Column("status", Integer),
    Index("audit_log_time", "time"),
)

jobs = Table(
    "jobs",
    metadata,
    Column("id", Text, primary_key=True),
    Column("kb", Text, nullable=False),  # It is a name, because an import may be about to create the KB.
    Column("key_id", Text),
    Column("time", Double, nullable=False),
    Column("status", Text, nullable=False),
    Column("stage", Text, nullable=False),
    Column("done", Integer, nullable=False),
    Column("total", Integer, nullable=False),
    Column("result", Text, nullable=False),
)

file_layouts = Table(
    "file_layouts",
    metadata,
    kb_column(),
    Column("digest", Text, primary_key=True),
    Column("time", Double, nullable=False),
    Column("headings", JSON, nullable=False),
    Column("mapping", JSON, nullable=False),
)

# This holds customers' masked text. A text's vector is in the same row, so that the two are deleted together.
kept_queries = Table(
    "kept_queries",
    metadata,
    kb_column(),
    Column("id", Text, primary_key=True),
    Column("time", Double, nullable=False),
    Column("kind", Text, nullable=False),
    Column("query", Text, nullable=False),
    Column("answered_id", Text),
    Column("right_id", Text),
    Column("encoder", Text),
    Column("vector", LargeBinary),  # It is stored as little-endian float16.
    Column("options", JSON, nullable=False, server_default="{}"),  # These are the filters and the previous turn.
    Column("confidence", Double),
    Column("helpful", Boolean),
    Column("verdict", JSON(none_as_null=True)),  # This is an LLM's, for as long as it waits to be accepted.
    Index("kept_queries_age", "kb_id", "kind", "time"),
)

llm_usage = Table(
    "llm_usage",
    metadata,
    kb_column(),
    Column("day", Integer, primary_key=True),  # Days are counted from the start of 1970.
    Column("calls", Integer, nullable=False),
    Column("input_tokens", BigInteger, nullable=False),
    Column("output_tokens", BigInteger, nullable=False),
)

preparations = Table(
    "preparations",
    metadata,
    kb_column(),
    Column("revision", Integer),  # Text has been generated up to this revision. It is null while generating is off.
    Column("jobs", Integer, nullable=False),
)

# This holds what an LLM wrote, before any check, so that no text is paid for twice.
generated_texts = Table(
    "generated_texts",
    metadata,
    kb_column(),
    Column("digest", Text, primary_key=True),
    Column("generated", Text, nullable=False),
    Column("is_used", Boolean, nullable=False),
)

reviews = Table(
    "reviews",
    metadata,
    kb_column(),
    Column("request_id", Text, primary_key=True),
    Column("time", Double, nullable=False),  # It is the time of the answer, and not that of the verdict.
    Column("confidence", Double, nullable=False),
    Column("is_right", Boolean, nullable=False),
)

vote_counts = Table(
    "vote_counts",
    metadata,
    kb_column(),
    Column("hour", Integer, primary_key=True),  # Hours are counted from the start of 1970.
    Column("entry_id", Text, primary_key=True),  # It is empty for a reply that was no answer.
    Column("helpful", Boolean, primary_key=True),
    Column("queries", Integer, nullable=False),
)

outcome_counts = Table(
    "outcome_counts",
    metadata,
    kb_column(),
    Column("hour", Integer, primary_key=True),  # Hours are counted from the start of 1970.
    Column("outcome", Text, primary_key=True),
    Column("queries", Integer, nullable=False),
)

entry_counts = Table(
    "entry_counts",
    metadata,
    kb_column(),
    Column("hour", Integer, primary_key=True),  # Hours are counted from the start of 1970.
    Column("entry_id", Text, primary_key=True),
    Column("queries", Integer, nullable=False),
)
