"""A knowledge base's texts, prepared so that one query is scored against a few of them in microseconds."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from faqmatch.kb_settings import SoftParameters
from faqmatch.language.words import Analyser
from faqmatch.soft_cardinality import measures
from faqmatch.soft_cardinality.bags import Bags
from faqmatch.soft_cardinality.corpus import Corpus, RowSource, computed_rows
from faqmatch.soft_cardinality.formulas import Floats, Ints, idf, qgrams, soft_counts
from faqmatch.soft_cardinality.vocabulary import Vocabulary

_STOP_WEIGHT = 1.0  # about the idf of a word that is in every third sentence


class Comparison(NamedTuple):
    """One query against some texts."""

    scores: Floats  # a row a measure, a column a text
    weights: Floats  # of the query's terms
    is_stem: NDArray[np.bool_]  # likewise
    present: Floats  # 1 where a text (row) has a term of the query (column)


@dataclass(frozen=True)
class Lexicon:
    """Immutable. All that depends on one text alone is computed when the text is added."""

    analyser: Analyser
    parameters: SoftParameters
    vocabulary: Vocabulary
    corpus: Corpus
    frequencies: Floats
    weights: Floats
    texts: Bags
    unseen_weight: float
    _sums: Floats  # the divisors of eq. 2, by measure, for each place of `texts`

    @classmethod
    def of(cls, corpus_texts: Iterable[str], analyser: Analyser, parameters: SoftParameters) -> Self:
        """A lexicon with no texts yet, whose idf and sentence frequencies are counted in `corpus_texts`."""
        vocabulary, sentences = Vocabulary(analyser.stop_words, parameters.q1, parameters.q2).extended(
            sentence for text in corpus_texts for sentence in analyser.sentences(text)
        )
        corpus = Corpus(sentences, len(vocabulary), parameters)
        weights = idf(corpus.frequencies, corpus.sentence_count)
        no_sums = np.empty((len(measures.MEASURES), 0), dtype=np.float32)
        unseen = idf(np.zeros(1), corpus.sentence_count).item()
        return cls(analyser, parameters, vocabulary, corpus, corpus.frequencies, weights, Bags.of([]), unseen, no_sums)

    def extended(self, texts: Iterable[str]) -> Self:
        """With these texts after the present ones. The corpus stays as it was counted."""
        vocabulary, bags = self.vocabulary.extended(map(self.analyser.terms, texts))
        new_stems = vocabulary.is_stem[len(self.vocabulary) :]
        frequencies = np.concatenate([self.frequencies, np.zeros(len(new_stems))])
        is_stem = vocabulary.is_stem[bags.items]
        stems = bags.only(is_stem)
        keys = measures.keys_within(stems)
        together = self.corpus.together(keys)
        pairs = measures.WordPairs.of(keys, vocabulary, frequencies, together, self.corpus.sentence_count)
        sums = np.ones((len(measures.MEASURES), len(bags.items)), dtype=np.float32)
        sums[:, is_stem] = measures.similarity_sums(
            len(stems.items), measures.link(stems, keys), pairs.similarities(self.parameters)
        )
        return replace(
            self,
            vocabulary=vocabulary,
            frequencies=frequencies,
            weights=np.concatenate([self.weights, np.where(new_stems, self.unseen_weight, _STOP_WEIGHT)]),
            texts=self.texts + bags,
            _sums=np.concatenate([self._sums, sums], axis=1),
        )

    def without_texts(self) -> Self:
        return replace(self, texts=Bags.of([]), _sums=self._sums[:, :0])

    def compare(self, terms: Sequence[str], texts: Ints, rows: RowSource = computed_rows) -> Comparison:
        """Score a query's distinct terms against the texts with these numbers. Stop words have no part in a score."""
        numbers = [self.vocabulary.numbers.get(term, -1) for term in terms]
        is_stem = [term not in self.analyser.stop_words for term in terms]
        places, lengths = self.texts.places(texts)
        words = self.texts.items[places]
        owners = np.eye(len(texts)).repeat(lengths, axis=0)  # a row a word of a text, a column a text
        present = (np.array(numbers, dtype=np.int32)[:, None] == words) @ owners

        kept = self.vocabulary.is_stem[words].nonzero()[0]
        words, owners, sums = words[kept], owners.take(kept, 0), self._sums.take(places[kept], 1)
        within, across = self._similarities(list(compress(terms, is_stem)), words, rows)
        own = np.array(is_stem, dtype=bool)
        term_weights = np.array(list(map(self._weight, numbers, is_stem)))
        query_weights, word_weights = term_weights[own], self.weights[words]

        # A union is the text and the query's stems that it lacks, so only those add to the text's own sums.
        lacking = 1 - present[own]
        of_words = soft_counts(word_weights, sums + (across * (lacking @ owners.T)).sum(axis=1)) @ owners
        of_lacking = query_weights @ soft_counts(lacking, across @ owners + within @ lacking)
        sizes = measures.Cardinalities(
            first=soft_counts(query_weights, within.sum(axis=2)).sum(axis=1, keepdims=True),
            second=soft_counts(word_weights, sums) @ owners,
            union=of_words + of_lacking,
            same_words=(owners.sum(axis=0) == len(lacking)) & (lacking.sum(axis=0) == 0),
        )
        return Comparison(measures.text_similarities(sizes, self.parameters), term_weights, own, present.T)

    def word_similarities(self, stems: Sequence[str], others: Sequence[str]) -> Floats:
        """How like each stem (row) is to each stem of a stored text (column), by the measure that finds it most so."""
        words = np.array([self.vocabulary.numbers[other] for other in others], dtype=np.int32)
        best: Floats = self._similarities(stems, words, computed_rows)[1].max(axis=0)
        return np.where(np.array(stems, dtype=str)[:, None] == np.array(others, dtype=str), 1, best)

    def _weight(self, number: int, is_stem: bool) -> float:
        return self.weights.item(number) if number >= 0 else self.unseen_weight if is_stem else _STOP_WEIGHT

    def _similarities(self, stems: Sequence[str], words: Ints, rows: RowSource) -> tuple[Floats, Floats]:
        """sim(a, b)ᵖ by measure, of the stems to each other and to `words`. It is not 1 for a stem among `words`."""
        size, given = len(stems), self.parameters
        grams = [qgrams(stem, given.q1, given.q2) for stem in stems]
        shared = np.empty((size, size + len(words)))
        shared[:, :size].flat[:] = [len(one & other) for one in grams for other in grams]
        shared[:, size:] = self.vocabulary.shared_grams_with(grams, words)
        counts = np.concatenate([shared.diagonal(), self.vocabulary.gram_counts[words]])
        similar = np.zeros((len(measures.MEASURES), *shared.shape))
        similar[0] = measures.spelling(counts[:size, None], counts, shared, given)

        numbers = [self.vocabulary.numbers.get(stem, -1) for stem in stems]
        counted = {i: number for i, number in enumerate(numbers) if 0 <= number < self.corpus.size}
        columns = np.concatenate([np.array(numbers, dtype=np.int32), words])
        for i, (met, similarities) in zip(counted, rows(self.corpus, list(counted.values())), strict=True):
            found = met.searchsorted(columns)
            similar[1:, i] = similarities.take(found, 1, mode="clip") * (met.take(found, mode="clip") == columns)
        similar.reshape(len(similar), -1)[:, :: len(columns) + 1] = 1  # the diagonals
        return similar[:, :, :size], similar[:, :, size:]
