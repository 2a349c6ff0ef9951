"""Entries that share a question and differ in their metadata or dates are variants of one another."""

import re
from collections.abc import Mapping

from faqmatch.entries import Entry
from faqmatch.text import question_key

_MOST_TAG_WORDS = 3
_MOST_TAG_CHARS = 40
# These keys say something about the entry, such as who wrote it, and nothing about who it is for.
_ABOUT_THE_ENTRY = re.compile(
    r"(?<![a-z])(notes?|comments?|remarks?|authors?|created|updated|modified|edited|reviewed)(?![a-z])"
    r"|^(prompts|prompt_ids|context_only(_prompts)?|suggested_questions|other_answers)$",
    re.IGNORECASE,
)


def folded(value: str) -> str:
    """A metadata value as filters compare it."""
    return value.strip().casefold()


def values_in(cells: list[str]) -> set[str]:
    """What a filter finds in these values. One such as "de, at" or "de|at" counts whole, and as each of its parts."""
    return {*map(folded, cells), *filter(None, (folded(part) for cell in cells for part in re.split("[,|]", cell)))}


def tags_among(values: set[str]) -> list[str]:
    """The single values among those that `values_in` gave. There are none if any is prose."""
    tags = sorted(value for value in values if value and not re.search("[,|]", value))
    return tags if all(len(tag.split()) <= _MOST_TAG_WORDS and len(tag) <= _MOST_TAG_CHARS for tag in tags) else []


def audience_of(tags: Mapping[str, list[str]]) -> dict[str, set[str]]:
    """The metadata by which variants differ."""
    return {key: values_in(cells) for key, cells in tags.items() if cells and not _ABOUT_THE_ENTRY.search(key)}


def are_told_apart(one: Entry, other: Entry) -> bool:
    """Whether filters or the date can choose between two entries that have the same question."""
    # Of two that are valid at once, a dated one beats an undated one, and a later start beats an earlier one.
    if one.is_dated != other.is_dated or one.period[0] != other.period[0]:
        return True
    tags, others = audience_of(one.tags), audience_of(other.tags)
    return tags.keys() != others.keys() or any(tags[key].isdisjoint(others[key]) for key in tags)


def are_variants(one: Entry, other: Entry) -> bool:
    """Whether they are variants that are tagged correctly, and so no duplicates."""
    if not are_told_apart(one, other):
        return False
    asked, others = (map(question_key, entry.without_learned().questions) for entry in (one, other))
    return not set(asked).isdisjoint(others)
