"""Edits that span entries: moving a phrasing, merging two entries, and splitting one."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from faqmatch.entries import Entry, Metadata, Prompt, Translation
from faqmatch.errors import ConflictError, InvalidInputError, NotFoundError
from faqmatch.kb.editing import check_unchanged, entry_of, free_id
from faqmatch.kb.knowledge_bases import Plan
from faqmatch.kb.parts import revised
from faqmatch.kb.search import quoted
from faqmatch.kb.state import Edit, KbState
from faqmatch.limits import Limits
from faqmatch.store.kbs import Action
from faqmatch.text import question_key

_INHERITED = ("metadata", "private_metadata", "url", "enabled", "valid_from", "valid_until")


def without(questions: Iterable[str], others: Iterable[str] = ()) -> tuple[str, ...]:
    """Each question once, unless it is among the others."""
    taken, found = set(map(question_key, others)), dict[str, str]()
    for question in questions:
        found.setdefault(question_key(question), question)
    return tuple(question for key, question in found.items() if key not in taken)


def with_phrasings(entry: Entry, questions: Sequence[str], learned: Iterable[str]) -> Entry:
    """The entry with these questions too. Any that were its counter-examples are so no longer."""
    new, marked = without(questions, entry.questions), set(learned)
    return replace(
        entry,
        questions=entry.questions + new,
        learned=entry.learned + tuple(question for question in new if question in marked),
        counter_examples=without(entry.counter_examples, new),
    )


def with_counter_examples(entry: Entry, queries: Sequence[str], *, are_learned: bool) -> Entry:
    new = without(queries, entry.counter_examples)
    return replace(
        entry,
        counter_examples=entry.counter_examples + new,
        learned_counter_examples=entry.learned_counter_examples + (new if are_learned else ()),
    )


def without_phrasings(entry: Entry, questions: Sequence[str]) -> Entry:
    """The entry without these questions. It must keep one that customers may see."""
    gone = set(map(question_key, questions))
    kept = tuple(one for one in entry.questions if question_key(one) not in gone)
    if set(kept) <= set(entry.learned):
        cause = f"{quoted(entry)} is the only question that its entry can show to customers."
        raise ConflictError(cause, "Give that entry another question first, or merge the two.", code="only_question")
    return replace(entry, questions=kept, learned=tuple(one for one in entry.learned if one in kept))


def move_phrasing(question: str, source_id: str, target_id: str, limits: Limits) -> Plan:
    def plan(live: KbState) -> Edit:
        source, target = _pair(live, source_id, target_id)
        rest = without_phrasings(source, [question])
        if not (moved := without(source.questions, rest.questions)):
            cause = f"The entry {quoted(source)} does not have the question {question[:80]!r}."
            raise NotFoundError(cause, "Look at the entry again.", code="unknown_question")
        target = with_phrasings(target, moved, source.learned)
        limits.check_entry(target)
        summary = f"Moved a question from {quoted(rest)} to {quoted(target)}"
        return Edit(Action("move", summary), {source_id: rest, target_id: target})

    return plan


def merge_entries(source_id: str, target_id: str, if_match: str | None, limits: Limits) -> Plan:
    """The target keeps its answer and gains the rest. Prompts that led to the source lead to the target."""

    def redirected(entry: Entry) -> Entry:
        prompts = (Prompt(one.text, target_id) if one.id == source_id else one for one in entry.prompts)
        return replace(entry, prompts=tuple(dict.fromkeys(one for one in prompts if one.id != entry.id)))

    def plan(live: KbState) -> Edit:
        source, target = _pair(live, source_id, target_id)
        for entry in source, target:
            check_unchanged(entry.id, entry, if_match)
        merged = redirected(_merged(source, target))
        limits.check_entry(merged)
        leading = [entry for entry in live.entries.values() if any(one.id == source_id for one in entry.prompts)]
        changes = {entry.id: redirected(entry) for entry in leading}
        return Edit(
            Action("merge", f"Merged {quoted(source)} into {quoted(target)}"),
            {**changes, target_id: merged, source_id: None},
        )

    return plan


def split_entry(entry_id: str, answer: str, parts: Sequence[Entry], if_match: str | None, limits: Limits) -> Plan:
    """The entry keeps `answer`. The parts become entries of their own, with its metadata."""

    def plan(live: KbState) -> Edit:
        old = entry_of(live, entry_id)
        check_unchanged(entry_id, old, if_match)
        changes = {entry_id: revised(old, replace(old, answer=answer))}
        for part in parts:
            if any(live.owners_of(part.questions)) or not without(
                part.questions, (one.title for one in changes.values())
            ):
                raise ConflictError(f"There is an entry for {quoted(part)} already.", "Word that question anew.")
            part_id = free_id(live, part.title, changes)
            changes[part_id] = replace(part, id=part_id, **{name: getattr(old, name) for name in _INHERITED})
        for entry in changes.values():
            limits.check_entry(entry)
        return Edit(Action("split", f"Split {quoted(old)} into {len(changes)} entries"), changes)

    return plan


def _pair(live: KbState, source_id: str, target_id: str) -> tuple[Entry, Entry]:
    if source_id == target_id:
        raise InvalidInputError("The two entries are the same one.", "Choose another entry.")
    return entry_of(live, source_id), entry_of(live, target_id)


def _merged(source: Entry, target: Entry) -> Entry:
    merged = with_phrasings(target, source.questions, source.learned)
    return replace(
        merged,
        metadata=_united(target.metadata, source.metadata),
        private_metadata=_united(target.private_metadata, source.private_metadata),
        url=target.url or source.url,
        learned_counter_examples=target.learned_counter_examples + source.learned_counter_examples,
        counter_examples=without(target.counter_examples + source.counter_examples, merged.questions),
        prompts=target.prompts + source.prompts,
        context_only=target.context_only and source.context_only,
        translations=_merged_translations(source, target),
        outdated_translations=(
            *target.outdated_translations,
            *(code for code in source.outdated_translations if code not in target.translations),
        ),
    )


def _united(one: Metadata, other: Metadata) -> Metadata:
    return {key: list(dict.fromkeys([*one.get(key, ()), *other.get(key, ())])) for key in one | other}


def _merged_translations(source: Entry, target: Entry) -> dict[str, Translation]:
    """The translation of an answer that is dropped must go too, or customers would still get it."""
    merged = dict(source.translations) if source.answer == target.answer else {}
    for language, own in target.translations.items():
        others = source.translations[language].questions if language in source.translations else ()
        merged[language] = Translation(without(own.questions + others), own.answer)
    return merged
