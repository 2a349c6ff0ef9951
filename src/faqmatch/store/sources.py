"""The sources that a knowledge base follows, how their syncs went, and the documents that they last gave."""

import hashlib
import time
import zlib
from collections.abc import Sequence
from typing import Any, NamedTuple

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import ColumnElement, Connection, bindparam, delete, exists, insert, select, update

from faqmatch.documents import Document
from faqmatch.entries import Language
from faqmatch.store.kbs import StoredKb
from faqmatch.store.tables import jobs, kbs, revisions, source_documents, sources
from faqmatch.text import FilledText, Text

_MINUTES_A_YEAR = 366 * 24 * 60
_STALE_AFTER_INTERVALS = 3


class SourceSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    location: FilledText = Field(
        max_length=2_000,
        examples=["/srv/help"],
        description="The address of a page, a sitemap or a Zendesk help centre, or a folder of the server.",
    )
    every_minutes: int | None = Field(
        default=60, ge=0, le=_MINUTES_A_YEAR, description="With 0 or null, it syncs only on demand."
    )
    language: Language | None = Field(default=None, description="As for an import.")
    columns: dict[Text, Text] = Field(default={}, description='The columns of its tables, as {"question": "Frage"}.')


class SyncError(BaseModel):
    code: str
    cause: str
    remedy: str


class SyncState(BaseModel):
    since: float = Field(default_factory=time.time)  # This is when the source got its location.
    tried: float | None = None
    succeeded: float | None = None
    error: SyncError | None = None
    # The stored documents gave the source's entries at this revision, when they were read in this way.
    revision: int = 0
    read_as: str = ""
    flags: str = ""  # These are the knowledge base's settings that `faqmatch serve` last brought with the source.


class StoredSource(NamedTuple):
    kb: str
    name: str
    settings: SourceSettings
    state: SyncState
    due: float | None = None
    job_id: str | None = None
    heard: float | None = None  # This is when that job was last heard of, if it has not ended.

    @property
    def is_stale(self) -> bool:
        seconds = 60 * (self.settings.every_minutes or 0)
        return 0 < _STALE_AFTER_INTERVALS * seconds < time.time() - (self.state.succeeded or self.state.since)


def read_sources(connection: Connection, *conditions: ColumnElement[bool]) -> list[StoredSource]:
    running = (jobs.c.id == sources.c.job_id) & (jobs.c.status == "running")
    query = select(kbs.c.name, *sources.c["name", "settings", "state", "due", "job_id"], jobs.c.time)
    rows = connection.execute(query.select_from(sources.join(kbs).outerjoin(jobs, running)).where(*conditions))
    return [
        StoredSource(
            kb, name, SourceSettings.model_validate_json(settings), SyncState.model_validate_json(state), *rest
        )
        for kb, name, settings, state, *rest in rows
    ]


def sources_of(kb: StoredKb) -> dict[str, StoredSource]:
    return {one.name: one for one in read_sources(kb.connection, sources.c.kb_id == kb.head.id)}


def put_source(kb: StoredKb, source: StoredSource) -> None:
    values = {
        "settings": source.settings.model_dump_json(),
        "state": source.state.model_dump_json(),
        "due": source.due,
        "job_id": source.job_id,
    }
    if not kb.connection.execute(update(sources).where(*_row(kb, source.name)).values(values)).rowcount:
        kb.connection.execute(insert(sources).values(kb_id=kb.head.id, name=source.name, **values))


def delete_source(kb: StoredKb, name: str) -> None:
    """Its documents go with it."""
    kb.connection.execute(delete(sources).where(*_row(kb, name)))


def is_disturbed(kb: StoredKb, name: str, revision: int) -> bool:
    """Whether a later revision than this one may have changed what the source owns."""
    later = revisions.c.kb_id == kb.head.id, revisions.c.number > revision
    touches = revisions.c.kind.in_(["rollback", "undo"]) | (revisions.c.source == name)
    return bool(kb.connection.scalar(select(exists().where(*later, touches))))


def stored_documents(kb: StoredKb, name: str) -> list[Document]:
    query = select(*source_documents.c["id", "name", "data", "version", "url", "public"]).where(*_documents(kb, name))
    rows = kb.connection.execute(query)
    return [Document(row.id, row.name, zlib.decompress(row.data), row.version, row.url, row.public) for row in rows]


def document_rows(documents: Sequence[Document], earlier: Sequence[Document]) -> dict[bytes, dict[str, Any] | None]:
    """What `put_documents` must change. Compressing takes a while, so it is done before the transaction."""
    known = set(earlier)
    gone: dict[bytes, Any] = {_digest(one): None for one in known.difference(documents)}
    return gone | {
        _digest(one): {
            "id": one.id,
            "name": one.name.replace("\0", ""),  # An address can hold one, and PostgreSQL cannot.
            "data": zlib.compress(one.data),
            "version": one.version,
            "url": one.url,
            "public": one.public,
        }
        for one in documents
        if one not in known
    }


def put_documents(kb: StoredKb, name: str, changes: dict[bytes, dict[str, Any] | None]) -> None:
    if changes:
        deleting = delete(source_documents).where(*_documents(kb, name), source_documents.c.digest == bindparam("old"))
        kb.connection.execute(deleting, [{"old": digest} for digest in changes])
    if rows := [{"digest": digest, **row} for digest, row in changes.items() if row]:
        kb.connection.execute(insert(source_documents).values(kb_id=kb.head.id, source=name), rows)


def _digest(document: Document) -> bytes:
    return hashlib.sha256(document.id.encode()).digest()


def _row(kb: StoredKb, name: str) -> tuple[ColumnElement[bool], ...]:
    return sources.c.kb_id == kb.head.id, sources.c.name == name


def _documents(kb: StoredKb, name: str) -> tuple[ColumnElement[bool], ...]:
    return source_documents.c.kb_id == kb.head.id, source_documents.c.source == name
