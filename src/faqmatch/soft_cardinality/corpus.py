"""Sentence frequencies, as in section 5.2 of the paper."""

import hashlib
from typing import NamedTuple, Protocol

import numpy as np

from faqmatch.kb_settings import SoftParameters
from faqmatch.soft_cardinality.bags import Bags
from faqmatch.soft_cardinality.formulas import Floats, Ints, normalised_pmi, symmetric_tversky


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
    """One number for two, whichever comes first."""
    keys: Ints = np.minimum(first, second).astype(np.int64) << 32 | np.maximum(first, second)
    return keys


def split_keys(keys: Ints) -> tuple[Ints, Ints]:
    """The lower and the higher number of each pair."""
    return keys >> 32, keys & 0xFFFFFFFF


def distinct(numbers: Ints) -> Ints:
    """Sorted. Asked for counts too, NumPy sorts instead of hashing, which is many times faster on these."""
    found: Ints = np.unique(numbers, return_counts=True)[0]
    return found


def count_together(sentences: Bags, keys: Ints) -> Floats:
    """In how many of the sentences each pair occurs. The keys are sorted and distinct."""
    counts = np.zeros(len(keys))
    for first, second in sentences.pairs() if len(keys) else ():
        seen, times = np.unique(pair_keys(sentences.items[first], sentences.items[second]), return_counts=True)
        places = np.searchsorted(keys, seen).clip(max=len(keys) - 1)
        wanted = keys[places] == seen
        counts[places[wanted]] += times[wanted]
    return counts


def distributional(sf_a: Floats, sf_b: Floats, sf_both: Floats, sentences: int, given: SoftParameters) -> Floats:
    """The word similarities of sections 4.2 and 4.3, each to its power p. Words that never meet have 0."""
    csds = symmetric_tversky(sf_a, sf_b, sf_both, given.csds_words) * (sf_both > 0)
    return np.array([csds**given.csds.p, normalised_pmi(sf_a, sf_b, sf_both, sentences) ** given.npmi.p])


class Corpus:
    """The sentences of a knowledge base, as bags of stem numbers below `size`."""

    def __init__(self, sentences: Bags, size: int, parameters: SoftParameters) -> None:
        self.size = size
        self.sentence_count = len(sentences)
        self._sentences = sentences
        self._sentences_of = sentences.inverted(size)
        self._parameters = parameters
        self.frequencies: Floats = np.diff(self._sentences_of.bounds).astype(float)
        used = parameters.csds_words.model_dump_json(), parameters.csds.p, parameters.npmi.p
        # Covers all that a row depends on, so a cached row can never be stale.
        self.fingerprint = hashlib.blake2b(
            sentences.items.tobytes() + sentences.bounds.tobytes() + repr(used).encode(), digest_size=16
        ).hexdigest()

    def row(self, stem: int) -> Row:
        places, _ = self._sentences.places(self._sentences_of[stem])
        met, together = np.unique(self._sentences.items[places], return_counts=True)
        similarities = distributional(
            self.frequencies[stem : stem + 1],
            self.frequencies[met],
            together.astype(float),
            self.sentence_count,
            self._parameters,
        )
        return Row(met, similarities.astype(np.float32))

    def together(self, keys: Ints) -> Floats:
        """sf(a ∧ b) for sorted, distinct pair keys."""
        # A small edit has few stems: only the sentences of each pair's rarer one need reading.
        first, second = split_keys(keys)
        first, second = first[second < self.size], second[second < self.size]
        rarer = distinct(np.where(self.frequencies[first] < self.frequencies[second], first, second))
        relevant = distinct(self._sentences_of.items[self._sentences_of.places(rarer)[0]])
        places, sizes = self._sentences.places(relevant)
        return count_together(Bags(self._sentences.items[places], np.concatenate([[0], sizes.cumsum()])), keys)
