"""A customer's message, made ready for matching."""

from functools import partial
from typing import NamedTuple

from faqmatch.language.message import Message, read_message
from faqmatch.language.spelling import corrected
from faqmatch.snapshot.snapshot import Selection, Snapshot
from faqmatch.soft_cardinality.corpus import RowSource, computed_rows
from faqmatch.soft_cardinality.lexicon import QueryTerms
from faqmatch_index.models import Vector


class Query(NamedTuple):
    """`text` has its typos corrected. That is only a guess, so the verifier reads what was `typed`."""

    typed: str
    text: str
    words: QueryTerms
    vector: Vector


def read_query(snapshot: Snapshot, typed: str, rows: RowSource = computed_rows) -> Query:
    text = _corrected(snapshot, typed)
    words = QueryTerms.of(text, snapshot.analyser, snapshot.statistics.corpus, rows)
    return Query(typed, text, words, snapshot.models.encoder.encode(text))


def message_of(snapshot: Snapshot, text: str, selection: Selection | None = None) -> Message:
    """A stored question is left whole, even if it looks like small talk."""
    message = read_message(text, partial(names_a_subject, snapshot), snapshot.models.encoder)
    return message._replace(text=text) if message.text != text and snapshot.rows_asking(text, selection) else message


def names_a_subject(snapshot: Snapshot, text: str) -> bool:
    return any(map(snapshot.has_term, snapshot.analyser.stems(text)))


def _corrected(snapshot: Snapshot, text: str) -> str:
    analyser = snapshot.analyser

    def is_known(word: str) -> bool:
        term = analyser.term(word)
        if f"{word[:-1]}'{word[-1]}" in analyser.stop_words:
            return True  # It lacks only its apostrophe, and "cant" must not become "can".
        return term in analyser.stop_words or snapshot.has_term(term) or len(snapshot.models.encoder.pieces(word)) == 1

    return corrected(text, [segment.dictionary for segment in snapshot.segments], is_known)
