"""Reads which revisions changed which entries, for the history and for finding edits that were made by hand."""

from collections.abc import Container, Iterator
from typing import NamedTuple

from sqlalchemy import func, or_, select

from faqmatch.entries import Entry
from faqmatch.store.kbs import StoredKb, entry_from
from faqmatch.store.tables import entry_versions, revisions


class Version(NamedTuple):
    """An entry as it was from the revision `since` up to, but not including, `until`."""

    since: int
    until: int | None
    entry: Entry


class Counts(NamedTuple):
    added: int
    changed: int
    removed: int


def summaries_without(stored: StoredKb, prefix: str) -> dict[int, str]:
    """The summaries that do not start with the prefix, by revision."""
    query = select(*revisions.c["number", "summary"]).where(
        revisions.c.kb_id == stored.head.id, ~revisions.c.summary.startswith(prefix)
    )
    return {row.number: row.summary for row in stored.connection.execute(query)}


def versions_touched_without(stored: StoredKb, prefix: str, ids: Container[str]) -> Iterator[Version]:
    """Yield every version, oldest first, of each of `ids` that a revision without this summary prefix changed."""
    others = select(revisions.c.number).where(
        revisions.c.kb_id == stored.head.id, ~revisions.c.summary.startswith(prefix)
    )
    changed = entry_versions.alias().c
    touched = select(changed.entry_id).where(
        changed.kb_id == stored.head.id, or_(changed.since.in_(others), changed.until.in_(others))
    )
    versions = entry_versions.c
    query = select(entry_versions).where(versions.kb_id == stored.head.id, versions.entry_id.in_(touched))
    for row in stored.connection.execute(query.order_by(versions.since)):
        if row.entry_id in ids:
            yield Version(row.since, row.until, entry_from(row))


def counts_of(stored: StoredKb, revision: int) -> Counts:
    """How many entries the revision added, changed and removed, found without reading them."""
    own = select(entry_versions.c.entry_id).where(entry_versions.c.kb_id == stored.head.id)
    begun, ended = own.where(entry_versions.c.since == revision), own.where(entry_versions.c.until == revision)
    written, replaced, changed = (
        stored.connection.scalar(select(func.count()).select_from(ids.subquery())) or 0
        for ids in (begun, ended, begun.intersect(ended))
    )
    return Counts(written - changed, changed, replaced - changed)
