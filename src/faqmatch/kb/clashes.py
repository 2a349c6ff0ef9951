"""Rows whose id belongs to an unrelated entry, as when two files are both numbered from 1."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from rapidfuzz import fuzz

from faqmatch.entries import Entry, Prompt
from faqmatch.formats import question_id, unused_id
from faqmatch.kb.file_language import other_language
from faqmatch.kb.preview import reply_to
from faqmatch.kb.state import KbState
from faqmatch.text import question_key

# From this percentage of shared characters on, one text is taken for a correction of the other.
_CORRECTION = 80
# Unrelated questions often share an answer as short as "Yes, you can.", so its likeness proves nothing.
_SHORT_ANSWER_CHARS = 13
_COMPARED_CHARS = 1_000
_COMPARED_QUESTIONS = 20
_MOST_ASKED = 100


def find_clashes(live: KbState, uploaded: Sequence[Entry]) -> dict[str, Entry]:
    """The stored entries that have an uploaded entry's id but are about something else."""
    pairs = [(live.entries[new.id], new) for new in uploaded if new.id in live.entries]
    rewritten = [(old, new) for old, new in pairs if old.questions != new.questions and not _share_a_question(old, new)]
    unrelated = [(old, new) for old, new in rewritten if not _is_correction(old, new)]
    if len(unrelated) <= _MOST_ASKED and not _changes_language(unrelated, live.head.settings.language):
        unrelated = [(old, new) for old, new in unrelated if not _leads_to_itself(live, new)]
    # When most ids clash, the file has a numbering of its own, and a likeness in the other rows is chance.
    return {old.id: old for old, _ in (rewritten if 2 * len(unrelated) > len(pairs) else unrelated)}


def matched_by_question(live: KbState, uploaded: Sequence[Entry]) -> list[Entry]:
    """The entries under the ids of the stored ones that ask the same. One whose id would clash gets a new id."""
    clashes = find_clashes(live, uploaded)
    ids = {new.id: new.id for new in uploaded if new.id in live.entries and new.id not in clashes}
    owners = {question_key(text): old.id for old in live.entries.values() for text in old.questions}
    taken = set(ids)
    for new in uploaded:
        known = (owners.get(question_key(text)) for text in new.questions)
        if new.id not in ids and (owner := next((one for one in known if one and one not in taken), None)):
            ids[new.id] = owner
            taken.add(owner)
    used = dict.fromkeys([*live.entries, *(new.id for new in uploaded)], 1)
    for new in uploaded:
        if new.id in clashes and new.id not in ids:
            ids[new.id] = unused_id(question_id(new.title), used)
    return [_renamed(new, ids) for new in uploaded]


def _share_a_question(one: Entry, other: Entry) -> bool:
    return not set(map(question_key, one.questions)).isdisjoint(map(question_key, other.questions))


def _is_correction(old: Entry, new: Entry) -> bool:
    texts = [(a, b) for a in old.questions[:_COMPARED_QUESTIONS] for b in new.questions[:_COMPARED_QUESTIONS]]
    if len(old.answer) > _SHORT_ANSWER_CHARS:
        texts.insert(0, (old.answer, new.answer))
    return any(
        fuzz.ratio(a[:_COMPARED_CHARS].casefold(), b[:_COMPARED_CHARS].casefold()) >= _CORRECTION for a, b in texts
    )


def _changes_language(pairs: Sequence[tuple[Entry, Entry]], language: str) -> bool:
    """A multilingual encoder takes a translation for a rewording, but it must not replace its original."""
    return len({other_language(side, language) for side in zip(*pairs, strict=True)}) > 1


def _leads_to_itself(live: KbState, new: Entry) -> bool:
    """Whether the knowledge base already takes the new question for a rewording of the entry with this id."""
    if live.built is None:
        return False
    reply = reply_to(live.snapshot, new.title)
    return reply.outcome != "none" and reply.best is not None and reply.best.id == new.id


def _renamed(entry: Entry, ids: Mapping[str, str]) -> Entry:
    prompts = tuple(Prompt(prompt.text, ids.get(prompt.id, prompt.id)) for prompt in entry.prompts)
    return replace(entry, id=ids.get(entry.id, entry.id), prompts=prompts)
