"""Records become entries: they are grouped by id or by question, given ids, linked by their prompts and checked."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple
from urllib.parse import unquote

from pydantic import ValidationError

from faqmatch.dates import DATE_FIELDS
from faqmatch.entries import Entry, Prompt, Translation
from faqmatch.errors import InvalidInputError
from faqmatch.formats.ids import id_key, question_id, unused_id
from faqmatch.formats.problems import Problem, quoted
from faqmatch.formats.questions import asks
from faqmatch.formats.records import Record, SkippedRow
from faqmatch.limits import Limits
from faqmatch.text import question_key

_Group = list[Record]  # These are the records of one entry, in the file's order.


class Grouped(NamedTuple):
    entries: list[tuple[Record, Entry]]  # They are in the file's order, each with all that its records hold.
    skipped: list[SkippedRow]
    withdrawn: list[SkippedRow]
    problems: list[Problem]


def group_records(records: list[Record], limits: Limits) -> Grouped:
    """No id depends on the order of the records."""
    incomplete: list[Record] = []
    problems = _split_piped_questions(records)
    by_id: dict[str, _Group] = defaultdict(list)
    by_question: dict[str, _Group] = defaultdict(list)
    for record in records:
        if record.id and (record.questions or record.counter_examples or record.translations):
            by_id[record.id].append(record)
        elif record.questions and record.answer:
            by_question[id_key(record.questions[0])].append(record)
        else:
            incomplete.append(record)

    taken = dict.fromkeys(by_id, 1)
    groups: dict[str, _Group] = {}
    for entry_id, same_id in sorted(by_id.items()):
        answers = sorted(_by_answer(same_id), key=lambda group: -len(group))
        if not answers or not any(record.questions for record in same_id):
            incomplete += same_id
            continue
        others = {group[0].answer for group in answers[1:]}
        groups[entry_id] = [record for record in same_id if record.answer not in others]
        for group in answers[1:]:
            groups[unused_id(entry_id, taken)] = group
            problems.append(_conflict(group[0]))
    # Repeats are numbered rather than named after their answers, so that a corrected answer leaves no stale entry.
    for _, same_key in sorted(by_question.items()):
        wanted = min(question_id(record.questions[0]) for record in same_key)
        groups.update((unused_id(wanted, taken), group) for group in _by_wording(_by_answer(same_key)))

    _split_lines(records)
    problems += [*map(_incomplete, incomplete), *_link_prompts(groups)]
    entries = {}
    for entry_id, group in groups.items():
        joined = _joined(group)
        if joined.translations:
            problems += _incomplete_translations(joined)
        entries[id(group[0])] = joined, _entry(entry_id, joined, limits)
    # A skipped row spares its stored entry, which would go on being served although the row is now a draft.
    skipped = [SkippedRow.of(record) for record in incomplete if not record.withheld]
    withdrawn = [SkippedRow.of(record) for record in incomplete if record.withheld or not record.enabled]
    return Grouped([entries[id(record)] for record in records if id(record) in entries], skipped, withdrawn, problems)


def _split_lines(records: list[Record]) -> None:
    """Each line of a cell is a phrasing, if in most cells a line ends in a question mark and another follows."""
    cells = [one for one in records if len(one.questions) == 1 and "\n" in one.questions[0] and not one.exact]
    if sum(any(map(asks, one.questions[0].split("\n")[:-1])) for one in cells) > max(1, len(records) / 2):
        for record in cells:
            record.questions = [line.strip() for line in record.questions[0].split("\n") if line.strip()]


def _split_piped_questions(records: list[Record]) -> list[Problem]:
    """A "|" separates phrasings if most questions have one. Otherwise it may be part of the question."""
    piped = [one for one in records if len(one.questions) == 1 and "|" in one.questions[0] and not one.exact]
    piped = [one for one in piped if "`" not in one.questions[0] and all(map(str.strip, one.questions[0].split("|")))]
    if len(piped) > max(1, len(records) / 2):
        for record in piped:
            record.questions = [part.strip() for part in record.questions[0].split("|")]
        return []
    return [
        record.place._replace(column=record.question_column).problem(
            "unclear_value",
            f"{quoted(record.questions[0])} has a | in it, and was kept as one question.",
            "If it lists several phrasings, give each its own row or column.",
        )
        for record in piped
    ]


def _by_answer(records: _Group) -> list[_Group]:
    if len(records) == 1 and records[0].answer:
        return [records]
    groups: dict[str, _Group] = defaultdict(list)
    for record in records:
        if record.answer:
            groups[record.answer].append(record)
    if len(groups) == 1:
        return list(groups.values())
    return sorted(groups.values(), key=lambda group: (sorted(_other_cells(group).items()), group[0].answer))


def _other_cells(group: _Group) -> dict[str, list[str]]:
    """Repeats are numbered in the order of these, so making a column public or private changes no id."""
    urls = [{"url": [one.url]} if one.url and "_source_uri" not in one.metadata else {} for one in group]
    return _united(
        [url | one.metadata | _private_metadata(one) | _dates(one) for url, one in zip(urls, group, strict=True)]
    )


def _dates(record: Record) -> dict[str, list[str]]:
    return {field: [record.carried[field]] for field in DATE_FIELDS if record.carried.get(field)}


def _by_wording(groups: list[_Group]) -> list[_Group]:
    """Part the rows that differ in their dates, or by a sign, as "> 5 kg" and "< 5 kg" do.

    The new groups come last, so no id moves.
    """
    kept, parted = [], []
    for group in groups:
        wordings: dict[str, _Group] = defaultdict(list)
        for record in group:
            wordings[f"{question_key(record.questions[0])}\0{_dates(record)}" if len(group) > 1 else ""].append(record)
        first, *others = (wordings[key] for key in sorted(wordings))
        kept.append(first)
        parted += others
    return kept + parted


def _link_prompts(groups: dict[str, _Group]) -> list[Problem]:
    """Give each prompt the id of its entry, and drop those whose question no entry has."""
    linking = [record for group in groups.values() for record in group if record.prompts]
    ids: dict[str, str] = {}
    if any(link.question for record in linking for link in record.prompts):
        asked = ((text, entry_id) for entry_id, group in groups.items() for one in group for text in one.questions)
        ids = {question_key(text): entry_id for text, entry_id in reversed(list(asked))}
    problems = []
    for record in linking:
        links = []
        for link in record.prompts:
            # A .qna file writes a question as an address, with hyphens for its spaces.
            keys = map(question_key, (link.question, unquote(link.question).replace("-", " ")))
            if target := link.id or next((ids[key] for key in keys if key in ids), ""):
                links.append(link._replace(id=target))
                if link.context_only and target in groups:
                    groups[target][0].context_only = True
            else:
                message = f"The prompt {quoted(link.text)} leads to no entry of this file, and was left out."
                problems.append(record.place.problem("broken_prompt", message, "Add that entry, or mend the prompt."))
        record.prompts = links
    return problems


def _joined(group: _Group) -> Record:
    """One record with all that the records of an entry hold."""
    if len(group) == 1:
        return group[0]
    for field, dates in _united([*map(_dates, group)]).items():
        if len(dates) > 1:
            cause = f"The rows marked {quoted(group[0].id)} have different dates in {field}: {dates[0]} and {dates[1]}."
            raise group[0].place.error("invalid_date", cause, "Give each period its own number or name.")
    rows = group if group[0].id else sorted(group, key=lambda record: list(record.questions))
    return replace(
        group[0],
        questions=[text for record in rows for text in record.questions],
        answer=next(record.answer for record in group if record.answer),
        metadata=_united([record.metadata for record in group]),
        private_metadata=_united([_private_metadata(record) for record in group]),
        url=next((record.url for record in rows if record.url), None),
        withheld=next((record.withheld for record in rows if record.withheld), ""),
        other_answers=(),
        carried={name: value for record in rows for name, value in record.carried.items() if value},
        enabled=all(record.enabled for record in group),
        counter_examples=[text for record in rows for text in record.counter_examples],
        learned=[text for record in rows for text in record.learned],
        prompts=next((record.prompts for record in rows if record.prompts), ()),
        context_only=any(record.context_only for record in group),
        translations=[translation for record in rows for translation in record.translations],
    )


def _entry(entry_id: str, record: Record, limits: Limits) -> Entry:
    def listed(texts: Sequence[str]) -> tuple[str, ...]:
        return tuple(texts if record.exact or len(texts) < 2 else dict.fromkeys(texts))

    translations = {language: parts for language, parts in _translations(record).items() if all(parts)}
    try:
        entry = Entry(
            id=entry_id,
            questions=listed(record.questions),
            answer=record.answer,
            metadata=record.metadata,
            private_metadata=_private_metadata(record),
            url=record.url,
            enabled=record.enabled and not record.withheld,
            counter_examples=listed(record.counter_examples),
            learned=listed(record.learned),
            prompts=tuple([Prompt(link.text, link.id) for link in record.prompts]),
            context_only=record.context_only,
            translations={code: Translation(listed(asked), answer) for code, (asked, answer) in translations.items()},
            **record.carried,
        )
        limits.check_entry(entry)
    except (ValidationError, InvalidInputError) as error:
        raise record.place.refusal("The entry", error) from error
    return entry


def _private_metadata(record: Record) -> dict[str, list[str]]:
    return record.private_metadata | ({"other_answers": [*record.other_answers]} if record.other_answers else {})


def _united(rows: list[Mapping[str, list[str]]]) -> dict[str, list[str]]:
    """Where the rows differ their values are united, and sorted so that the order of the rows does not matter."""
    versions: dict[str, set[tuple[str, ...]]] = defaultdict(set)
    for metadata in rows:
        for key, values in metadata.items():
            versions[key].add(tuple(values))
    return {key: list(*each) if len(each) == 1 else sorted(set(chain(*each))) for key, each in versions.items()}


def _translations(record: Record) -> dict[str, tuple[list[str], str]]:
    """For each language, all its questions and its first answer."""
    found: dict[str, tuple[list[str], str]] = {}
    for language, questions, answer in record.translations:
        known, first_answer = found.get(language, ([], ""))
        known += questions
        found[language] = known, first_answer or answer
    return found


def _incomplete_translations(record: Record) -> Iterator[Problem]:
    for language, (questions, answer) in _translations(record).items():
        if not (questions and answer):
            part = "answer" if questions else "question"
            message = f"The translation into {quoted(language)} has no {part}, and was left out."
            yield record.place.problem("incomplete_translation", message, f"Translate its {part} too.")


def _conflict(record: Record) -> Problem:
    return record.place._replace(column=record.answer_column).problem(
        "conflicting_answers",
        f"The rows marked {quoted(record.id)} have different answers. This one is kept as an entry of its own.",
        "Give each answer its own number or name, or make the answers the same.",
    )


def _incomplete(record: Record) -> Problem:
    if record.questions:
        part, column, subject = "answer", record.answer_column, record.questions[0]
    else:
        part, column, subject = "question", record.question_column, record.answer or record.id
    message = f"{quoted(subject) if subject else 'A row'} has no {part}, and was skipped."
    return record.place._replace(column=column).problem(f"missing_{part}", message, f"Write its {part}, or delete it.")
