"""Reads an entry's earlier versions, and finds the entries that have prompts."""

from collections.abc import Iterator

from sqlalchemy import select, text

from faqmatch.entries import Entry
from faqmatch.store.kbs import StoredKb, entry_from
from faqmatch.store.tables import HAS_PROMPTS, entry_versions

_COLUMNS = entry_versions.c


def versions_of(kb: StoredKb, entry_id: str) -> Iterator[Entry]:
    """Return the entry's versions, the newest first."""
    own = select(_COLUMNS.entry).where(_COLUMNS.kb_id == kb.head.id, _COLUMNS.entry_id == entry_id)
    return map(entry_from, kb.connection.execute(own.order_by(_COLUMNS.since.desc())).all())


def versions_of_changed(kb: StoredKb) -> Iterator[Entry]:
    """Return the versions of every entry that has been changed, by id and then the newest first."""
    earlier = entry_versions.alias().c
    changed = select(earlier.entry_id).where(earlier.kb_id == kb.head.id, earlier.until.is_not(None))
    own = select(_COLUMNS.entry).where(_COLUMNS.kb_id == kb.head.id, _COLUMNS.entry_id.in_(changed))
    return map(entry_from, kb.connection.execute(own.order_by(_COLUMNS.entry_id, _COLUMNS.since.desc())).all())


def entries_with_prompts(kb: StoredKb) -> Iterator[Entry]:
    """An index holds just these rows, so the cost does not grow with the other entries."""
    live = _COLUMNS.kb_id == kb.head.id, _COLUMNS.until.is_(None), text(HAS_PROMPTS)
    return map(entry_from, kb.connection.execute(select(_COLUMNS.entry).where(*live)).all())
