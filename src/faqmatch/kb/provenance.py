"""What was edited in an entry by other means than an upload, as the knowledge base's history shows it.

An entry is taken apart into named parts, each with its values. Replaying its versions then tells which values an edit
added or removed. Nothing is stored for this, so it also works on what release 0.1.0 wrote.
"""

from collections import defaultdict
from collections.abc import Container, Mapping, Sequence
from typing import Any, NamedTuple

from faqmatch.entries import Entry
from faqmatch.store.history import Version, summaries_without, versions_touched_without
from faqmatch.store.kbs import StoredKb

# A revision's summary starts with one of these if it was an upload, a rollback or an undo.
IMPORTED = "Imported "
ROLLED_BACK = "Rolled back to revision "
UNDID = "Undid change "


class Part(NamedTuple):
    """A field of an entry. `key` is the key of metadata, or the language of a translated question or answer."""

    field: str
    key: str = ""

    @property
    def is_list(self) -> bool:
        """Whether an edit and a file can each add their own values to it."""
        return self.field in ("questions", "counter_examples", "prompts")


Parts = dict[Part, tuple[Any, ...]]
Values = frozenset[tuple[Part, Any]]


class Edits(NamedTuple):
    """How an entry differs from what uploads alone would have made of it."""

    added: Values = frozenset()
    removed: Values = frozenset()


def parts_of(entry: Entry) -> Parts:
    parts: Parts = {Part(name): getattr(entry, name) for name in ("questions", "counter_examples", "prompts")}
    parts |= {Part(name): (getattr(entry, name),) for name in ("answer", "enabled", "context_only")}
    parts |= {Part("metadata", key): tuple(values) for key, values in entry.metadata.items()}
    parts |= {Part("private_metadata", key): tuple(values) for key, values in entry.private_metadata.items()}
    for language, translation in entry.translations.items():
        parts[Part("questions", language)] = translation.questions
        parts[Part("answer", language)] = (translation.answer,)
    return parts


def values_of(entry: Entry | None) -> Values:
    return (
        frozenset((part, one) for part, values in parts_of(entry).items() for one in values) if entry else frozenset()
    )


def edits_of(stored: StoredKb, ids: Container[str], revision: int) -> dict[str, Edits]:
    """The edits in these entries at the revision. An entry that only uploads have written is left out."""
    summaries = summaries_without(stored, IMPORTED)
    versions = defaultdict(list)
    for version in versions_touched_without(stored, IMPORTED, ids):
        versions[version.entry.id].append(version)
    return {entry_id: _replay(own, summaries, revision) for entry_id, own in versions.items()}


def _replay(versions: Sequence[Version], summaries: Mapping[int, str], revision: int) -> Edits:
    states: dict[int, Entry | None] = {version.until: None for version in versions if version.until}
    states |= {version.since: version.entry for version in versions}
    past, old = [(0, Edits())], values_of(None)
    for number in sorted(number for number in states if number <= revision):
        edits, new = past[-1][1], values_of(states[number])
        if number not in summaries:
            edits = _after_upload(edits, old, new)
        elif (target := _restored_revision(summaries[number])) is not None:
            edits = next(then for since, then in reversed(past) if since <= target)
        else:
            edits = _after_edit(edits, old, new)
        past.append((number, edits))
        old = new
    return past[-1][1]


def _restored_revision(summary: str) -> int | None:
    if summary.startswith(ROLLED_BACK):
        return int(summary.removeprefix(ROLLED_BACK))
    return int(summary.removeprefix(UNDID)) - 1 if summary.startswith(UNDID) else None


def _after_edit(edits: Edits, old: Values, new: Values) -> Edits:
    uploaded = (old - edits.added) | edits.removed
    return Edits(new - uploaded, uploaded - new)


def _after_upload(edits: Edits, old: Values, new: Values) -> Edits:
    if not old or not new:
        return Edits()
    rewritten = {part for part, _ in old ^ new if not part.is_list}
    return Edits(edits.added & new, frozenset(value for value in edits.removed - new if value[0] not in rewritten))
