"""Finding entries by their words or their meaning, and naming them for an admin."""

import re
import unicodedata
from collections.abc import Callable

from pydantic import BaseModel, Field

from faqmatch.entries import Entry
from faqmatch.kb.state import KbState
from faqmatch.snapshot.snapshot import Snapshot
from faqmatch_index.models import Vector

ALIKE = 0.92  # This is a cosine.
NEIGHBOURS = 12

# People write a word with or without these: quotes, apostrophes, hyphens, dashes, accents and invisible marks.
_OPTIONAL = re.compile("['\"`«»\u00ad\u02bc\u0300-\u036f\u200b-\u201f\u2212-]")


class NamedEntry(BaseModel):
    id: str
    question: str
    answer: str


class EntryPage(BaseModel):
    entries: list[Entry]
    total: int = Field(description="How many entries the search finds, on all pages.")
    revision: int


def named(entry: Entry) -> NamedEntry:
    return NamedEntry(id=entry.id, question=entry.title, answer=entry.answer)


def quoted(entry: Entry) -> str:
    """Name an entry in a sentence for an admin, who knows it by its question and not by its id."""
    return f"“{entry.title[:80]}”"


def close_rows(snapshot: Snapshot, vector: Vector) -> list[tuple[int, float]]:
    """The stored phrasings that ask nearly the same as the vector's text, with their cosines."""
    rows = snapshot.nearest(vector, NEIGHBOURS)
    cosines = snapshot.weights.rescaled(snapshot.vectors(rows) @ vector).round(3).clip(max=1).tolist()
    return [(row, cosine) for row, cosine in zip(rows.tolist(), cosines, strict=True) if cosine >= ALIKE]


def word_search(search: str) -> Callable[[str], bool]:
    """Return a test of whether a text holds every word of the search."""
    words = [word.strip(".,;:!?") or word for word in _folded(search).split()]
    return lambda text: all(map(_folded(text).__contains__, words))


def page(live: KbState, search: str, offset: int, limit: int, *, enabled: bool | None = None) -> EntryPage:
    """The entries in the order of their ids. The search looks in the id, the questions and the answers."""
    ids = live.sorted_ids
    if search.strip() or enabled is not None:
        is_found, entries = word_search(search), map(live.entries.__getitem__, ids)
        ids = [entry.id for entry in entries if enabled in (None, entry.enabled) and is_found(_text_of(entry))]
    found = [live.entries[entry_id] for entry_id in ids[offset : offset + limit]]
    return EntryPage(entries=found, total=len(ids), revision=live.head.revision)


def _text_of(entry: Entry) -> str:
    translated = (text for one in entry.translations.values() for text in (*one.questions, one.answer))
    return "\n".join((entry.id, *entry.questions, entry.answer, *translated))


def _folded(text: str) -> str:
    return _OPTIONAL.sub("", unicodedata.normalize("NFKD", text.replace("´", ""))).casefold()
