"""The grammar of questions: where a second one starts, and what shows that one leans on the turn before.

English, German and Spanish have their function words here. In other languages, only punctuation and length count.
"""

import re
from itertools import groupby
from typing import NamedTuple

from faqmatch.language.words import Analyser


class _Grammar(NamedTuple):
    """Each field is a regular expression."""

    conjunctions: str
    additions: str  # They announce another question, whatever its form.
    question_words: str
    pronouns: str
    ellipses: str  # They open a question that leaves out what the last one said.


_GRAMMARS = {
    "en": _Grammar(
        conjunctions="and also|and|also|plus",
        additions=r"(?:and |(?:i|we) )?also|then|secondly|another (?:thing|question)|by the way",
        question_words="how|what|when|where|why|which|who|can|could|do|does|is|are|will|should",
        pronouns="it|its|that|this|they|them|their|those|these|one|ones|(?<!is )(?<!are )there",
        ellipses="(?:and |but )?(?:what|how) about|and|but|or|same for",
    ),
    "de": _Grammar(
        conjunctions="und außerdem|und|außerdem",
        additions="außerdem|übrigens|zweitens",
        question_words="wie|was|wann|wo|warum|welche[mnrs]?|wer|kann|können|muss|ist|sind|gibt",
        pronouns=r"das(?! (?-i:[A-ZÄÖÜ]))|(?<!gibt )es|dies|diese[mnrs]?|ihn|(?-i:sie)|"
        "da(?:für|mit|von|zu|bei|rauf)|dort",
        ellipses="(?:und )?(?:was ist|wie ist es) mit|und|aber|oder",
    ),
    "es": _Grammar(
        conjunctions="y también|y además|y|además",
        additions="además|también|por cierto|otra (?:cosa|pregunta)",
        question_words="¿?(?:cómo|qué|cuándo|dónde|por qué|cuál(?:es)?|cuánt[oa]s?|quién|puedo|hay)",
        pronouns="eso|esto|ello|lo|allí",
        ellipses="(?:y )?qué (?:pasa con|hay de|tal)|y|pero|o",
    ),
}
_NEVER = re.compile("(?!)")
_QUESTION_END = r"(?<=[?？؟])(?![?？؟!])"
_JOINTS = {
    code: re.compile(
        rf"{_QUESTION_END}(?:\s*(?:{grammar.conjunctions})\b,?(?=\s+(?:{grammar.question_words})\b))?"
        rf"|[,.;]?(?<!\s)\s+(?:{grammar.conjunctions}),?\s+(?=(?:{grammar.question_words})\b)"
        rf"|(?<=[.!;])\s+(?=(?:{grammar.additions})\b)",
        re.IGNORECASE,
    )
    for code, grammar in _GRAMMARS.items()
}
_ANY_JOINT = re.compile(_QUESTION_END)
_LIST_ITEM = re.compile(r"\n|(?<!\S)\d[.)](?=\s)")
_OPENINGS = {code: re.compile(rf"\W*(?:{one.question_words})\b", re.IGNORECASE) for code, one in _GRAMMARS.items()}
_PRONOUNS = {code: re.compile(rf"\b(?:{one.pronouns})(?![\w'’-])", re.IGNORECASE) for code, one in _GRAMMARS.items()}
_ELLIPSES = {code: re.compile(rf"\W*(?:{one.ellipses})\b\W*", re.IGNORECASE) for code, one in _GRAMMARS.items()}

# A message with more key words than this names its own subject, whatever pronouns it has.
_MOST_KEY_WORDS = 4
_MOST_PHRASES = 3


def questions_in(message: str, language: str) -> list[str]:
    """The parts of a message that may each be a question of their own."""
    items = list(filter(str.strip, _LIST_ITEM.split(message)))
    # A line break also falls inside a sentence, so it counts only where each line opens like a question.
    items = items if all(map(_OPENINGS.get(language, _NEVER).match, items)) else [message]
    parts = [part for item in items for part in _JOINTS.get(language, _ANY_JOINT).split(item)]
    return [part.strip() for part in parts if any(map(str.isalnum, part))]


def is_part_of_subject(term: str, question: str, analyser: Analyser) -> bool:
    """Whether the question is about more than this term.

    That is so for "fees" in "mortgage fees" and in "the fees for a mortgage", but not for "IBAN" in "Where can I
    find my IBAN?", where the term is the last key word and stands alone.
    """
    terms = list(map(analyser.term, analyser.words(question)))
    places = [place for place, one in enumerate(terms) if one not in analyser.stop_words]
    return len(places) > 1 and (terms[places[-1]] != term or places[-2] == places[-1] - 1)


def points_back(message: str, analyser: Analyser) -> bool:
    """Whether a message is short and refers to the last one, as "how long does that take?" and "and abroad?" do."""
    code = analyser.language
    is_marked = _PRONOUNS.get(code, _NEVER).search(message) or _ELLIPSES.get(code, _NEVER).match(message)
    return bool(is_marked) and len(analyser.stems(message)) <= _MOST_KEY_WORDS


def has_pronoun(message: str, language: str) -> bool:
    return bool(_PRONOUNS.get(language, _NEVER).search(message))


def completions(message: str, previous: str, analyser: Analyser) -> list[str]:
    """The ways in which a follow-up may be written out with the words of the question before it."""
    code, own = analyser.language, set(analyser.stems(message))
    message, previous = message.strip().rstrip("?？.! "), " ".join(analyser.words(previous))
    phrases = _key_phrases(previous, own, analyser)
    subjects = [*phrases, " ".join(phrases)] if phrases else []
    if ellipsis := _ELLIPSES.get(code, _NEVER).match(message):
        message = message[ellipsis.end() :]
    if pronoun := _PRONOUNS.get(code, _NEVER).search(message):
        found = [f"{message[: pronoun.start()]}{subject}{message[pronoun.end() :]}" for subject in subjects]
    elif ellipsis:
        found = [f"{previous} {message}", *(previous.replace(phrase, message, 1) for phrase in phrases)]
    else:
        found = [f"{message} {subject}" for subject in subjects]
    return [f"{text}?" for text in dict.fromkeys(found)]


def _key_phrases(text: str, known_stems: set[str], analyser: Analyser) -> list[str]:
    """The last few runs of key words, such as "order" and "new card", without the words that are known already."""

    def is_new(word: str) -> bool:
        term = analyser.term(word)
        return term not in analyser.stop_words and term not in known_stems

    return [" ".join(run) for is_key, run in groupby(text.split(), is_new) if is_key][-_MOST_PHRASES:]
