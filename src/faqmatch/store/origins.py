"""Which source owns each entry, and what it last said. Wherever the entry differs from that, a person has edited it.

Origins have versions as entries do, so a rollback restores both. Only uploads write them. An origin whose entry is
gone says that a person has deleted it.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pydantic import TypeAdapter
from sqlalchemy import ColumnElement, bindparam, delete, func, insert, or_, select, update

from faqmatch.entries import Entry
from faqmatch.store.kbs import StoredKb
from faqmatch.store.tables import entry_versions, origins, overwritten_edits

DEFAULT_SOURCE = "default"

Parts = dict[str, Any]  # This is an entry as `kb/parts.py` takes it apart.


@dataclass(frozen=True)
class Origin:
    """An entry that was made by hand has the origin `Origin(its id)`, which need not be stored."""

    row: str  # The source's own id for the entry. The entry keeps its id when this one changes.
    source: str = DEFAULT_SOURCE
    parts: Parts = field(default_factory=dict)
    is_from_export: bool = False
    # An export holds people's edits too. So one of an entry that came from another file is remembered apart.
    exported: Parts | None = None
    translated_by: dict[str, str] = field(default_factory=dict)  # The source of each language that has its own file.
    follows: str | None = None  # The id of the entry in the row above, or "" in the first row.
    served_from: str | None = None  # The name of the file, if `faqmatch serve` was started with it.


class OverwrittenEdit(NamedTuple):
    """The entry as it was before an upload overwrote the edited `parts`, or removed it with them."""

    entry_id: str
    entry: Entry | None
    parts: list[str]
    revision: int = 0
    is_removed: bool = False


Origins = Mapping[str, Origin | None]

_ORIGIN = TypeAdapter(Origin)
_OVERWRITTEN = TypeAdapter(OverwrittenEdit)
_COLUMNS = origins.c


def read_origins(kb: StoredKb, revision: int) -> dict[str, Origin]:
    return _read(kb, _COLUMNS.since <= revision, or_(_COLUMNS.until.is_(None), _COLUMNS.until > revision))


def origins_before(kb: StoredKb, older: int, newer: int) -> dict[str, Origin | None]:
    """The origins that differ between two revisions, as the older has them."""
    since, until = _COLUMNS.since, _COLUMNS.until
    begun = _read(kb, since > older, since <= newer, or_(until.is_(None), until > newer))
    return dict.fromkeys(begun) | _read(kb, until > older, until <= newer, since <= older)


def put_origins(kb: StoredKb, revision: int, changes: Origins) -> None:
    """An upload that changes no entry makes no revision, so its origins take the place of the latest revision's."""
    if not changes:
        return
    # Adding 0 keeps the planner off the index on `until`, through which each statement would scan every entry.
    live = _COLUMNS.kb_id == kb.head.id, _COLUMNS.entry_id == bindparam("id"), (_COLUMNS.until + 0).is_(None)
    if ids := [{"id": entry_id} for entry_id in changes if kb.head.revision]:
        kb.connection.execute(delete(origins).where(*live, _COLUMNS.since + 0 == revision), ids)
        kb.connection.execute(update(origins).where(*live).values(until=revision), ids)
    rows = [
        {"entry_id": entry_id, "source": one.source, "origin": _ORIGIN.dump_json(one, exclude_defaults=True).decode()}
        for entry_id, one in changes.items()
        if one
    ]
    if rows:
        kb.connection.execute(insert(origins).values(kb_id=kb.head.id, since=revision), rows)


def count_by_source(kb: StoredKb) -> dict[str, int]:
    """How many entries each source owns. Those that were made by hand count for the default source."""
    versions = entry_versions.c
    own = (_COLUMNS.kb_id == versions.kb_id) & (_COLUMNS.entry_id == versions.entry_id) & _COLUMNS.until.is_(None)
    counting = select(_COLUMNS.source, func.count()).select_from(entry_versions.outerjoin(origins, own))
    counts: dict[str, int] = {}
    live = versions.kb_id == kb.head.id, versions.until.is_(None)
    for source, count in kb.connection.execute(counting.where(*live).group_by(_COLUMNS.source)):
        counts[source or DEFAULT_SOURCE] = counts.get(source or DEFAULT_SOURCE, 0) + count
    return counts


def read_overwritten(kb: StoredKb) -> list[OverwrittenEdit]:
    """The newest come first."""
    columns = overwritten_edits.c
    own = select(columns.edit).where(columns.kb_id == kb.head.id).order_by(columns.revision.desc(), columns.entry_id)
    return list(map(_OVERWRITTEN.validate_json, kb.connection.scalars(own)))


def add_overwritten(kb: StoredKb, revision: int, edits: list[OverwrittenEdit]) -> None:
    numbered = (one._replace(revision=revision) for one in edits)
    if rows := [{"entry_id": one.entry_id, "edit": _OVERWRITTEN.dump_json(one).decode()} for one in numbered]:
        kb.connection.execute(insert(overwritten_edits).values(kb_id=kb.head.id, revision=revision), rows)


def delete_overwritten(kb: StoredKb, entry_id: str, revision: int) -> int:
    columns = overwritten_edits.c
    own = columns.kb_id == kb.head.id, columns.entry_id == entry_id, columns.revision == revision
    return kb.connection.execute(delete(overwritten_edits).where(*own)).rowcount


def _read(kb: StoredKb, *conditions: ColumnElement[bool]) -> dict[str, Origin]:
    rows = kb.connection.execute(
        select(*_COLUMNS["entry_id", "origin"]).where(_COLUMNS.kb_id == kb.head.id, *conditions)
    )
    return {row.entry_id: _ORIGIN.validate_json(row.origin) for row in rows}
