"""A customer's message, made ready for matching."""

from typing import NamedTuple

from faqmatch.language.message import without_pleasantries
from faqmatch.language.spelling import corrected
from faqmatch.snapshot.snapshot import Snapshot
from faqmatch.soft_cardinality.corpus import RowSource, computed_rows
from faqmatch.soft_cardinality.lexicon import QueryTerms
from faqmatch_index.models import Vector


class Query(NamedTuple):
    text: str
    words: QueryTerms
    vector: Vector


def read_query(snapshot: Snapshot, message: str, rows: RowSource = computed_rows) -> Query:
    text = _tidied(snapshot, message)
    words = QueryTerms.of(text, snapshot.analyser, snapshot.statistics.corpus, rows)
    return Query(text, words, snapshot.models.encoder.encode(text))


def _tidied(snapshot: Snapshot, message: str) -> str:
    """The message in the knowledge base's own words: with its synonyms, without greetings, and with typos corrected."""
    analyser = snapshot.analyser

    def names_a_subject(text: str) -> bool:
        return any(map(snapshot.has_term, analyser.stems(text)))

    def is_known(word: str) -> bool:
        term = analyser.term(word)
        return term in analyser.stop_words or snapshot.has_term(term) or len(snapshot.models.encoder.pieces(word)) == 1

    text = without_pleasantries(snapshot.thesaurus.rewrite(message.strip()), analyser.language, names_a_subject)
    return corrected(text, [segment.dictionary for segment in snapshot.segments], is_known)
