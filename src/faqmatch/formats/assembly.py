"""Drafts become entries: grouped by id or by question, named, and checked."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain

from pydantic import ValidationError

from faqmatch.entries import Entry
from faqmatch.errors import InvalidInputError, invalid
from faqmatch.formats.harvest import Draft, Harvest
from faqmatch.formats.ids import question_id, unused_id
from faqmatch.formats.report import quoted
from faqmatch.text import question_key

_Group = list[Draft]  # the drafts of one entry, in the file's order


def assemble(harvest: Harvest) -> list[Entry]:
    """The entries in the file's order. Which entry gets which id does not depend on that order."""
    by_id: dict[str, _Group] = defaultdict(list)
    by_question: dict[str, _Group] = defaultdict(list)
    for draft in harvest.drafts:
        if not draft.questions and not (draft.id and draft.counter_examples):
            _skip(draft, harvest)
        elif draft.id:
            by_id[draft.id].append(draft)
        elif draft.answer:
            by_question[question_key(draft.questions[0])].append(draft)
        else:
            _skip(draft, harvest)

    taken = dict.fromkeys(by_id, 1)
    built = {}
    for entry_id, group in chain(_named(by_id, taken, harvest), _unnamed(by_question, taken)):
        built[id(group[0])] = _entry(entry_id, group, harvest)
    ordered = [(draft, built[id(draft)]) for draft in harvest.drafts if id(draft) in built]
    _report_repeats(ordered, harvest)
    _report_access_lists(ordered, harvest)
    return [entry for _, entry in ordered]


def _named(by_id: dict[str, _Group], taken: dict[str, int], harvest: Harvest) -> Iterator[tuple[str, _Group]]:
    for entry_id, drafts in sorted(by_id.items()):
        groups = sorted(_by_answer(drafts), key=lambda group: -len(group))
        if not groups or not any(draft.questions for draft in drafts):
            for draft in drafts:
                _skip(draft, harvest)
            continue
        others = {group[0].answer for group in groups[1:]}
        yield entry_id, [draft for draft in drafts if draft.answer not in others]
        for group in groups[1:]:
            new_id = unused_id(entry_id, taken)
            harvest.warn(
                group[0].place._replace(column=group[0].answer_column),
                "conflicting_answers",
                f"The id {quoted(entry_id)} has different answers. This one is kept as {quoted(new_id)}.",
                "Give each answer its own id, or make the answers the same.",
            )
            yield new_id, group


def _unnamed(by_question: dict[str, _Group], taken: dict[str, int]) -> Iterator[tuple[str, _Group]]:
    # Repeats are numbered, not named after their answers: a corrected answer then leaves no stale entry behind.
    for key, drafts in sorted(by_question.items()):
        wanted = min(question_id(draft.questions[0], key) for draft in drafts)
        for group in _by_answer(drafts):
            yield unused_id(wanted, taken), group


def _by_answer(drafts: _Group) -> list[_Group]:
    groups: dict[str, _Group] = defaultdict(list)
    for draft in drafts:
        if draft.answer:
            groups[draft.answer].append(draft)
    if len(groups) == 1:
        return list(groups.values())
    return sorted(groups.values(), key=lambda group: (sorted(_metadata(group).items()), group[0].answer))


def _entry(entry_id: str, group: _Group, harvest: Harvest) -> Entry:
    first = group[0]
    rows = group if first.id else sorted(group, key=lambda draft: list(draft.questions))

    def phrasings(texts: Iterable[str]) -> tuple[str, ...]:
        return tuple(texts if first.exact else dict.fromkeys(texts))

    try:
        entry = Entry(
            id=entry_id,
            questions=phrasings(text for draft in rows for text in draft.questions),
            answer=next(draft.answer for draft in group if draft.answer),
            metadata=_metadata(group),
            enabled=all(draft.enabled for draft in group),
            counter_examples=phrasings(text for draft in rows for text in draft.counter_examples),
        )
        harvest.limits.check_entry(entry)
    except (ValidationError, InvalidInputError) as error:
        fault = invalid("The entry", error) if isinstance(error, ValidationError) else error
        raise first.place.error(fault.code, fault.cause, fault.remedy) from error
    return entry


def _metadata(group: _Group) -> dict[str, list[str]]:
    """The rows' metadata. Where they differ the values are united, and sorted so that row order leaves no trace."""
    if len(group) == 1:
        return group[0].metadata
    versions: dict[str, set[tuple[str, ...]]] = defaultdict(set)
    for draft in group:
        for key, values in draft.metadata.items():
            versions[key].add(tuple(values))
    return {key: list(*found) if len(found) == 1 else sorted(set(chain(*found))) for key, found in versions.items()}


def _skip(draft: Draft, harvest: Harvest) -> None:
    if draft.questions:
        part, column, subject = "answer", draft.answer_column, quoted(draft.questions[0])
    else:
        part, column = "question", draft.question_column
        subject = quoted(draft.answer or draft.id) if draft.answer or draft.id else "A row"
    harvest.warn(
        draft.place._replace(column=column),
        f"missing_{part}",
        f"{subject} has no {part}, and was skipped.",
        f"Write its {part}, or delete it.",
    )


def _report_repeats(entries: list[tuple[Draft, Entry]], harvest: Harvest) -> None:
    owners: dict[tuple[str, str], Entry] = {}
    for draft, entry in entries:
        for question in entry.questions if entry.enabled else ():
            owner = owners.setdefault((question_key(question), draft.filters), entry)
            if owner.answer != entry.answer:
                harvest.warn(
                    draft.place._replace(column=draft.question_column),
                    "repeated_question",
                    f"{quoted(question)} has different answers in {owner.id!r} and {entry.id!r}. Both are kept.",
                    "Reword one of them, merge the answers, or tell them apart with metadata and a filter.",
                )


def _report_access_lists(entries: list[tuple[Draft, Entry]], harvest: Harvest) -> None:
    for draft, entry in entries:
        if keys := [key for key in entry.metadata if key.startswith("_acl_")]:
            harvest.warn(
                draft.place,
                "access_list",
                f"{quoted(entry.id)} has an access list. It is kept as metadata ({', '.join(map(quoted, keys))}), "
                "but is not enforced: whoever may match can get this answer.",
                "Send filters with every query, or move the entry to a service of its own.",
            )
