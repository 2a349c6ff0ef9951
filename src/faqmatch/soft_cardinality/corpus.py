"""Sentence frequencies, as in section 5.2 of the paper."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple, Protocol, Self

import numpy as np

from faqmatch.arrays import Floats, HashIndex, Ints, RaggedArray, positions_in
from faqmatch.kb_settings import SoftParameters
from faqmatch.language.words import Analyser
from faqmatch.soft_cardinality.formulas import normalised_pmi, symmetric_tversky
from faqmatch.soft_cardinality.vocabulary import numbered

# The pairs of all questions are counted, and those of the answers until there are this many sentences in all.
_PAIRED_SENTENCES = 5_000


class Row(NamedTuple):
    """One stem's csds and npmi similarities, each to the power p, to the stems that it shares a sentence with."""

    stems: Ints
    similarities: Floats


class RowSource(Protocol):
    """Where a query's rows come from: a cache, which asks the corpus for those that it lacks."""

    def __call__(self, corpus: "Corpus", stems: list[int], /) -> list[Row]: ...


def computed_rows(corpus: "Corpus", stems: list[int]) -> list[Row]:
    return [corpus.row(stem) for stem in stems]


def pair_keys(first: Ints, second: Ints) -> Ints:
    """One key for each pair of numbers, which is the same in either order."""
    keys: Ints = np.minimum(first, second).astype(np.int64) << 32 | np.maximum(first, second)
    return keys


def split_keys(keys: Ints) -> tuple[Ints, Ints]:
    """The lower and the higher number of each pair."""
    return keys >> 32, keys & 0xFFFFFFFF


def distinct(numbers: Ints) -> Ints:
    """The distinct numbers in order. Asking for counts makes NumPy sort instead of hash, which is much faster."""
    found: Ints = np.unique(numbers, return_counts=True)[0]
    return found


def keys_within(texts: RaggedArray) -> Ints:
    """The sorted keys of all word pairs that share a text."""
    found = [distinct(pair_keys(texts.items[first], texts.items[second])) for first, second in texts.pairs()]
    return distinct(np.concatenate(found))


def count_together(sentences: RaggedArray, keys: Ints) -> Floats:
    """In how many of the sentences each pair occurs. The keys are sorted and distinct."""
    counts = np.zeros(len(keys))
    for first, second in sentences.pairs() if len(keys) else ():
        seen, times = np.unique(pair_keys(sentences.items[first], sentences.items[second]), return_counts=True)
        positions = np.searchsorted(keys, seen).clip(max=len(keys) - 1)
        wanted = keys[positions] == seen
        counts[positions[wanted]] += times[wanted]
    return counts


def distributional(sf_a: Floats, sf_b: Floats, sf_both: Floats, sentences: int, given: SoftParameters) -> Floats:
    """The word similarities of sections 4.2 and 4.3, each to its power p. Words that never meet have 0."""
    csds = symmetric_tversky(sf_a, sf_b, sf_both, given.csds_words) * (sf_both > 0)
    return np.array([csds**given.csds.p, normalised_pmi(sf_a, sf_b, sf_both, sentences) ** given.npmi.p])


@dataclass(frozen=True)
class Corpus:
    """The sentences of a knowledge base, as lists of stem numbers. The number -1 stands for a stem that it lacks."""

    stems: HashIndex
    sentences: RaggedArray
    postings: RaggedArray
    frequencies: Floats
    pair_keys: Ints
    pair_frequencies: Floats
    parameters: SoftParameters
    fingerprint: str

    @classmethod
    def of(
        cls, questions: Iterable[str], answers: Iterable[str], analyser: Analyser, parameters: SoftParameters
    ) -> Self:
        of_questions = [sentence for text in questions for sentence in analyser.sentences(text)]
        numbers, sentences = numbered(chain(of_questions, *map(analyser.sentences, answers)))
        postings = sentences.inverted(len(numbers))
        # Pairs are counted ahead, so that an edit never has to read the sentences.
        bounds = sentences.bounds[: max(len(of_questions), _PAIRED_SENTENCES) + 1]
        keys = keys_within(RaggedArray(sentences.items[: bounds[-1]], bounds))
        # The fingerprint covers all that a row depends on, so a cached row can never be stale.
        content = sentences.items.tobytes() + sentences.bounds.tobytes() + parameters.model_dump_json().encode()
        return cls(
            HashIndex.of(numbers),
            sentences,
            postings,
            np.append(np.diff(postings.bounds), 0).astype(float),
            np.append(keys, np.iinfo(np.int64).max),
            np.append(count_together(sentences, keys), 0).astype(np.float32),
            parameters,
            hashlib.blake2b(content, digest_size=16).hexdigest(),
        )

    def row(self, stem: int) -> Row:
        positions, _ = positions_in(self.sentences.bounds, self.postings[stem])
        met, together = np.unique(self.sentences.items[positions], return_counts=True)
        own, others = self.frequencies[stem : stem + 1], self.frequencies[met]
        similarities = distributional(own, others, together.astype(float), len(self.sentences), self.parameters)
        return Row(met, similarities.astype(np.float32))

    def together(self, first: Ints, second: Ints) -> Floats:
        """sf(a ∧ b) for each pair of stems, or 0 for a pair that was not counted."""
        keys = pair_keys(first, second)
        positions = self.pair_keys.searchsorted(keys)
        return np.where(self.pair_keys[positions] == keys, self.pair_frequencies[positions], 0).astype(float)
