"""A customer's message, made ready for matching."""

from typing import NamedTuple

from faqmatch.language.message import question_in_story, without_pleasantries
from faqmatch.language.spelling import corrected
from faqmatch.snapshot.snapshot import Snapshot
from faqmatch.soft_cardinality.corpus import RowSource, computed_rows
from faqmatch.soft_cardinality.lexicon import QueryTerms
from faqmatch_index.models import Vector

# Each wording costs a whole match, and in a longer text one word changes little.
_LONGEST_WITH_SYNONYMS = 250


class Query(NamedTuple):
    text: str
    words: QueryTerms
    vector: Vector


def read_query(snapshot: Snapshot, message: str, rows: RowSource = computed_rows) -> Query:
    text = _tidied(snapshot, message)
    words = QueryTerms.of(text, snapshot.analyser, snapshot.statistics.corpus, rows)
    return Query(text, words, snapshot.models.encoder.encode(text))


def wordings_of(snapshot: Snapshot, message: str) -> list[str]:
    """The message itself, and then the message with those synonyms that the knowledge base uses."""

    def is_used(term: str) -> bool:
        return all(map(snapshot.has_term, snapshot.analyser.stems(term)))

    return [message, *(snapshot.thesaurus.wordings(message, is_used) if len(message) <= _LONGEST_WITH_SYNONYMS else ())]


def question_of(snapshot: Snapshot, message: str) -> str | None:
    """The question at the heart of a long message, unless it makes no sense without the rest."""
    question = question_in_story(message, snapshot.settings.language)
    return question if question and any(map(snapshot.has_term, snapshot.analyser.stems(question))) else None


def _tidied(snapshot: Snapshot, message: str) -> str:
    """The message without its greetings, and with its typos corrected to the knowledge base's words."""
    analyser = snapshot.analyser

    def names_a_subject(text: str) -> bool:
        return any(map(snapshot.has_term, analyser.stems(text)))

    def is_known(word: str) -> bool:
        term = analyser.term(word)
        if f"{word[:-1]}'{word[-1]}" in analyser.stop_words:
            return True  # It lacks only its apostrophe, and "cant" must not become "can".
        return term in analyser.stop_words or snapshot.has_term(term) or len(snapshot.models.encoder.pieces(word)) == 1

    text = without_pleasantries(message.strip(), analyser.language, names_a_subject)
    return corrected(text, [segment.dictionary for segment in snapshot.segments], is_known)
