"""Scores for many pairs of texts at once, cheap to repeat under other parameters."""

from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np

from faqmatch.arrays import Floats, RaggedArray
from faqmatch.kb_settings import SoftParameters
from faqmatch.language.words import Analyser
from faqmatch.soft_cardinality import measures
from faqmatch.soft_cardinality.corpus import count_together, keys_within
from faqmatch.soft_cardinality.formulas import idf, soft_counts
from faqmatch.soft_cardinality.vocabulary import Vocabulary, numbered

_SENTENCES_AT_ONCE = 20_000


class TextPairs:
    """idf comes from the pairs' own texts. Sentence frequencies come from `corpus`, read once, or from them too."""

    def __init__(
        self, pairs: Sequence[tuple[str, str]], analyser: Analyser, corpus: Iterable[str] | None = None
    ) -> None:
        self._analyser = analyser
        stems = [(analyser.stems(first), analyser.stems(second)) for first, second in pairs]
        self._numbers, self._texts = numbered(
            text for first, second in stems for text in (first, second, list(dict.fromkeys(first + second)))
        )
        self._owners = self._texts.owners()
        self._keys = keys_within(self._texts)
        self._links = measures.link(self._texts, self._keys)
        self._word_pairs: dict[tuple[int, int], measures.WordPairs] = {}

        texts_with = np.bincount(self._texts.items[self._owners % 3 < 2], minlength=len(self._numbers)).astype(float)
        self._weights = idf(texts_with, 2 * len(pairs))[self._texts.items]
        words = np.diff(self._texts.bounds)
        self._same_words = (words[0::3] == words[2::3]) & (words[1::3] == words[2::3])
        self._count((text for pair in pairs for text in pair) if corpus is None else corpus)

    def cardinalities(self, parameters: SoftParameters) -> measures.Cardinalities:
        similarities = self._pairs_for(parameters.q1, parameters.q2).similarities(parameters)
        counts = soft_counts(self._weights, measures.similarity_sums(len(self._owners), self._links, similarities))
        sizes = np.array([np.bincount(self._owners, row, len(self._texts)) for row in counts], dtype=float)
        return measures.Cardinalities(sizes[:, 0::3], sizes[:, 1::3], sizes[:, 2::3], self._same_words)

    def scores(self, parameters: SoftParameters) -> Floats:
        """A row for each of MEASURES, a column a pair."""
        return measures.text_similarities(self.cardinalities(parameters), parameters)

    def _count(self, corpus: Iterable[str]) -> None:
        self._sentences = 0
        self._frequencies, self._together = np.zeros(len(self._numbers)), np.zeros(len(self._keys))
        sentences = (
            [self._numbers[stem] for stem in sentence if stem in self._numbers]
            for text in corpus
            for sentence in self._analyser.sentences(text)
        )
        while len(part := RaggedArray.of(islice(sentences, _SENTENCES_AT_ONCE))):
            self._sentences += len(part)
            self._frequencies += np.bincount(part.items, minlength=len(self._numbers))
            self._together += count_together(part, self._keys)

    def _pairs_for(self, q1: int, q2: int) -> measures.WordPairs:
        if (q1, q2) not in self._word_pairs:
            vocabulary = Vocabulary.of(self._numbers, q1, q2)
            self._word_pairs[q1, q2] = measures.WordPairs.of(
                self._keys, vocabulary, self._frequencies, self._together, self._sentences
            )
        return self._word_pairs[q1, q2]
