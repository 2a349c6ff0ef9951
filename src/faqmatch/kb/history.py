"""A knowledge base's revisions: listing them, comparing two, going back to one, and taking one back."""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import fields, replace
from datetime import datetime
from typing import Any, Literal, Self

from pydantic import BaseModel, Field, ValidationError

from faqmatch.entries import Entry
from faqmatch.errors import ConflictError, NotFoundError
from faqmatch.kb.editing import check_revision
from faqmatch.kb.knowledge_bases import Plan
from faqmatch.kb.search import quoted
from faqmatch.kb.state import Edit, KbState
from faqmatch.kb_settings import KbSettings
from faqmatch.store.kbs import Action, Change, KbStore, Kind, Logged, StoredKb
from faqmatch.store.origins import origins_before

LISTED = 500
_OF_SOURCES = ("import", "sync", "delete_source", "rollback", "undo")  # Only these kinds of revision change origins.
_ORDER = {"removed": 0, "changed": 1, "added": 2}


class Revision(BaseModel):
    revision: int
    time: datetime
    key: str = Field(description="The name of the key that made it.")
    summary: str
    kind: Kind
    source: str | None = Field(description="With `import`, `sync` and `delete_source`, the source.")
    file: str | None = Field(description="With `import`, the file's name.")
    target: int | None = Field(description="The revision that a `rollback` returned to, or that an `undo` reversed.")
    settings: list[str] = Field(description="The names of the settings that it changed.")
    added: int
    changed: int
    removed: int
    question: str | None = Field(description="If it touched just one entry, that entry's question.")
    questions: list[str] = Field(description="The same, or with `move` and `merge` those of the source and the target.")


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
        page: slice,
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
                for one in shown[page]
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
        return Diff.of(changes, stored.settings_at(start), stored.settings_at(end), slice(offset, offset + limit))


def roll_back(store: KbStore, revision: int, base_revision: int | None) -> Plan:
    """Restore the entries and settings. `keep_queries` stays as it is, because it is a promise to customers."""

    def plan(live: KbState) -> Edit:
        check_revision(live, base_revision)
        with store.reading(live.head.name) as stored:
            _check_exists(stored, revision)
            changes, settings = stored.changes(revision, live.head.revision), stored.settings_at(revision)
            origins = origins_before(stored, revision, live.head.revision)
        settings = settings.model_copy(update={"keep_queries": live.head.settings.keep_queries})
        action = Action("rollback", f"Rolled back to revision {revision}", target=revision)
        return Edit(action, {key: change.before for key, change in changes.items()}, settings, origins=origins)

    return plan


def reverse(store: KbStore, revision: int) -> Plan:
    """Take one revision back, while the changes made since stay."""

    def plan(live: KbState) -> Edit:
        with store.reading(live.head.name) as stored:
            _check_exists(stored, revision)
            changes = stored.changes(revision - 1, revision)
            before, after = stored.settings_at(revision - 1), stored.settings_at(revision)
            (logged,) = stored.log(stored.head.revision - revision, 1)
            origins = origins_before(stored, revision - 1, revision) if logged.action.kind in _OF_SOURCES else {}
            later = origins_before(stored, revision, live.head.revision) if origins else {}
        entries = {key: _reversed_entry(*change, live.entries.get(key)) for key, change in changes.items()}
        # What a later upload has said of an entry stands, unless the entry itself now comes or goes.
        origins = {key: one for key, one in origins.items() if key not in later or None in changes.get(key, ())}
        # The first revision made the knowledge base, so there are no earlier settings to go back to.
        settings = _reversed_settings(before, after, live.head.settings) if revision > 1 else None
        return Edit(Action("undo", f"Undid change {revision}", target=revision), entries, settings, origins=origins)

    return plan


def _reversed_entry(before: Entry | None, after: Entry | None, now: Entry | None) -> Entry | None:
    """Later changes to the entry's other fields stay. Text that was generated for it since is no obstacle."""
    if now == after or not (latest := now or after):
        return before
    if not before and after and now and replace(now, generated=after.generated) == after:
        return None
    if before and after and now:
        changed = [one.name for one in fields(now) if getattr(before, one.name) != getattr(after, one.name)]
        if all(getattr(now, name) == getattr(after, name) for name in changed if name != "generated"):
            with suppress(ValidationError):
                entry = replace(now, **{name: getattr(before, name) for name in changed})
                # A translation is right only for the answer that it was last right for.
                right = [
                    (one.answer, *pair)
                    for one in (before, now)
                    for pair in one.translations.items()
                    if pair[0] not in one.outdated_translations
                ]
                outdated = [code for code, one in entry.translations.items() if (entry.answer, code, one) not in right]
                return replace(entry, outdated_translations=tuple(outdated))
    raise _changed_since(f"The entry {quoted(latest)}")


def _reversed_settings(before: KbSettings, after: KbSettings, now: KbSettings) -> KbSettings:
    earlier = {name: value for name, value in before if value != getattr(after, name)}
    if any(getattr(now, name) != getattr(after, name) for name in earlier):
        raise _changed_since("That setting")
    return now.model_copy(update=earlier)


def _changed_since(subject: str) -> ConflictError:
    cause = f"{subject} has been changed again since, so this cannot be undone by itself."
    return ConflictError(
        cause, "Change it by hand, or go back to an earlier state under History.", code="changed_since"
    )


def _described(stored: StoredKb, logged: Logged) -> Revision:
    number, (added, changed, removed) = logged.number, stored.counts(logged.number)
    is_about_two = logged.action.kind in ("move", "merge")
    changes = stored.changes(number - 1, number).values() if is_about_two or added + changed + removed == 1 else ()
    titles = [entry.title for change in sorted(changes, key=_gain) if (entry := change.after or change.before)]
    old, new = stored.settings_at(number - 1), stored.settings_at(number)
    return Revision(
        revision=number,
        time=logged.time,
        key=logged.key_name,
        **logged.action._asdict(),
        added=added,
        changed=changed,
        removed=removed,
        question=titles[0] if len(titles) == 1 else None,
        questions=titles[:1] + titles[1:][-1:],
        settings=[name for name, value in new if value != getattr(old, name)],
    )


def _gain(change: Change) -> int:
    before, after = (len(entry.questions) if entry else 0 for entry in change)
    return after - before


def _kind(change: Change) -> Literal["added", "changed", "removed"]:
    return "added" if change.before is None else "removed" if change.after is None else "changed"


def _check_exists(stored: StoredKb, revision: int) -> None:
    if revision > stored.head.revision:
        raise NotFoundError(
            f"There is no revision {revision}: the latest is {stored.head.revision}.",
            "Choose one from the list of revisions.",
            code="unknown_revision",
        )
