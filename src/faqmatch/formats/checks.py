"""Warnings about entries that were read as the file has them, but that may not do what their author expects."""

import re
from collections import defaultdict
from collections.abc import Iterator

from faqmatch.entries import Entry
from faqmatch.formats.problems import Problem, quoted
from faqmatch.formats.records import Record
from faqmatch.text import question_key
from faqmatch.variants import are_told_apart

_MOST_COMPARED = 20  # Thousands of rows may share a question, and comparing all would take too long.

# Code comes first, so that the braces in a sample such as `/users/{id}` are passed over.
_CODE_OR_PLACEHOLDER = re.compile(
    r"```[^`]*```|`[^`\n]*`|(\{\{[^{}]{1,500}\}\}|\{%[^{}]{1,200}%\}|\{[^\W\d][\w.]{0,60}\}|<%[^<>]{1,200}%>)"
)


def placeholder_in(entry: Entry) -> str | None:
    """The first placeholder of a template, such as {name}, outside the code in its answers."""
    text = "\n".join([entry.answer, *(one.answer for one in entry.translations.values())])
    return next(filter(None, _CODE_OR_PLACEHOLDER.findall(text)), None) if "{" in text or "<%" in text else None


def check_entries(entries: list[tuple[Record, Entry]]) -> Iterator[Problem]:
    owners: dict[str, list[tuple[Record, Entry]]] = defaultdict(list)
    for record, entry in entries:
        for question in entry.questions if entry.enabled else ():
            sharing = owners[question_key(question)]
            rivals = (
                one for one, owner in sharing if owner.answer != entry.answer and not are_told_apart(owner, entry)
            )
            earlier = next(rivals, None)
            if len(sharing) < _MOST_COMPARED:
                sharing.append((record, entry))
            if earlier:
                where = f" in row {earlier.place.row}" if earlier.place.row else ""
                yield record.place._replace(column=record.question_column).problem(
                    "repeated_question",
                    f"{quoted(question)} has a different answer{where}. Both are kept.",
                    "Reword one question, keep only one answer, or tell them apart with a tag or a date.",
                )
        yield from _check_entry(record, entry)


def _check_entry(record: Record, entry: Entry) -> Iterator[Problem]:
    if record.other_answers:
        yield record.place.problem(
            "other_answers",
            f"{quoted(entry.questions[0])} has {len(record.other_answers) + 1} replies. "
            "The first is its answer, and the other replies were set aside.",
            "Put the best reply first.",
        )
    if found := placeholder_in(entry):
        yield record.place._replace(column=record.answer_column).problem(
            "template",
            f"The answer to {quoted(entry.questions[0])} has the template placeholder {quoted(found)}. "
            "It is not filled in, so customers would see it as it is.",
            "Replace it with plain text, or have your bot fill it in.",
        )
    if record.withheld:
        yield record.place.problem(
            "switched_off",
            f"{quoted(entry.questions[0])} is a draft or is restricted, and was switched off: {record.withheld}.",
            "If everyone may read it, publish it in the file or switch the entry on.",
        )
