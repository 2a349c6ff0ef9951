"""Entries' metadata, laid out so that a filter is a few array comparisons at any size."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from faqmatch.entries import Entry
from faqmatch.soft_cardinality.formulas import Ints
from faqmatch_index.neighbours import Mask


@dataclass(frozen=True)
class Tags:
    """A column for each key and value of each entry: its slot, and the hashes of the key and of both."""

    _table: Ints = field(default_factory=lambda: np.empty((3, 0), dtype=np.int64))
    _slots: int = 0

    def extended(self, entries: Sequence[Entry]) -> Self:
        columns = [
            (slot, hash(key), hash((key, value)))
            for slot, entry in enumerate(entries, self._slots)
            for key, values in entry.metadata.items()
            for value in values
        ]
        added = np.array(columns, dtype=np.int64).reshape(-1, 3).T
        return type(self)(np.concatenate([self._table, added], axis=1), self._slots + len(entries))

    def passing(self, filters: Mapping[str, Sequence[str]], include_untagged: bool) -> Mask:
        """Which slots have, for every key, one of its values."""
        slots, keys, pairs = self._table
        passing = np.ones(self._slots, dtype=bool)
        for key, values in filters.items():
            fits = np.full(self._slots, include_untagged)
            if include_untagged:
                fits[slots[keys == hash(key)]] = False
            fits[slots[np.isin(pairs, [hash((key, value)) for value in values])]] = True
            passing &= fits
            if not passing.any():
                break
        return passing
