"""The paper's three text similarities, side by side along the first axis of every array."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from faqmatch.arrays import Floats, Ints, RaggedArray
from faqmatch.kb_settings import SoftParameters
from faqmatch.soft_cardinality.corpus import distributional, pair_keys, split_keys
from faqmatch.soft_cardinality.formulas import symmetric_tversky
from faqmatch.soft_cardinality.vocabulary import Vocabulary

MEASURES = ("qgrams", "csds", "npmi")


class Cardinalities(NamedTuple):
    """|A|', |B|' and |A ∪ B|', a row a measure and a column a pair of texts."""

    first: Floats
    second: Floats
    union: Floats
    same_words: NDArray[np.bool_]

    @property
    def common(self) -> Floats:
        return self.first + self.second - self.union


class _Columns(NamedTuple):
    alpha: Floats
    beta: Floats
    bias: Floats


def text_similarities(sizes: Cardinalities, given: SoftParameters) -> Floats:
    """Eq. 1 for each measure. Texts with the same words score 1, even where the bias outweighs those words."""
    table = [[measure.alpha, measure.beta, measure.bias] for measure in (given.qgrams, given.csds, given.npmi)]
    scores = symmetric_tversky(sizes.first, sizes.second, sizes.common, _Columns(*np.array(table).T[:, :, None]))
    return np.where(sizes.same_words & (sizes.union > 0), 1.0, scores)


def paper_average(scores: Floats) -> Floats:
    """The mean of the three, the paper's best system."""
    average: Floats = scores.sum(axis=0) / len(scores)
    return average


def spelling(grams_a: Floats, grams_b: Floats, shared: Floats, given: SoftParameters) -> Floats:
    """The word similarity of section 4.1, to its power p."""
    softened: Floats = symmetric_tversky(grams_a, grams_b, shared, given.qgram_words) ** given.qgrams.p
    return softened


@dataclass(frozen=True)
class WordPairs:
    """What the word similarities need to know of each two stems that share a text.

    Each triple counts for the first stem, for the second, and for both.
    """

    grams: tuple[Floats, Floats, Floats]
    frequencies: tuple[Floats, Floats, Floats]
    sentences: int

    @classmethod
    def of(cls, keys: Ints, vocabulary: Vocabulary, frequencies: Floats, together: Floats, sentences: int) -> Self:
        first, second = split_keys(keys)
        return cls(
            (vocabulary.gram_counts[first], vocabulary.gram_counts[second], vocabulary.shared_grams(first, second)),
            (frequencies[first], frequencies[second], together),
            sentences,
        )

    def similarities(self, given: SoftParameters) -> Floats:
        return np.array([spelling(*self.grams, given), *distributional(*self.frequencies, self.sentences, given)])


Links = list[tuple[Ints, Ints, Ints]]


def link(texts: RaggedArray, keys: Ints) -> Links:
    """Every two positions of one text, with the index of their pair of words in `keys`. It comes in chunks."""
    links: Links = []
    for first, second in texts.pairs():
        pairs = np.searchsorted(keys, pair_keys(texts.items[first], texts.items[second]))
        links.append((first.astype(np.int32), second.astype(np.int32), pairs.astype(np.int32)))
    return links


def similarity_sums(positions: int, links: Links, similarities: Floats) -> Floats:
    """Σⱼ sim(aᵢ, aⱼ)ᵖ of eq. 2, for each word of each text."""
    sums = np.ones((len(similarities), positions))
    for first, second, pairs in links:
        for total, measure in zip(sums, similarities, strict=True):
            np.add.at(total, first, measure[pairs])
            np.add.at(total, second, measure[pairs])
    return sums
