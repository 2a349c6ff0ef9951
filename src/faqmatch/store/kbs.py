"""Knowledge bases and their history. A revision stores only the entries that it changes."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple
from uuid import uuid4

from pydantic import TypeAdapter
from sqlalchemy import Connection, Row, bindparam, delete, func, insert, or_, select, text, update

from faqmatch.entries import Entry
from faqmatch.errors import NotFoundError
from faqmatch.kb_settings import KbSettings
from faqmatch.store.database import Database
from faqmatch.store.tables import HAS_PROMPTS, entry_versions, kbs, kept_queries, revisions

Changes = Mapping[str, Entry | None]
Kind = Literal[
    "create", "settings", "import", "sync", "delete_source", "rollback", "undo", "restore",
    "add", "change", "delete", "phrasings", "counter_examples", "move", "merge", "split", "generate", "verdicts",
]  # fmt: skip

_ENTRY = TypeAdapter(Entry)


@dataclass(frozen=True)
class Head:
    """A KB's latest revision. Its snapshot's base segment is that of the revision `checkpoint`."""

    id: str
    name: str
    revision: int = 0
    checkpoint: int = 0
    settings: KbSettings = KbSettings()  # noqa: RUF009
    seed: str | None = None  # This is a digest of the file that `serve` last merged.
    checkpoint_time: float | None = None
    has_old_threshold: bool = False


class Change(NamedTuple):
    before: Entry | None
    after: Entry | None


class Action(NamedTuple):
    """What a revision does. The summary is for people, and no code reads it."""

    kind: Kind
    summary: str
    source: str | None = None  # An import has a source and a file.
    file: str | None = None
    target: int | None = None  # This is the revision that a rollback returns to, or that an undo reverses.


class Logged(NamedTuple):
    number: int
    time: float
    key_name: str
    action: Action


def unknown_kb(name: str) -> NotFoundError:
    return NotFoundError(
        f"There is no knowledge base {name!r}.",
        f"GET /kbs lists them, and POST /kbs/{name}/import creates this one from a file.",
        code="unknown_kb",
    )


class StoredKb:
    """One knowledge base, within one transaction."""

    def __init__(self, connection: Connection, row: Row[Any]) -> None:
        self.connection = connection
        settings = KbSettings.model_validate_json(row.settings)
        self.head = Head(
            row.id, row.name, row.revision, row.checkpoint, settings, row.seed, None, row.has_old_threshold
        )
        self.head = replace(self.head, checkpoint_time=self.time_of(row.checkpoint))

    def time_of(self, revision: int) -> float | None:
        own = revisions.c.kb_id == self.head.id, revisions.c.number == revision
        time: float | None = self.connection.scalar(select(revisions.c.time).where(*own))
        return time

    def entries_after(self, older: int, newer: int) -> dict[str, Entry | None]:
        """The entries that differ between two revisions, as the newer has them."""
        changes = self.changes(older, newer) if older < newer else {}
        return {entry_id: change.after for entry_id, change in changes.items()}

    def changes(self, older: int, newer: int) -> dict[str, Change]:
        """The entries that differ between two revisions. Revision 0 is empty."""
        since, until = entry_versions.c.since, entry_versions.c.until
        ended = self._versions(until > older, until <= newer, since <= older)
        begun = self._versions(since > older, since <= newer, or_(until.is_(None), until > newer))
        changes = ((entry_id, Change(ended.get(entry_id), begun.get(entry_id))) for entry_id in begun | ended)
        return {entry_id: change for entry_id, change in changes if change.before != change.after}

    def counts(self, revision: int) -> tuple[int, int, int]:
        """How many entries the revision added, changed and removed, found without reading them."""
        own = select(entry_versions.c.entry_id).where(entry_versions.c.kb_id == self.head.id)
        begun, ended = own.where(entry_versions.c.since == revision), own.where(entry_versions.c.until == revision)
        written, replaced, changed = (
            self.connection.scalar(select(func.count()).select_from(ids.subquery())) or 0
            for ids in (begun, ended, begun.intersect(ended))
        )
        return written - changed, changed, replaced - changed

    def entries_with_prompts(self) -> list[Entry]:
        """An index holds just these rows, so the cost does not grow with the other entries."""
        return list(self._versions(entry_versions.c.until.is_(None), text(HAS_PROMPTS)).values())

    def settings_at(self, revision: int) -> KbSettings:
        found = self.connection.scalar(
            select(revisions.c.settings)
            .where(revisions.c.kb_id == self.head.id, revisions.c.number <= revision, revisions.c.settings.is_not(None))
            .order_by(revisions.c.number.desc())
            .limit(1)
        )
        return KbSettings.model_validate_json(found) if found else KbSettings()

    def changes_of_settings(self) -> list[tuple[float, KbSettings]]:
        """Each with its time, the newest first."""
        own = revisions.c.kb_id == self.head.id, revisions.c.settings.is_not(None)
        rows = select(*revisions.c["time", "settings"]).where(*own).order_by(revisions.c.number.desc())
        return [(row.time, KbSettings.model_validate_json(row.settings)) for row in self.connection.execute(rows)]

    def log(self, offset: int, limit: int) -> list[Logged]:
        """List the revisions, the newest first."""
        columns = select(*revisions.c[("number", "time", "key_name", *Action._fields)]).where(
            revisions.c.kb_id == self.head.id
        )
        rows = self.connection.execute(columns.order_by(revisions.c.number.desc()).offset(offset).limit(limit))
        return [Logged(row.number, row.time, row.key_name, Action(*row[3:])) for row in rows]

    def advance(self, head: Head, changes: Changes, key_name: str, action: Action) -> Head:
        """Make `head` the latest, and return it as stored. If its revision is not new, no revision is logged."""
        kb, settings, versions = {"kb_id": head.id}, {"settings": head.settings.model_dump_json()}, entry_versions.c
        moved = {"revision": head.revision, "checkpoint": head.checkpoint, "seed": head.seed, **settings}
        self.connection.execute(
            update(kbs).where(kbs.c.id == head.id).values(**moved, has_old_threshold=head.has_old_threshold)
        )
        if head.revision == self.head.revision:
            return head
        logged = {"number": head.revision, "time": time.time(), "key_name": key_name, **action._asdict()}
        new_settings = settings if head.settings != self.head.settings or head.revision == 1 else {}
        self.connection.execute(insert(revisions).values(**kb, **logged, **new_settings))
        if self.head.settings.keep_queries and not head.settings.keep_queries:
            self.connection.execute(delete(kept_queries).where(kept_queries.c.kb_id == head.id))
        if changes and self.head.revision:
            # Adding 0 keeps the planner off the index on `until`, through which each update would scan every entry.
            live = versions.kb_id == head.id, versions.entry_id == bindparam("id"), (versions.until + 0).is_(None)
            ending = update(entry_versions).where(*live).values(until=head.revision)
            self.connection.execute(ending, [{"id": entry_id} for entry_id in changes])
        begun = [
            {"entry_id": one.id, "entry": _ENTRY.dump_json(one, exclude_defaults=True).decode()}
            for one in changes.values()
            if one
        ]
        if begun:
            self.connection.execute(insert(entry_versions).values(**kb, since=head.revision), begun)
        return replace(head, checkpoint_time=self.time_of(head.checkpoint))

    def delete(self) -> None:
        self.connection.execute(delete(kbs).where(kbs.c.id == self.head.id))

    def _versions(self, *conditions: Any) -> dict[str, Entry]:
        query = select(entry_versions.c.entry).where(entry_versions.c.kb_id == self.head.id, *conditions)
        return {entry.id: entry for entry in map(_ENTRY.validate_json, self.connection.scalars(query))}


class KbStore:
    def __init__(self, database: Database) -> None:
        self.database = database

    def latest(self) -> dict[str, tuple[str, int]]:
        """Each KB's id and revision, by name."""
        with self.database.reading() as connection:
            rows = connection.execute(select(*kbs.c["name", "id", "revision"]))
            return {row.name: (row.id, row.revision) for row in rows}

    @contextmanager
    def reading(self, name: str) -> Iterator[StoredKb]:
        with self.database.reading() as connection:
            if (row := connection.execute(select(kbs).where(kbs.c.name == name)).first()) is None:
                raise unknown_kb(name)
            yield StoredKb(connection, row)

    @contextmanager
    def writing(self, name: str, *, create: bool = False) -> Iterator[StoredKb]:
        """Other writers of this KB wait until the block ends, so revisions commit in the order of their numbers."""
        with self.database.writing() as connection:
            if create:
                blank = {"id": uuid4().hex, "name": name, "revision": 0, "checkpoint": 0, "settings": "{}"}
                connection.execute(self.database.insert(kbs).values(blank).on_conflict_do_nothing())
            locked = select(kbs).where(kbs.c.name == name).with_for_update(key_share=True)
            if (row := connection.execute(locked).first()) is None:
                raise unknown_kb(name)
            yield StoredKb(connection, row)
