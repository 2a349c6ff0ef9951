"""Terms by number, with their q-grams."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from faqmatch.soft_cardinality.bags import Bags
from faqmatch.soft_cardinality.formulas import Floats, Ints, qgrams

_PAIRS_AT_ONCE = 20_000


@dataclass(frozen=True)
class Vocabulary:
    """Immutable. Numbers follow the order of arrival, so extending it keeps those already given."""

    stop_words: frozenset[str]
    q1: int
    q2: int
    numbers: dict[str, int] = field(default_factory=dict)
    is_stem: NDArray[np.bool_] = field(default_factory=lambda: np.empty(0, dtype=bool))
    gram_counts: Floats = field(default_factory=lambda: np.empty(0))
    _gram_numbers: dict[str, int] = field(default_factory=dict)
    _grams: Bags = field(default_factory=lambda: Bags.of([]))

    def __len__(self) -> int:
        return len(self.numbers)

    def extended(self, texts: Iterable[Sequence[str]]) -> tuple[Self, Bags]:
        """A vocabulary that also has these texts' terms, and the texts as bags of its numbers."""
        numbers, gram_numbers = dict(self.numbers), dict(self._gram_numbers)
        bags = Bags.of([numbers.setdefault(term, len(numbers)) for term in terms] for terms in texts)
        new = list(numbers)[len(self) :]
        grams, counts = [], []
        for term in new:
            all_grams = qgrams(term, self.q1, self.q2)
            counts.append(len(all_grams))
            grams.append([gram_numbers.setdefault(gram, len(gram_numbers)) for gram in self._shareable(all_grams)])
        return replace(
            self,
            numbers=numbers,
            is_stem=np.concatenate([self.is_stem, np.array([term not in self.stop_words for term in new], bool)]),
            gram_counts=np.concatenate([self.gram_counts, counts]),
            _gram_numbers=gram_numbers,
            _grams=self._grams + Bags.of(grams),
        ), bags

    def shared_grams(self, first: Ints, second: Ints) -> Floats:
        """How many q-grams `first[i]` and `second[i]` have in common."""
        shared = np.empty(len(first))
        width = len(self._gram_numbers)
        for start in range(0, len(first), _PAIRS_AT_ONCE):
            part = slice(start, start + _PAIRS_AT_ONCE)
            keys = np.sort(np.concatenate([self._keys(first[part], width), self._keys(second[part], width)]))
            shared[part] = np.bincount(keys[1:][keys[1:] == keys[:-1]] // width, minlength=len(first[part]))
        return shared

    def shared_grams_with(self, grams_of_terms: Sequence[frozenset[str]], known: Ints) -> Ints:
        """How many q-grams each of some outside terms (rows) shares with each known term (columns)."""
        # A term has under 256 grams, so one 64-bit sum counts for eight outside terms at once, a byte each.
        width = -(-len(grams_of_terms) // 8) * 8
        marks = np.zeros((len(self._gram_numbers) + 1, width), dtype=np.uint8)
        number_of = self._gram_numbers.get
        marks.put([number_of(gram, -1) * width + i for i, grams in enumerate(grams_of_terms) for gram in grams], 1)
        places, sizes = self._grams.places(known)
        counts = np.add.reduceat(marks.view(np.uint64).take(self._grams.items[places], 0), sizes.cumsum() - sizes)
        shared: Ints = counts.view(np.uint8).T[: len(grams_of_terms)]
        return shared

    def _shareable(self, grams: frozenset[str]) -> Iterable[str]:
        # A whole word longer than q2 is no other word's gram. Leaving it out keeps the table of grams small.
        return [gram for gram in grams if len(gram) <= self.q2] or grams

    def _keys(self, terms: Ints, width: int) -> Ints:
        places, sizes = self._grams.places(terms)
        keys: Ints = np.arange(len(terms)).repeat(sizes) * width + self._grams.items[places]
        return keys
