"""The three-way merge of one entry: what the file says, what is stored, and what was edited since the last upload."""

from dataclasses import dataclass
from typing import Any

from faqmatch.entries import Entry, Translation
from faqmatch.kb.provenance import Edits, Part, Parts, parts_of, values_of

_QUESTIONS, _ENABLED = Part("questions"), Part("enabled")
# What a reader gives an entry whose file says nothing of the part.
_UNSET = {_ENABLED: (True,), Part("context_only"): (False,)}


@dataclass(frozen=True)
class Merger:
    """How one file's entries are merged into stored ones.

    `fields` are those that the file has a column for, as `Reading.fields` names them. In an export a blank cell means
    that there is no value, while in any other file it leaves an edit alone. Only an export switches on an entry
    that an admin has switched off.
    """

    fields: frozenset[str]
    is_export: bool = False
    keeps_edits: bool = False

    def merge(self, stored: Entry, uploaded: Entry, edits: Edits) -> Entry:
        ours, theirs = parts_of(stored), parts_of(uploaded)
        # A learned question stays, even if it once came from an export.
        edits = edits._replace(added=edits.added | {(_QUESTIONS, question) for question in stored.learned})
        parts = {part: self._merged(part, ours, theirs, edits) for part in theirs | ours}
        unmarked = uploaded.questions if "learned" in self.fields else ()
        marked = [*(question for question in stored.learned if question not in unmarked), *uploaded.learned]
        marked += stored.learned_counter_examples + uploaded.learned_counter_examples
        return _entry(stored.id, parts, marked, uploaded)

    def translate(self, stored: Entry, uploaded: Entry, language: str, edits: Edits) -> Entry:
        """Take the uploaded entry's questions and answer as the stored one's translation."""
        parts = parts_of(stored)
        theirs: Parts = {Part("questions", language): _public(uploaded), Part("answer", language): (uploaded.answer,)}
        parts |= {part: self._merged(part, parts, theirs, edits) for part in theirs}
        return _entry(stored.id, parts, list(stored.learned), stored)

    def _merged(self, part: Part, stored: Parts, uploaded: Parts, edits: Edits) -> tuple[Any, ...]:
        ours, theirs = stored.get(part, ()), uploaded.get(part, ())
        if theirs == _UNSET.get(part, ()) and not self._has_column(part):
            return ours
        added = tuple(value for value in ours if (part, value) in edits.added)
        if part.is_list:
            if self.keeps_edits:
                theirs = tuple(value for value in theirs if (part, value) not in edits.removed)
            return _joined(ours, theirs, () if self.is_export and part.field == "prompts" else added)
        if self.keeps_edits and (added or any(part == removed for removed, _ in edits.removed)):
            return ours
        stays_off = part == _ENABLED and ours == (False,)
        return ours if added and not self.is_export and (stays_off or not theirs) else theirs

    def _has_column(self, part: Part) -> bool:
        field = "translations" if part.key and "metadata" not in part.field else part.field
        return field in self.fields or f"{field}.{part.key}" in self.fields


def overwritten(before: Entry | None, after: Entry | None, edits: Edits) -> list[str]:
    """The fields in which the step from `before` to `after` undoes an edit. `deleted` stands for a deletion."""
    if before is None:
        return ["deleted"] if edits.removed else []
    values = values_of(after)
    parts = {part for part, _ in (edits.added - values) | (edits.removed & values)}
    if after is None:
        parts -= {part for part, unset in _UNSET.items() if parts_of(before)[part] == unset}
    return sorted({"translations" if part.key and "metadata" not in part.field else part.field for part in parts})


def _joined(ours: tuple[Any, ...], theirs: tuple[Any, ...], added: tuple[Any, ...]) -> tuple[Any, ...]:
    """The file's values and then the added ones. The stored order stays if it is all that would change."""
    uploaded = set(theirs)
    joined = theirs + tuple(value for value in added if value not in uploaded)
    is_same = set(joined) == set(ours) and tuple(value for value in ours if value in uploaded) == theirs
    return ours if is_same else joined


def _public(entry: Entry) -> tuple[str, ...]:
    """A translation has no mark for learned questions, so it must not take them."""
    return tuple(question for question in entry.questions if question not in entry.learned)


def _entry(entry_id: str, parts: Parts, marked: list[str], source: Entry) -> Entry:
    """An entry needs one question to show. If the merge leaves it none, the title of `source` is that one."""
    questions = parts[_QUESTIONS]
    present = set(questions)
    learned = tuple(question for question in dict.fromkeys(marked) if question in present)
    if present <= set(learned):
        questions = tuple(dict.fromkeys((source.title, *questions)))
        learned = tuple(question for question in learned if question != source.title)
    languages = [part.key for part, values in parts.items() if part.field == "answer" and part.key and values]
    return Entry(
        id=entry_id,
        questions=questions,
        answer=parts[Part("answer")][0],
        metadata={
            part.key: list(values)
            for part, values in parts.items()
            if part.field == "metadata" and (values or source.metadata.get(part.key) == [])
        },
        private_metadata={
            part.key: list(values) for part, values in parts.items() if part.field == "private_metadata" and values
        },
        url=source.url,
        learned_counter_examples=tuple(marked),
        enabled=parts[_ENABLED][0],
        counter_examples=parts[Part("counter_examples")],
        learned=learned,
        prompts=parts[Part("prompts")],
        context_only=parts[Part("context_only")][0],
        translations={
            language: Translation(parts[Part("questions", language)], parts[Part("answer", language)][0])
            for language in languages
            if parts[Part("questions", language)]
        },
    )
