"""Terms by number, with their q-grams."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np

from faqmatch.arrays import Floats, Hashes, HashIndex, Ints, RaggedArray, hashes, positions_in
from faqmatch.soft_cardinality.formulas import qgrams

_PAIRS_AT_ONCE = 20_000
_NO_HASHES = hashes([])


def numbered(texts: Iterable[Iterable[str]]) -> tuple[dict[str, int], RaggedArray]:
    """A number for each term, in order of appearance, and the texts as lists of those numbers."""
    numbers: dict[str, int] = {}
    return numbers, RaggedArray.of([numbers.setdefault(term, len(numbers)) for term in terms] for terms in texts)


class Grams(NamedTuple):
    """A term's q-grams, and their hashes."""

    texts: frozenset[str]
    hashes: Hashes


@lru_cache(maxsize=2_048)
def grams_of(term: str, q1: int, q2: int) -> Grams:
    grams = qgrams(term, q1, q2)
    return Grams(grams, hashes(grams))


@dataclass(frozen=True)
class Vocabulary:
    terms: HashIndex
    gram_counts: Floats
    gram_numbers: HashIndex
    grams: RaggedArray

    @classmethod
    def of(cls, terms: Collection[str], q1: int, q2: int) -> Self:
        all_grams = [qgrams(term, q1, q2) for term in terms]
        # A whole word that is longer than q2 is no other word's gram, and leaving it out keeps the table small.
        numbers, grams = numbered(sorted([gram for gram in own if len(gram) <= q2] or own) for own in all_grams)
        return cls(HashIndex.of(terms), np.fromiter(map(len, all_grams), dtype=float), HashIndex.of(numbers), grams)

    def shared_grams(self, first: Ints, second: Ints) -> Floats:
        """How many q-grams `first[i]` and `second[i]` have in common."""
        shared = np.empty(len(first))
        width = len(self.gram_numbers)
        for start in range(0, len(first), _PAIRS_AT_ONCE):
            part = slice(start, start + _PAIRS_AT_ONCE)
            keys = np.sort(np.concatenate([self._keys(first[part], width), self._keys(second[part], width)]))
            shared[part] = np.bincount(keys[1:][keys[1:] == keys[:-1]] // width, minlength=len(first[part]))
        return shared

    def shared_grams_with(self, grams_of_terms: Sequence[Grams], known: Ints) -> Ints:
        """How many q-grams each of some outside terms (rows) shares with each known term (columns)."""
        # A term has under 256 grams, so one 64-bit sum counts for eight outside terms at once, a byte for each.
        width = -(-len(grams_of_terms) // 8) * 8
        marks = np.zeros((len(self.gram_numbers) + 1, width), dtype=np.uint8)
        numbers = self.gram_numbers.first(np.concatenate([_NO_HASHES, *(one.hashes for one in grams_of_terms)]))
        marks[numbers, np.arange(len(grams_of_terms)).repeat([len(one.texts) for one in grams_of_terms])] = 1
        positions, sizes = positions_in(self.grams.bounds, known)
        counts = np.add.reduceat(marks.view(np.uint64).take(self.grams.items[positions], 0), sizes.cumsum() - sizes)
        shared: Ints = counts.view(np.uint8).T[: len(grams_of_terms)]
        return shared

    def _keys(self, terms: Ints, width: int) -> Ints:
        positions, sizes = positions_in(self.grams.bounds, terms)
        keys: Ints = np.arange(len(terms)).repeat(sizes) * width + self.grams.items[positions]
        return keys
