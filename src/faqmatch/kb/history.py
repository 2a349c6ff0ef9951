"""A knowledge base's revisions: listing them, comparing two, and going back to one."""

from collections import Counter
from collections.abc import Mapping
from datetime import datetime
from typing import Any, Literal, Self

from pydantic import BaseModel, Field

from faqmatch.entries import Entry
from faqmatch.errors import NotFoundError
from faqmatch.kb.editing import check_revision
from faqmatch.kb.knowledge_bases import Plan
from faqmatch.kb.provenance import ROLLED_BACK
from faqmatch.kb.state import Edit, KbState
from faqmatch.kb_settings import KbSettings
from faqmatch.store.history import counts_of
from faqmatch.store.kbs import Change, KbStore, Logged, StoredKb

LISTED = 500
_ORDER = {"removed": 0, "changed": 1, "added": 2}


class Revision(BaseModel):
    revision: int
    time: datetime
    key: str = Field(description="The name of the key that made it.")
    summary: str
    added: int
    changed: int
    removed: int
    question: str | None = Field(description="If it touched just one entry, that entry's question.")


class RevisionPage(BaseModel):
    revisions: list[Revision] = Field(description="The newest first.")
    total: int


class Difference(BaseModel):
    id: str
    change: Literal["added", "changed", "removed"]
    before: Entry | None
    after: Entry | None
    overwrites: list[str] = Field(
        [],
        description="In an import, the fields whose edits the file overwrites, or `deleted` if it undoes a deletion.",
    )


class SettingDifference(BaseModel):
    name: str
    before: Any
    after: Any


class Diff(BaseModel):
    added: int
    changed: int
    removed: int
    differences: list[Difference] = Field(
        description="Removals come first, then overwritten edits, other changes and additions."
    )
    settings: list[SettingDifference]

    @classmethod
    def of(
        cls,
        changes: Mapping[str, Change],
        old: KbSettings,
        new: KbSettings,
        offset: int = 0,
        limit: int = LISTED,
        overwrites: Mapping[str, list[str]] | None = None,
    ) -> Self:
        lost = overwrites or {}
        kinds = {entry_id: _kind(change) for entry_id, change in changes.items()}
        counts = Counter(kinds.values())
        shown = sorted(kinds, key=lambda one: (kinds[one] != "removed", one not in lost, _ORDER[kinds[one]], one))
        before, after = old.model_dump(mode="json"), new.model_dump(mode="json")
        return cls(
            added=counts["added"],
            changed=counts["changed"],
            removed=counts["removed"],
            differences=[
                Difference(id=one, change=kinds[one], overwrites=lost.get(one, []), **changes[one]._asdict())
                for one in shown[offset : offset + limit]
            ],
            settings=[
                SettingDifference(name=n, before=before[n], after=after[n]) for n in after if before[n] != after[n]
            ],
        )


def revisions(store: KbStore, kb: str, offset: int, limit: int) -> RevisionPage:
    with store.reading(kb) as stored:
        found = [_described(stored, logged) for logged in stored.log(offset, limit)]
    return RevisionPage(revisions=found, total=stored.head.revision)


def diff(store: KbStore, kb: str, start: int, end: int | None, offset: int, limit: int) -> Diff:
    """What leads from one revision to another, which may be earlier. Revision 0 is empty."""
    with store.reading(kb) as stored:
        end = stored.head.revision if end is None else end
        _check_exists(stored, max(start, end))
        changes = stored.changes(min(start, end), max(start, end))
        if end < start:
            changes = {entry_id: Change(change.after, change.before) for entry_id, change in changes.items()}
        return Diff.of(changes, stored.settings_at(start), stored.settings_at(end), offset, limit)


def roll_back(store: KbStore, revision: int, base_revision: int | None) -> Plan:
    """Restore the entries and settings. `keep_queries` stays as it is, because it is a promise to customers."""

    def plan(live: KbState) -> Edit:
        check_revision(live, base_revision)
        with store.reading(live.head.name) as stored:
            _check_exists(stored, revision)
            changes, settings = stored.changes(revision, live.head.revision), stored.settings_at(revision)
        settings = settings.model_copy(update={"keep_queries": live.head.settings.keep_queries})
        return Edit(f"{ROLLED_BACK}{revision}", {i: one.before for i, one in changes.items()}, settings)

    return plan


def _described(stored: StoredKb, logged: Logged) -> Revision:
    counts = counts_of(stored, logged.number)
    changes = stored.changes(logged.number - 1, logged.number).values() if sum(counts) == 1 else ()
    question = next((entry.title for change in changes if (entry := change.after or change.before)), None)
    return Revision(
        revision=logged.number,
        time=logged.time,
        key=logged.key_name,
        summary=logged.summary,
        question=question,
        **counts._asdict(),
    )


def _kind(change: Change) -> Literal["added", "changed", "removed"]:
    return "added" if change.before is None else "removed" if change.after is None else "changed"


def _check_exists(stored: StoredKb, revision: int) -> None:
    if revision > stored.head.revision:
        raise NotFoundError(
            f"There is no revision {revision}: the latest is {stored.head.revision}.",
            "Choose one from the list of revisions.",
            code="unknown_revision",
        )
