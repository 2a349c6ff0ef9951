"""The warnings that come from comparing a file with the knowledge base, and the grouping of all warnings by kind."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

from pydantic import BaseModel, Field

from faqmatch.entries import Entry
from faqmatch.errors import ConflictError
from faqmatch.formats import WARNING_TITLES, Problem
from faqmatch.text import question_key
from faqmatch.variants import are_told_apart

# The groups are listed in this order, which puts what can do the most harm first.
_TITLES = {
    "id_clash": "Rows that overwrite an unrelated entry",
    "overwritten_edit": "Edits that the file overwrites",
    "unsuitable_encoder": "A file in another language",
    "no_original": "Translations that have no entry",
    "outdated_translation": "Translations that stop being served",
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
    "valid_from": "its first date",
    "valid_until": "its last date",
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
        message=f"{_title(uploaded)} takes the place of {_title(stored)}, as both are numbered {_quoted(uploaded.id)}.",
        remedy="If both should stay, give the row a number of its own.",
    )


def clash_refusal(stored: Entry, uploaded: Entry, count: int) -> ConflictError:
    others = f" So would {count - 1:,} more of the file's rows." if count > 1 else ""
    return ConflictError(
        f"{_title(uploaded)} would overwrite {_title(stored)}, as both are numbered {_quoted(uploaded.id)}.{others}",
        "To add the file beside the earlier one, name a source for it: `--source NAME`, or `?source=NAME` over HTTP. "
        "To overwrite those entries, give `--match-by id` or `?match_by=id`.",
        code="id_clash",
    )


def overwritten_edit(entry: Entry, fields: Sequence[str], *, is_removed: bool) -> Problem:
    if is_removed:
        message = f"{_title(entry)} was written or edited outside the file, and is removed because the file lacks it."
        return Problem(
            code="overwritten_edit", message=message, remedy="Add it to the file, or restore it from the health check."
        )
    if "deleted" in fields:
        message = f"{_title(entry)} was deleted, and the file brings it back."
    else:
        names = ", ".join(_FIELD_NAMES.get(one, f"its {one}") for one in fields)
        message = f"The file overwrites an edit to {_title(entry)}: {names}."
    remedy = "Make the same edit in the file, keep all edits (`--keep-edits`), or restore it from the health check."
    return Problem(code="overwritten_edit", message=message, remedy=remedy)


def switched_off(entry: Entry) -> Problem:
    message = f"{_title(entry)} was switched off, as its incomplete row is a draft, restricted or switched off."
    return Problem(
        code="switched_off", message=message, remedy="If everyone may read it, complete and publish the row."
    )


def stays_off(entry: Entry) -> Problem:
    message = f"{_title(entry)} was switched off outside the file, and stays off although the file has it on."
    return Problem(code="stays_off", message=message, remedy="Switch the entry on where it was switched off.")


def no_original(entry: Entry, *, is_skipped: bool) -> Problem:
    fate = "was left out" if is_skipped else "is taken as an entry of its own"
    return Problem(
        code="no_original",
        message=f"{_title(entry)} {fate}, because it is not clear which entry it translates.",
        remedy="Add the translation in its entry, or number the rows as their entries and give `--match-by id`.",
    )


def outdated_translation(entry: Entry, languages: Sequence[str]) -> Problem:
    return Problem(
        code="outdated_translation",
        message=f"The answer to {_title(entry)} changes, so these translations are not served: {', '.join(languages)}.",
        remedy="Upload new translations, or confirm the old ones in the entry.",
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
            rivals = (other for other in outside if entry.answer != other.answer and not are_told_apart(entry, other))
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


def _title(entry: Entry) -> str:
    return _quoted(entry.title)


def _quoted(text: str) -> str:
    line = " ".join(text.split())
    return f"“{line if len(line) <= _QUOTED_CHARS else line[: _QUOTED_CHARS - 1] + '…'}”"
