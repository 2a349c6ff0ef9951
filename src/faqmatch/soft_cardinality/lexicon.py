"""Stored texts, prepared so that one query is scored against a few of them in a fraction of a millisecond."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple, Self

import numpy as np

from faqmatch.arrays import Floats, Hashes, Ints, Mask, RaggedArray, hashes, positions_in
from faqmatch.language.words import Analyser
from faqmatch.soft_cardinality import measures
from faqmatch.soft_cardinality.corpus import Corpus, Row, RowSource, computed_rows, keys_within, split_keys
from faqmatch.soft_cardinality.formulas import idf, soft_counts
from faqmatch.soft_cardinality.vocabulary import Grams, Vocabulary, grams_of, numbered

# The work grows with the square of a text's terms, so only its first ones are compared. A question has far fewer.
MOST_TERMS = 64

_STOP_WORD_WEIGHT = 1.0  # This is about the idf of a word that is in every third sentence.


class QueryTerms(NamedTuple):
    """The query's side of a comparison. The fields from `grams` on leave out its stop words."""

    corpus: Corpus
    terms: list[str]
    hashes: Hashes
    is_stem: Mask
    weights: Floats
    grams: list[Grams]
    numbers: Ints
    rows: dict[int, Row]

    @classmethod
    def of(cls, text: str, analyser: Analyser, corpus: Corpus, rows: RowSource = computed_rows) -> Self:
        terms = analyser.terms(text)[:MOST_TERMS]
        keys, is_stem, numbers, weights = _look_up(terms, analyser, corpus)
        grams = [grams_of(stem, corpus.parameters.q1, corpus.parameters.q2) for stem in compress(terms, is_stem)]
        numbers = numbers[is_stem]
        known = {position: number for position, number in enumerate(numbers.tolist()) if number >= 0}
        found = dict(zip(known, rows(corpus, list(known.values())), strict=True))
        return cls(corpus, terms, keys, is_stem, weights, grams, numbers, found)


class Comparison(NamedTuple):
    """One query against some texts, with a row for each text."""

    scores: Floats  # It has a column for each measure.
    present: Floats  # It has a column for each term of the query, which is 1 where the text has that term.


@dataclass(frozen=True)
class Lexicon:
    """Texts as lists of term numbers, with all that can be computed before a query is known."""

    vocabulary: Vocabulary
    is_stem: Mask
    corpus_numbers: Ints
    weights: Floats
    texts: RaggedArray
    postings: RaggedArray
    sums: Floats  # These are the divisors of eq. 2, by measure, for each position of `texts`.

    @classmethod
    def of(cls, texts: Iterable[str], analyser: Analyser, corpus: Corpus) -> Self:
        terms, lists = numbered(analyser.terms(text)[:MOST_TERMS] for text in texts)
        vocabulary = Vocabulary.of(terms, corpus.parameters.q1, corpus.parameters.q2)
        _, is_stem, numbers, weights = _look_up(list(terms), analyser, corpus)
        holds_stem = is_stem[lists.items]
        stems = lists.only(holds_stem)
        keys = keys_within(stems)
        together = corpus.together(*(numbers[side] for side in split_keys(keys)))
        pairs = measures.WordPairs.of(keys, vocabulary, corpus.frequencies[numbers], together, len(corpus.sentences))
        sums = np.ones((len(measures.MEASURES), len(lists.items)), dtype=np.float32)
        sums[:, holds_stem] = measures.similarity_sums(
            len(stems.items), measures.link(stems, keys), pairs.similarities(corpus.parameters)
        )
        return cls(vocabulary, is_stem, numbers, weights, lists, lists.inverted(len(terms)), sums)

    def texts_with(self, query: QueryTerms) -> list[Ints]:
        """For each term of the query, the texts that hold it."""
        nowhere = self.postings.items[:0]
        numbers = self.vocabulary.terms.first(query.hashes).tolist()
        return [self.postings[number] if number >= 0 else nowhere for number in numbers]

    def compare(self, query: QueryTerms, texts: Ints) -> Comparison:
        """Score the query against the texts with these numbers. Stop words have no part in a score."""
        positions, lengths = positions_in(self.texts.bounds, texts)
        words = self.texts.items[positions]
        owners = np.eye(len(texts)).repeat(lengths, axis=0)  # Each word's row has a 1 in the column of its text.
        present = (self.vocabulary.terms.first(query.hashes)[:, None] == words) @ owners

        kept = self.is_stem[words].nonzero()[0]
        words, owners, sums = words[kept], owners.take(kept, 0), self.sums.take(positions[kept], 1)
        within, across = self.similarities(query, words)
        query_weights, word_weights = query.weights[query.is_stem], self.weights[words]

        # A union is the text plus the query's stems that it lacks, so only those add to the text's own sums.
        lacking = 1 - present[query.is_stem]
        of_words = soft_counts(word_weights, sums + (across * (lacking @ owners.T)).sum(axis=1)) @ owners
        of_lacking = query_weights @ soft_counts(lacking, across @ owners + within @ lacking)
        sizes = measures.Cardinalities(
            first=soft_counts(query_weights, within.sum(axis=2)).sum(axis=1, keepdims=True),
            second=soft_counts(word_weights, sums) @ owners,
            union=of_words + of_lacking,
            same_words=(owners.sum(axis=0) == len(lacking)) & (lacking.sum(axis=0) == 0),
        )
        return Comparison(measures.text_similarities(sizes, query.corpus.parameters).T, present.T)

    def similarities(self, query: QueryTerms, words: Ints) -> tuple[Floats, Floats]:
        """sim(a, b)ᵖ by measure, of the query's stems to each other and to `words`.

        A stem that is also among `words` does not get 1 there.
        """
        size, grams = len(query.grams), query.grams
        shared = np.empty((size, size + len(words)))
        shared[:, :size].flat[:] = [len(one.texts & other.texts) for one in grams for other in grams]
        shared[:, size:] = self.vocabulary.shared_grams_with(grams, words)
        counts = np.concatenate([shared.diagonal(), self.vocabulary.gram_counts[words]])
        similar = np.zeros((len(measures.MEASURES), *shared.shape))
        similar[0] = measures.spelling(counts[:size, None], counts, shared, query.corpus.parameters)

        columns = np.concatenate([query.numbers, self.corpus_numbers[words]])
        for stem, (met, similarities) in query.rows.items():
            found = met.searchsorted(columns)
            similar[1:, stem] = similarities.take(found, 1, mode="clip") * (met.take(found, mode="clip") == columns)
        similar.reshape(len(similar), -1)[:, :: len(columns) + 1] = 1  # Each stem is wholly similar to itself.
        return similar[:, :, :size], similar[:, :, size:]


def _look_up(terms: list[str], analyser: Analyser, corpus: Corpus) -> tuple[Hashes, Mask, Ints, Floats]:
    """Each term's hash, whether it is a stem, its number in the corpus, and its weight."""
    keys, is_stem = hashes(terms), np.array([term not in analyser.stop_words for term in terms], dtype=bool)
    numbers = corpus.stems.first(keys)
    weights = np.where(is_stem, idf(corpus.frequencies[numbers], len(corpus.sentences)), _STOP_WORD_WEIGHT)
    return keys, is_stem, numbers, weights
