"""The warnings that come from comparing a file with the knowledge base, and the grouping of all warnings by kind."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

from pydantic import BaseModel, Field

from faqmatch.entries import Entry
from faqmatch.formats import WARNING_TITLES, Problem
from faqmatch.text import question_key

# The groups are listed in this order, which puts what can do the most harm first.
_TITLES = {
    "id_clash": "Rows that would overwrite an unrelated entry",
    "overwritten_edit": "Edits that the file overwrites",
    "unsuitable_encoder": "A file in another language",
    "no_original": "Translations that have no entry",
    "stays_off": "Entries that stay switched off",
    **WARNING_TITLES,
    "look_alike": "Questions that look alike",
    "look_alikes_cut": "Questions that were not compared",
}
_FIELD_NAMES = {
    "answer": "its answer",
    "questions": "its questions",
    "counter_examples": "its counter-examples",
    "metadata": "its tags",
    "private_metadata": "its private tags",
    "enabled": "whether it is switched on",
    "prompts": "its follow-up prompts",
    "context_only": "whether it answers only as a follow-up",
    "translations": "its translations",
}
_QUOTED_CHARS = 100


class WarningGroup(BaseModel):
    code: str
    title: str = Field(description="The kind of warning, in an admin's words.")
    count: int


def group_warnings(warnings: Sequence[Problem]) -> list[WarningGroup]:
    counts = Counter(warning.code for warning in warnings)
    codes = [code for code in dict.fromkeys([*_TITLES, *counts]) if code in counts]
    return [
        WarningGroup(code=code, title=_TITLES.get(code, code.replace("_", " ").capitalize()), count=counts[code])
        for code in codes
    ]


def clash(stored: Entry, uploaded: Entry) -> Problem:
    return Problem(
        code="id_clash",
        message=f"{_title(uploaded)} overwrites {_title(stored)}, because both are numbered {_quoted(stored.id)}.",
        remedy="Give the file's rows numbers of their own, or match them by question "
        "(`--match-by question`, `?match_by=question`).",
    )


def overwritten_edit(entry: Entry, fields: Sequence[str], *, is_removed: bool) -> Problem:
    if is_removed:
        message = f"{_title(entry)} was written or edited outside the file, and is removed because the file lacks it."
        return Problem(code="overwritten_edit", message=message, remedy="Add it to the file if it should stay.")
    if "deleted" in fields:
        message = f"{_title(entry)} was deleted, and the file brings it back."
    else:
        message = f"The file overwrites an edit to {_title(entry)}: {', '.join(map(_FIELD_NAMES.__getitem__, fields))}."
    remedy = "Make the same edit in the file, or keep the edits (`--keep-edits`, `?keep_edits=true`)."
    return Problem(code="overwritten_edit", message=message, remedy=remedy)


def stays_off(entry: Entry) -> Problem:
    message = f"{_title(entry)} was switched off outside the file, and stays off although the file has it on."
    return Problem(code="stays_off", message=message, remedy="Switch the entry on where it was switched off.")


def no_original(entry: Entry, *, is_skipped: bool) -> Problem:
    fate = "was skipped" if is_skipped else "is taken as an entry of its own"
    return Problem(
        code="no_original",
        message=f"{_title(entry)} {fate}, because no entry is numbered {_quoted(entry.id)}.",
        remedy="To make it a translation, give the row the number of the entry that it translates.",
    )


def repeated_questions(
    entries: Collection[Entry], uploaded: Mapping[str, Entry], written: Collection[str]
) -> Iterator[Problem]:
    """Questions of written entries that another entry answers differently. The reader reports those within the file."""
    asked = {question_key(text) for entry in entries if entry.id in written for text in entry.questions}
    owners: dict[str, dict[str, tuple[Entry, str]]] = defaultdict(dict)
    for entry in entries:
        for text in entry.questions if entry.enabled and not entry.context_only else ():
            if (key := question_key(text)) in asked:
                owners[key][entry.id] = entry, text

    def is_in_file(entry: Entry, text: str) -> bool:
        return entry.id in uploaded and text in uploaded[entry.id].questions

    for sharing in owners.values():
        outside = [entry for entry, text in sharing.values() if not is_in_file(entry, text)]
        for entry, text in sharing.values():
            rivals = (other for other in outside if _are_rivals(entry, other))
            if entry.id in written and is_in_file(entry, text) and (rival := next(rivals, None)):
                yield Problem(
                    code="repeated_question",
                    message=f"{_quoted(text)} already has another answer: {_quoted(rival.answer)}. Both are kept.",
                    remedy="Delete or reword one of the two, or tell them apart with a tag and a filter.",
                )


def broken_prompts(entries: Collection[Entry], touched: Collection[str]) -> Iterator[Problem]:
    """Prompts from or to a touched entry that lead to one that is missing or switched off."""
    enabled = {entry.id: entry.enabled for entry in entries}
    for entry in entries:
        for prompt in entry.prompts if entry.enabled else ():
            if not enabled.get(prompt.id) and (entry.id in touched or prompt.id in touched):
                target = "is switched off" if prompt.id in enabled else "does not exist"
                yield Problem(
                    code="broken_prompt",
                    message=f"The prompt {_quoted(prompt.text)} of {_title(entry)} leads to an entry that {target}.",
                    remedy="Remove the prompt, or point it at another entry.",
                )


def _are_rivals(one: Entry, other: Entry) -> bool:
    """Entries that a filter can tell apart may answer one question differently."""
    shared_keys = one.tags.keys() & other.tags.keys()
    return one.answer != other.answer and all(set(one.tags[key]) & set(other.tags[key]) for key in shared_keys)


def _title(entry: Entry) -> str:
    return _quoted(entry.title)


def _quoted(text: str) -> str:
    line = " ".join(text.split())
    return f"“{line if len(line) <= _QUOTED_CHARS else line[: _QUOTED_CHARS - 1] + '…'}”"
