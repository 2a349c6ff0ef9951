"""The three-way merge of one entry: what the source said last time, what it says now, and what people made of it."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from faqmatch.entries import METADATA_FIELDS, Entry
from faqmatch.kb.parts import field_of, is_list, language_of, parts_of, revised, with_parts
from faqmatch.store.origins import Parts


class Merged(NamedTuple):
    entry: Entry
    base: Parts  # This is what the source has said, now that it has spoken again.
    overwritten: list[str]  # These are the parts in which an edit was lost.
    has_edits: bool


@dataclass(frozen=True)
class Merger:
    """`fields` are those that the file has a column for, as `Reading.fields` names them. It leaves the others alone.

    An edit stays while the file's own value is unchanged, unless `keep_edits` says always or never. What people have
    added to a list stays in any case.
    """

    fields: frozenset[str]
    keep_edits: bool | None = None

    def merge(self, stored: Entry, base: Parts, given: Parts, row: Entry, foreign: Iterable[str] = ()) -> Merged:
        """`given` are the parts that the `row` brings. The `foreign` languages have files of their own."""
        ours, foreign = parts_of(stored), set(foreign)
        spoken = [
            part
            for part in given | ours | base
            if part in given or (self._has_column(part) and language_of(part) not in foreign)
        ]
        said = {part: value for part, value in base.items() if part not in spoken} | given
        base = _without_learned(base, stored)
        parts = ours | {part: self._merged(part, base.get(part), ours.get(part), given.get(part)) for part in spoken}
        parts = {part: value for part, value in parts.items() if value is not None}
        entry = stored if parts == ours and not row.learned else revised(stored, with_parts(stored, parts, row))
        if entry is not stored:
            # An export says which of its translations are outdated.
            brought = (
                one for one in row.outdated_translations if entry.translations.get(one) != stored.translations.get(one)
            )
            entry = replace(entry, outdated_translations=(*entry.outdated_translations, *brought))
            parts = parts_of(entry)
        lost = [part for part in ours | base if _is_lost(part, base.get(part), ours.get(part), parts.get(part))]
        return Merged(
            entry, said, lost, has_edits=any(parts.get(part) != said.get(part) for part in set(spoken) - {"generated"})
        )

    def _merged(self, part: str, base: Any, ours: Any, theirs: Any) -> Any:
        if ours in (base, theirs):
            return theirs
        keeps = theirs == base if self.keep_edits is None else self.keep_edits
        if not is_list(part):
            return ours if keeps else theirs
        if keeps and theirs == base:
            return ours
        was, now = _keyed(base), _keyed(ours)
        values = {
            key: value
            for key, value in _keyed(theirs).items()
            if key in now or key not in was or self.keep_edits is False
        }
        values |= {key: value for key, value in now.items() if key not in was}
        if values.keys() == now.keys() and self.keep_edits is not False and _first(ours) != _first(base):
            return ours
        # The first question is the title, so a person's choice of it is an edit too.
        if _first(base) == _first(theirs) and self.keep_edits is not False and _first(ours) in values:
            values = {_first(ours): None} | values
        return list(values.values()) or (theirs if part.startswith("questions") else None)

    def _has_column(self, part: str) -> bool:
        field, key = field_of(part), part.partition(".")[2]
        # A column that was public and is now private, or the reverse, is still the same column.
        return field in self.fields or any(
            f"{one}.{key}" in self.fields for one in (METADATA_FIELDS if field in METADATA_FIELDS else [field])
        )


def edited_parts(stored: Entry, base: Parts) -> list[str]:
    """The parts in which people's work would be lost with the entry."""
    base = _without_learned(base, stored)
    return [part for part, value in parts_of(stored).items() if _is_lost(part, base.get(part), value, None)]


def _is_lost(part: str, base: Any, ours: Any, merged: Any) -> bool:
    if ours in (base, merged) or part == "generated":  # No person wrote that, and it can be written again.
        return False
    if not is_list(part):
        return True
    was, now, kept = _keyed(base).keys(), _keyed(ours).keys(), _keyed(merged).keys()
    return bool(now - was - kept or (was - now) & kept)


def _without_learned(base: Parts, stored: Entry) -> Parts:
    """What customers wrote is never a file's to remove, even if it once came from an export."""
    marked = {"questions": set(stored.learned), "counter_examples": set(stored.learned_counter_examples)}
    return base | {
        part: [text for text in base[part] if text not in texts] or None
        for part, texts in marked.items()
        if texts and part in base
    }


def _keyed(values: list[Any] | None) -> dict[Hashable, Any]:
    return {value if isinstance(value, str) else tuple(value.values()): value for value in values or ()}


def _first(values: list[Any] | None) -> Hashable:
    return next(iter(_keyed(values and values[:1])), None)
