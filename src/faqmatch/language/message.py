"""What surrounds a question in a chat message: greetings, thanks and a story."""

import re
from collections.abc import Callable

from faqmatch.language.words import Analyser

_PLEASANTRIES = {
    "en": r"hi|hiya|hello|hey|howdy|greetings|good (?:morning|afternoon|evening|day)|dear (?:sir|madam|team|support)"
    r"|excuse me|sorry(?: to (?:bother|trouble|disturb) you)?|apologies|(?:many )?thanks|thank you|thx|cheers"
    r"|(?:i )?hope (?:you|all|this|everything)\S*|(?:just |i have |i've got )?(?:a |one )?quick question"
    r"|i have a question|how are you(?: doing)?|(?:kind|best) regards",
    "de": r"hallo|hi|moin|servus|guten (?:morgen|tag|abend)|entschuldigung|danke|vielen dank|kurze frage",
    "es": r"hola|buen[oa]s (?:días|tardes|noches)|perdón|disculp[ae]|(?:muchas )?gracias|una pregunta|saludos",
}
_ADDRESSEE = r"(?:\s+(?:there|all|team|everyone|guys|folks|again|so much|very much|a lot|in advance))*"
_OPENERS = {
    language: re.compile(rf"\W*(?:(?:and|but)\s+)?(?:{words})\b{_ADDRESSEE}", re.IGNORECASE)
    for language, words in _PLEASANTRIES.items()
}
_CLAUSE_END = re.compile(r"(?<=[,.!?;:\n])\s+|(?<!\s)\s+[-–—]\s+")
_LONGEST_ASIDE = 5

_SENTENCE = re.compile(r"\S.*?(?:[.!?](?=\s)|[。！？]|$)", re.MULTILINE)
QUESTION_MARKS = ("?", "？", "؟")
ENGLISH_REQUEST = re.compile(
    r"^(?:(?:so|and|but|anyway|also),? )?(?:how|what|where|why|which|(?:can|could|do|does|is|are|will|would) "
    r"(?:i|we|you|it|there))\b|\b(?:tell me|let me know|(?:like|want|need) to (?:know|ask)|wonder(?:ing|ed)?)\b",
    re.IGNORECASE,
)
_STORY_CHARS = 80


def question_in_story(message: str, language: str) -> str | None:
    """The sentences that ask something, if the message also has a long part that does not."""
    sentences = _SENTENCE.findall(message) if len(message) > _STORY_CHARS else []
    asking = [one for one in sentences if one.rstrip().endswith(QUESTION_MARKS)]
    if not asking and language == "en":
        asking = list(filter(ENGLISH_REQUEST.search, sentences))
    question = " ".join(asking)
    return question if asking and len(message) - len(question) > _STORY_CHARS else None


def is_part_of_subject(term: str, question: str, analyser: Analyser) -> bool:
    """Whether the question is about more than this term.

    That is so for "fees" in "mortgage fees" and in "the fees for a mortgage", but not for "IBAN" in "Where can I
    find my IBAN?", where the term is the last key word and stands alone.
    """
    terms = list(map(analyser.term, analyser.words(question)))
    places = [place for place, one in enumerate(terms) if one not in analyser.stop_words]
    return len(places) > 1 and (terms[places[-1]] != term or places[-2] == places[-1] - 1)


def without_pleasantries(message: str, language: str, names_a_subject: Callable[[str], bool]) -> str:
    """The message without its greetings and thanks. One that holds nothing else is left as it is."""
    opener = _OPENERS.get(language)
    if opener is None:
        return message
    clauses = _CLAUSE_END.split(message)
    kept = []
    for clause in clauses:
        rest = clause
        while found := opener.match(rest):
            rest = rest[found.end() :]
        # "Thanks for earlier!" goes whole. "Hi my card is lost" and "thanks what is a gizmo" lose one word.
        is_aside = len(clauses) > 1 and len(rest.split()) <= _LONGEST_ASIDE and not rest.endswith("?")
        if rest == clause or (any(map(str.isalnum, rest)) and (not is_aside or names_a_subject(rest))):
            kept.append(rest.strip())
    return message if kept == clauses else " ".join(kept) or message
