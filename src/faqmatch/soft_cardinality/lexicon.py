"""A knowledge base's texts, prepared so that one query is scored against a few of them in microseconds."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from faqmatch.kb_settings import SoftParameters
from faqmatch.soft_cardinality import measures
from faqmatch.soft_cardinality.bags import Bags
from faqmatch.soft_cardinality.corpus import Corpus, RowSource, computed_rows
from faqmatch.soft_cardinality.formulas import Floats, Ints, idf, qgrams, soft_counts
from faqmatch.soft_cardinality.vocabulary import Vocabulary
from faqmatch.soft_cardinality.words import Analyser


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
    _sums: Floats

    @classmethod
    def of(cls, corpus_texts: Iterable[str], analyser: Analyser, parameters: SoftParameters) -> Self:
        """A lexicon with no texts yet, whose idf and sentence frequencies are counted in `corpus_texts`."""
        vocabulary, sentences = Vocabulary(analyser.stop_words, parameters.q1, parameters.q2).extended(
            sentence for text in corpus_texts for sentence in analyser.sentences(text)
        )
        corpus = Corpus(sentences, len(vocabulary), parameters)
        weights = idf(corpus.frequencies, corpus.sentence_count)
        no_sums = np.empty((len(measures.MEASURES), 0), dtype=np.float32)
        return cls(analyser, parameters, vocabulary, corpus, corpus.frequencies, weights, Bags.of([]), no_sums)

    def extended(self, texts: Iterable[str]) -> Self:
        """With these texts after the present ones. The corpus stays as it was counted."""
        vocabulary, bags = self.vocabulary.extended(map(self.analyser.terms, texts))
        new_stems = vocabulary.is_stem[len(self.vocabulary) :]
        frequencies = np.concatenate([self.frequencies, np.zeros(len(new_stems))])
        keys = measures.keys_within(bags)
        pairs = measures.WordPairs.of(
            keys, vocabulary, frequencies, self.corpus.together(keys), self.corpus.sentence_count
        )
        sums = measures.similarity_sums(len(bags.items), measures.link(bags, keys), pairs.similarities(self.parameters))
        return replace(
            self,
            vocabulary=vocabulary,
            frequencies=frequencies,
            weights=np.concatenate([self.weights, np.where(new_stems, self.unseen_weight, measures.STOP_WEIGHT)]),
            texts=self.texts + bags,
            _sums=np.concatenate([self._sums, sums], axis=1, dtype=np.float32),
        )

    def without_texts(self) -> Self:
        return replace(self, texts=Bags.of([]), _sums=self._sums[:, :0])

    @property
    def unseen_weight(self) -> float:
        return float(idf(np.zeros(1), self.corpus.sentence_count)[0])

    def compare(self, terms: Sequence[str], texts: Ints, rows: RowSource = computed_rows) -> Comparison:
        """Score a query's distinct terms against the texts with these numbers."""
        size = len(terms)
        numbers = self._numbers(terms)
        places, lengths = self.texts.places(texts)

        # The columns are the query's words, then the other words of the texts.
        distinct, columns = np.unique(np.concatenate([numbers, self.texts.items[places]]), return_inverse=True)
        is_other = np.ones(len(distinct), dtype=bool)
        is_other[columns[:size]] = False
        order = np.concatenate([columns[:size], np.flatnonzero(is_other)])
        words, columns, owners = distinct[order], order.argsort()[columns[size:]], np.arange(len(texts)).repeat(lengths)

        is_stem = np.concatenate(
            [
                np.array([term not in self.analyser.stop_words for term in terms], bool),
                self.vocabulary.is_stem[words[size:]],
            ]
        )
        word_weights = np.where(is_stem, self.unseen_weight, measures.STOP_WEIGHT)
        word_weights[words >= 0] = self.weights[words[words >= 0]]
        weights = measures.by_measure(word_weights, is_stem)[:, None, :]
        similar = self._similarities(terms, words, rows)
        similar[0] *= is_stem[:size, None] & is_stem

        members = np.zeros((len(texts), len(words)))
        members[owners, columns] = 1
        sums = np.zeros((len(measures.MEASURES), *members.shape))
        sums[:, owners, columns] = self._sums[:, places]
        text_sizes = soft_counts(weights * members, sums).sum(axis=2)
        query_size = soft_counts(weights[:, 0, :size], similar[:, :, :size].sum(axis=2)).sum(axis=1, keepdims=True)

        # The union adds the query's words that a text lacks: only their rows of similarities are needed.
        lacking = 1 - members[:, :size]
        sums += lacking @ similar
        sums[:, :, :size] += lacking * (members @ similar.transpose(0, 2, 1))
        members[:, :size] = 1
        union_sizes = soft_counts(weights * members, sums).sum(axis=2)

        unshared = lacking @ weights[:, 0, :size].T + members[:, size:] @ weights[:, 0, size:].T
        sizes = measures.Cardinalities(query_size, text_sizes, union_sizes, unshared.T == 0)
        scores = measures.text_similarities(sizes, self.parameters)
        return Comparison(scores, word_weights[:size], is_stem[:size], 1 - lacking)

    def word_similarities(self, terms: Sequence[str], text: int) -> Floats:
        """How like each term (row) is to each term of a text (column), by the measure that finds them most alike."""
        words = np.concatenate([self._numbers(terms), self.texts[text]])
        best: Floats = self._similarities(terms, words, computed_rows).max(axis=0)[:, len(terms) :]
        return best

    def _numbers(self, terms: Sequence[str]) -> Ints:
        """Terms that the vocabulary lacks get negative numbers of their own."""
        return np.array([self.vocabulary.numbers.get(term, -1 - i) for i, term in enumerate(terms)], dtype=np.int32)

    def _similarities(self, terms: Sequence[str], words: Ints, rows: RowSource) -> Floats:
        """sim(a, b)ᵖ by measure, for each term of the query and each of `words`, which begin with those terms."""
        size, given = len(terms), self.parameters
        grams = [qgrams(term, given.q1, given.q2) for term in terms]
        shared = np.empty((size, len(words)))
        shared[:, :size] = np.reshape([len(one & other) for other in grams for one in grams], (size, size))
        shared[:, size:] = self.vocabulary.shared_grams_with(grams, words[size:])
        counts = np.concatenate([shared.diagonal(), self.vocabulary.gram_counts[words[size:]]])

        similar = np.zeros((len(measures.MEASURES), size, len(words)))
        similar[0] = similar[measures.WORDING] = measures.spelling(counts[:size, None], counts, shared, given)
        counted = {i: number for i, number in enumerate(words[:size].tolist()) if 0 <= number < self.corpus.size}
        for i, row in zip(counted, rows(self.corpus, list(counted.values())), strict=True):
            found = row.stems.searchsorted(words)
            similar[1:3, i] = row.similarities.take(found, 1, mode="clip") * (
                row.stems.take(found, mode="clip") == words
            )
        similar[:, range(size), range(size)] = 1
        return similar
