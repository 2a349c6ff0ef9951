"""What surrounds a question in a chat message: greetings, thanks, and a second question."""

import re
from collections.abc import Callable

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

_ASKS = r"(?:how|what|when|where|why|which|who|can|could|do|does|is|are|will)\b"
_ENGLISH_JOINT = re.compile(rf"(?<=[?？])|[,.;]?(?<!\s)\s+(?:and also|and|also|plus),?\s+(?={_ASKS})", re.IGNORECASE)
_QUESTION_END = re.compile(r"(?<=[?？])")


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


def questions_in(message: str, language: str) -> list[str]:
    """The parts of a message that may each be a question of their own."""
    parts = (_ENGLISH_JOINT if language == "en" else _QUESTION_END).split(message)
    return [part.strip() for part in parts if len(part.strip()) > 8]
