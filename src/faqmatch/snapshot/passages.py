"""The answers of a segment's entries, indexed in passages by their vectors and by their words."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from faqmatch.arrays import Floats, Hashes, HashIndex, Ints, Mask, StringArray, bounds_of, positions_in
from faqmatch.entries import Entry
from faqmatch.language.passages import Passage, passages_of, summary_of
from faqmatch.language.words import Analyser
from faqmatch_index.models import StoredVectors, Vector
from faqmatch_index.neighbours import VectorIndex


class AnswerTexts(NamedTuple):
    """An entry has a summary exactly if it has passages."""

    passages: list[Passage]
    counts: list[int]
    summaries: list[str]

    @classmethod
    def of(cls, entries: Sequence[Entry]) -> Self:
        passages = [passages_of(entry.answer) for entry in entries]
        # The first question in sorted order is taken, so that the order of an entry's questions changes no result.
        summaries = [
            summary_of(min(set(entry.questions).difference(entry.learned)), entry.answer)
            for entry, own in zip(entries, passages, strict=True)
            if own
        ]
        return cls([one for own in passages for one in own], list(map(len, passages)), summaries)

    def to_encode(self) -> list[str]:
        return [*(passage.text for passage in self.passages), *self.summaries]


class PassageComparison(NamedTuple):
    """A query against the passages of some entries, which stand end to end."""

    counts: Ints  # By entry.
    summary_cosines: Floats  # By entry. It is NaN where an entry has no passage.
    cosines: Floats
    present: Mask  # It has a row for each passage, and a column for each term of the query.


@dataclass(frozen=True)
class Passages:
    bounds: Ints
    texts: StringArray
    excerpts: StringArray
    excerpt_numbers: Ints  # Neighbouring passages often share an excerpt.
    index: VectorIndex
    stems: HashIndex
    summary_bounds: Ints
    summaries: StoredVectors

    @classmethod
    def of(cls, texts: AnswerTexts, vectors: StoredVectors, analyser: Analyser) -> Self:
        """`vectors` are those of `texts.to_encode()`."""
        stems = [analyser.stems(passage.text) for passage in texts.passages]
        numbers = [number for number, own in enumerate(stems) for _ in own]
        excerpts: dict[str, int] = {}
        excerpt_numbers = [excerpts.setdefault(passage.excerpt, len(excerpts)) for passage in texts.passages]
        return cls(
            bounds_of(texts.counts),
            StringArray.of(passage.text for passage in texts.passages),
            StringArray.of(excerpts),
            np.array(excerpt_numbers, dtype=np.int32),
            VectorIndex.of(vectors[: len(stems)]),
            HashIndex.of((stem for own in stems for stem in own), numbers),
            bounds_of(map(bool, texts.counts)),
            vectors[len(stems) :].copy(),
        )

    @cached_property
    def owners(self) -> Ints:
        return np.arange(len(self.bounds) - 1, dtype=np.int32).repeat(np.diff(self.bounds))

    def at(self, number: int) -> Passage:
        return Passage(self.texts[number], self.excerpts[self.excerpt_numbers.item(number)])

    def holding(self, terms: Hashes) -> list[Ints]:
        """For each term, the passages that hold it, in order."""
        keys = self.stems.keys
        ends = zip(keys.searchsorted(terms).tolist(), keys.searchsorted(terms, "right").tolist(), strict=True)
        return [self.stems.numbers[start:end] for start, end in ends]

    def compare(self, slots: Ints, vector: Vector, terms: Hashes) -> PassageComparison:
        numbers, counts = positions_in(self.bounds, slots)
        summary_cosines = np.full(len(slots), np.nan)
        present = np.zeros((len(numbers), len(terms)), dtype=bool)
        if not len(numbers):
            return PassageComparison(counts, summary_cosines, np.zeros(0), present)
        summary_cosines[counts > 0] = self.summaries[self.summary_bounds[slots[counts > 0]]].astype(np.float32) @ vector
        for column, holding in enumerate(self.holding(terms)):
            if len(holding):
                present[:, column] = holding.take(holding.searchsorted(numbers), mode="clip") == numbers
        return PassageComparison(counts, summary_cosines, self.index.take(numbers) @ vector, present)
