"""A customer's message, made ready for matching."""

from typing import NamedTuple

from faqmatch.language.message import without_pleasantries
from faqmatch.matching.snapshot import Snapshot
from faqmatch_index.models import Vector


class Query(NamedTuple):
    text: str
    terms: list[str]
    vector: Vector


def read_query(snapshot: Snapshot, message: str) -> Query:
    text = _tidy(snapshot, message)
    return Query(text, snapshot.lexicon.analyser.terms(text), snapshot.models.encoder.encode(text))


def _tidy(snapshot: Snapshot, message: str) -> str:
    """The message in the knowledge base's own words: no greeting, its synonyms, and typos corrected."""
    analyser, vocabulary = snapshot.lexicon.analyser, snapshot.lexicon.vocabulary.numbers

    def names_a_subject(text: str) -> bool:
        return any(stem in vocabulary for stem in analyser.stems(text))

    def is_known(word: str) -> bool:
        return analyser.term(word) in vocabulary or len(snapshot.models.encoder.pieces(word)) == 1

    text = without_pleasantries(snapshot.thesaurus.rewrite(message.strip()), analyser.language, names_a_subject)
    return snapshot.speller.correct(text, is_known)
