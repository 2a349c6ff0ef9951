"""An entry as named parts, each of which a file and a person can change by itself.

A part is a field, one key of the metadata ("metadata.region"), or one half of a translation ("answer.de"). Its value
is JSON, and a part that has its default is left out. A new field of `Entry` becomes a part with no change here.
"""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from pydantic import TypeAdapter

from faqmatch.entries import METADATA_FIELDS, Entry
from faqmatch.store.origins import Parts

_ENTRY = TypeAdapter(Entry)
_MARKS = ("learned", "learned_counter_examples", "outdated_translations")


def parts_of(entry: Entry) -> Parts:
    parts: Parts = _ENTRY.dump_python(entry, mode="json", exclude={"id", "source", *_MARKS}, exclude_defaults=True)
    for field in METADATA_FIELDS:
        parts |= {f"{field}.{key}": values for key, values in parts.pop(field, {}).items()}
    for language, translation in parts.pop("translations", {}).items():
        parts |= {f"{half}.{language}": value for half, value in translation.items()}
    return parts


def language_of(part: str) -> str:
    """The language of a translation's part, or else ""."""
    field, _, key = part.partition(".")
    return "" if field in METADATA_FIELDS else key


def field_of(part: str) -> str:
    return "translations" if language_of(part) else part.partition(".")[0]


def is_list(part: str) -> bool:
    """A person and a file can each add their own values to a list. Any other part has one value at a time."""
    return part.partition(".")[0] in ("questions", "counter_examples", "prompts")


def with_parts(entry: Entry, parts: Parts, *others: Entry) -> Entry:
    """The entry with these parts in place of its own. Whatever it or the `others` mark stays marked."""
    fields: dict[str, Any] = {"id": entry.id, "source": entry.source, "translations": {}}
    for part, value in parts.items():
        field, _, key = part.partition(".")
        if field in METADATA_FIELDS:
            fields.setdefault(field, {})[key] = value
        elif not key:
            fields[field] = value
        elif field == "answer" and (questions := parts.get(f"questions.{key}")):
            fields["translations"][key] = {"questions": questions, "answer": value}
    for mark in _MARKS:
        fields[mark] = list(dict.fromkeys(text for one in (entry, *others) for text in getattr(one, mark)))
    asked = set(fields["questions"])
    fields["learned"] = [question for question in fields["learned"] if question in asked]
    if asked == set(fields["learned"]):
        # An entry needs a question to show, and it must not be a customer's.
        title = next((one.title for one in others if one.title not in asked), entry.title)
        fields["questions"] = [title, *(question for question in fields["questions"] if question != title)]
        fields["learned"] = [question for question in fields["learned"] if question != title]
    return _ENTRY.validate_python(fields)


def revised(old: Entry, new: Entry, confirmed: Collection[str] = ()) -> Entry:
    """Mark the translations that a change of the answer has left behind. One that is rewritten is current again."""
    outdated = tuple(
        language
        for language, translation in new.translations.items()
        if language in old.translations and language not in confirmed
        if old.translations[language].answer == translation.answer
        if old.answer != new.answer or language in old.outdated_translations
    )
    return new if outdated == new.outdated_translations else replace(new, outdated_translations=outdated)
