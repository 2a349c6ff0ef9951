"""Which models read a message, where an English knowledge base also takes other languages."""

from faqmatch.language.detection import language_of
from faqmatch.results import Context
from faqmatch.snapshot.snapshot import Snapshot

_CHARS_DETECTED = 1_000


def for_language(snapshot: Snapshot, message: str, context: Context | None) -> Snapshot:
    """The English models are better at English, so they read all that is not plainly in another language."""
    english = snapshot.english
    if english is None or english.rows_asking(message):
        return english or snapshot
    if snapshot.rows_asking(message):
        return snapshot
    # A detector takes a short message for any language, so the knowledge base's own words have the first say.
    stems = snapshot.analyser.stems(message[:_CHARS_DETECTED])
    in_english = sum(map(english.has_term, stems))
    has_no_foreign_term = in_english == sum(map(snapshot.has_term, stems))
    if 2 * in_english > len(stems) and has_no_foreign_term:
        return english
    language = language_of(message[:_CHARS_DETECTED])
    if language is None and context and context.previous_query:
        language = language_of(context.previous_query[:_CHARS_DETECTED])
    is_english = language == "en" if language else has_no_foreign_term
    return english if is_english else snapshot
