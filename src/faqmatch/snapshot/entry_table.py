"""Entries by id. They are kept as JSON, so that a large knowledge base needs no Python object for each."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from heapq import merge
from typing import Self

import numpy as np
from pydantic import TypeAdapter

from faqmatch.arrays import HashIndex, Ints, StringArray, hashes
from faqmatch.entries import Entry, entry_number
from faqmatch.language.passages import PASSAGE_SIZE

Changes = Mapping[str, Entry | None]  # None stands for a removed entry.

_ENTRY = TypeAdapter(Entry)
_LONGEST_CACHED = 4_000
_parse_cached = lru_cache(maxsize=1_024)(_ENTRY.validate_json)


@dataclass(frozen=True)
class EntryTable:
    """Entries in the order of their ids."""

    ids: StringArray
    positions: HashIndex
    documents: StringArray
    question_counts: Ints
    text_counts: Ints

    @classmethod
    def of(cls, entries: Iterable[Entry]) -> Self:
        ordered = sorted(entries, key=lambda entry: entry.id)
        ids = [entry.id for entry in ordered]
        documents = StringArray.of(_ENTRY.dump_json(entry, exclude_defaults=True).decode() for entry in ordered)
        questions = np.array([len(entry.questions) for entry in ordered], dtype=np.int32)
        texts = np.array(list(map(_text_count, ordered)), dtype=np.int32)
        return cls(StringArray.of(ids), HashIndex.of(ids), documents, questions, texts)

    def at(self, position: int) -> Entry:
        return _ENTRY.validate_json(self.documents[position])

    def cached_at(self, position: int) -> Entry:
        """This is for the entries that matches return, which are often the same few."""
        document = self.documents[position]
        return _parse_cached(document) if len(document) <= _LONGEST_CACHED else _ENTRY.validate_json(document)

    def get(self, entry_id: str) -> Entry | None:
        return None if (position := self.positions.get(entry_id)) is None else self.at(position)

    @cached_property
    def numbers(self) -> HashIndex:
        """Positions by `entry_number`. It is built on first use, as only Azure's clients need it."""
        return HashIndex.of(str(entry_number(entry_id)) for entry_id in self.ids)


@dataclass(frozen=True, eq=False)
class Entries(Mapping[str, Entry]):
    """A table with some changes laid over it. It iterates in the order of the ids."""

    table: EntryTable = field(default_factory=lambda: EntryTable.of([]))
    changes: Changes = field(default_factory=dict)

    def changed(self, changes: Changes) -> Self:
        """A change that restores the table's own entry is dropped, so that equal content has equal changes."""
        undone = {entry_id for entry_id, entry in changes.items() if self.table.get(entry_id) == entry}
        return type(self)(
            self.table, {key: one for key, one in {**self.changes, **changes}.items() if key not in undone}
        )

    def __getitem__(self, entry_id: str) -> Entry:
        entry = self.changes[entry_id] if entry_id in self.changes else self.table.get(entry_id)
        if entry is None:
            raise KeyError(entry_id)
        return entry

    def __contains__(self, entry_id: object) -> bool:
        if not isinstance(entry_id, str):
            return False
        return (self.changes[entry_id] if entry_id in self.changes else self.table.positions.get(entry_id)) is not None

    def __iter__(self) -> Iterator[str]:
        unchanged = (entry_id for entry_id in self.table.ids if entry_id not in self.changes)
        return iter(merge(unchanged, sorted(entry.id for entry in self.added)))

    def __len__(self) -> int:
        return len(self.table.ids) - len(self._replaced) + len(self.added)

    def by_number(self, number: int) -> Entry | None:
        """The entry with this `entry_number`. It is None if several share the number, as a guess could be wrong."""
        if not 0 < number < 2**31:
            return None
        key = hashes([str(number)])
        stored = (self.table.ids[position] for position in self.table.numbers.all(key))
        found = [self[entry_id] for entry_id in stored if entry_id not in self.changes]
        found += [self.added[position] for position in self._added_numbers.all(key)]
        return found[0] if len(found) == 1 else None

    @cached_property
    def _added_numbers(self) -> HashIndex:
        return HashIndex.of(str(entry_number(entry.id)) for entry in self.added)

    @cached_property
    def added(self) -> list[Entry]:
        """The entries that are new or different."""
        return [entry for entry in self.changes.values() if entry]

    @cached_property
    def question_count(self) -> int:
        counts = self.table.question_counts
        return int(counts.sum() - counts[self._replaced].sum()) + sum(len(entry.questions) for entry in self.added)

    @cached_property
    def text_count(self) -> int:
        counts = self.table.text_counts
        return int(counts.sum() - counts[self._replaced].sum()) + sum(map(_text_count, self.added))

    @cached_property
    def changed_text_count(self) -> int:
        """The texts of the changed entries, counting their old and their new versions."""
        return int(self.table.text_counts[self._replaced].sum()) + sum(map(_text_count, self.added))

    @cached_property
    def _replaced(self) -> Ints:
        positions = self.table.positions.first(hashes(self.changes))
        return positions[positions >= 0]


def _text_count(entry: Entry) -> int:
    """Its questions, and roughly the passages of a long answer. The time to index an entry grows with these."""
    return len(entry.questions) + len(entry.answer.encode()) // PASSAGE_SIZE
