"""What every write does about generated text: it drops what has gone stale, and checks what a caller has brought."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from faqmatch.entries import Entry, Generated
from faqmatch.kb.state import Edit, KbState
from faqmatch.matching.generated import checked
from faqmatch.snapshot.snapshot import Snapshot

NO_TEXT = Generated()


def basis_of(entry: Entry) -> tuple[str, list[str]]:
    """What an entry's generated text is written from, and is right for."""
    return entry.answer, sorted(set(entry.questions).difference(entry.learned))


def without_stale(live: KbState, edit: Edit) -> Edit:
    """Text goes if it has come through a change of its basis as it was. A rollback restores entries whole."""
    stale = {
        entry.id: NO_TEXT
        for entry in edit.changes.values()
        if entry and entry.generated != NO_TEXT and (old := live.entries.get(entry.id))
        if old.generated == entry.generated and basis_of(old) != basis_of(entry)
    }
    return edit if edit.action.kind == "rollback" else with_texts(edit, stale)


def checked_texts(live: KbState, edit: Edit, snapshot_after: Callable[[Edit], Snapshot]) -> dict[str, Generated]:
    """The text that passes, for an entry that is added or changed with new generated text in it."""
    if edit.action.kind not in ("add", "change"):
        return {}
    brought = {one.id: one.generated for one in edit.changes.values() if one and _brings_text(live, one)}
    if not brought:
        return {}
    # An entry that is switched off has no place in a snapshot, and its text must not get in unchecked that way.
    bare = {one.id: replace(one, generated=NO_TEXT, enabled=True) for one in edit.changes.values() if one}
    snapshot = snapshot_after(replace(edit, changes=bare))
    return {entry_id: checked(snapshot, entry_id, text) for entry_id, text in brought.items()}


def with_texts(edit: Edit, texts: Mapping[str, Generated]) -> Edit:
    entries = {key: replace(entry, generated=texts[key]) for key in texts if (entry := edit.changes.get(key))}
    return replace(edit, changes={**edit.changes, **entries}) if entries else edit


def _brings_text(live: KbState, entry: Entry) -> bool:
    old, new = live.entries.get(entry.id), entry.generated
    known = old.generated if old and basis_of(old) == basis_of(entry) else NO_TEXT
    return not (set(new.questions) <= set(known.questions) and set(new.near_misses) <= set(known.near_misses))
