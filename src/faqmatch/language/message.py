"""A customer's message, sentence by sentence: what it asks, and the greetings, thanks and story around that."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from faqmatch.language.dialogue_acts import chances_of
from faqmatch.language.masking import masked
from faqmatch.language.quoted_mail import without_quoted_mail
from faqmatch.language.sentences import sentences_of
from faqmatch_index.models import Encoder

QUESTION_MARKS = ("?", "？", "؟")
# Of several kinds of small talk in one message, the first of these names it.
SMALL_TALK = ("wants_person", "not_helpful", "goodbye", "thanks", "greeting", "acknowledgement")

_HAND_OFF, _PLEASANTRIES = SMALL_TALK[:2], SMALL_TALK[2:]
_CLOSINGS = ("goodbye", "thanks")
_OPENING_CLAUSE = re.compile(r"[^,，、،;:]{1,40}?(?:[,，、،;:]|\s[-–—])\s*(?=\w|¿)")
_OPENING_WORD = re.compile(r"\w+\s+(?=\w)")
_POSSIBLE, _LIKELY, _SURE, _CERTAIN = 0.02, 0.45, 0.65, 0.95
_NO_SIGN = 0.1
_MOST_CLAUSES = 3
_MOST_ENCODED = 2
_STORY_CHARS = 80
_SIGNATURE_BYTES = 24
_MOST_REQUESTS = 3
# A message of more sentences than this is read at its beginning and its end, where people put their request.
_MOST_SENTENCES = 120


class Message(NamedTuple):
    typed: str
    text: str  # This is the message without its pleasantries, its signature and the mail that it replies to.
    sentences: list[str]  # These are those of `text`.
    excerpts: list[str]  # These are the parts of a long message that may be its request.
    small_talk: str | None  # It is set if the message is nothing else.
    wants_person: bool


def read_message(typed: str, names_a_subject: Callable[[str], bool], encoder: Encoder) -> Message:
    """`names_a_subject` says whether a text has a key word of the knowledge base, and so is no mere pleasantry."""
    message = without_quoted_mail(typed)
    sentences = sentences_of(message)
    if len(sentences) > _MOST_SENTENCES:
        del sentences[_MOST_SENTENCES // 2 : -_MOST_SENTENCES // 2]
    rests = _without_signature(sentences, [_without_pleasantries(one, names_a_subject) for one in sentences])
    kept = list(filter(None, rests))
    likeliest = sorted(kept or sentences, key=lambda one: -_chance(one, SMALL_TALK))[:_MOST_ENCODED]
    acts = {
        one: small_talk_of(one, encoder if one in likeliest else None, _SURE if names_a_subject(one) else _LIKELY)
        or (None if kept else small_talk_of(one, None))
        for one in kept or sentences
    }
    is_small_talk = all(acts[one] in (_HAND_OFF if names_a_subject(one) else SMALL_TALK) for one in kept)
    small_talk = next((act for act in SMALL_TALK if is_small_talk and act in acts.values()), None)
    text = _with_sentences(message, sentences, rests) if kept else message
    return Message(
        typed, text.strip(), kept, _excerpts(kept, names_a_subject), small_talk, "wants_person" in acts.values()
    )


def small_talk_of(sentence: str, encoder: Encoder | None, least_chance: float = _LIKELY) -> str | None:
    if _chance(sentence, SMALL_TALK) < _POSSIBLE:
        return None
    chances = chances_of(sentence, encoder)
    own = [chances[act] for act in SMALL_TALK]
    # One sentence can do two things, as "thanks, bye" does, and they then share its chance.
    return next(act for act in SMALL_TALK if chances[act] >= max(own) / 2) if sum(own) >= least_chance else None


def subject_words(words: Iterable[str]) -> list[str]:
    """Those that are no sign of small talk, as "person" is in "get me a person"."""
    return [word for word in words if _chance(word, SMALL_TALK) < _NO_SIGN]


def chance_of_request(sentence: str, encoder: Encoder | None = None) -> float:
    chances = chances_of(sentence, encoder)
    return chances["request"] + chances["wants_person"]


def _chance(sentence: str, acts: Sequence[str]) -> float:
    return sum(map(chances_of(sentence).__getitem__, acts))


def _without_pleasantries(sentence: str, names_a_subject: Callable[[str], bool]) -> str:
    def is_pleasantry(text: str) -> bool:
        chance = _chance(text, _PLEASANTRIES)
        return chance >= _SURE and (not names_a_subject(text) or (chance >= _CERTAIN and len(text.split()) > 1))

    for _ in range(_MOST_CLAUSES):
        clause, word = _OPENING_CLAUSE.match(sentence), _OPENING_WORD.match(sentence)
        if clause and is_pleasantry(clause[0]):
            sentence = sentence[clause.end() :]
        elif is_pleasantry(sentence):
            return ""
        # Without a comma, only a greeting or a word of thanks stands apart. The "no" of "no signal" does not.
        elif word and _chance(word[0], ("greeting", "thanks")) >= _CERTAIN and not names_a_subject(word[0]):
            sentence = sentence[word.end() :]
        else:
            break
    return sentence


def _without_signature(sentences: Sequence[str], rests: Sequence[str]) -> list[str]:
    """From the closing words on, a short line that is no full sentence gives a name or a way to reach the writer."""
    kept: list[str] = []
    is_closed = False
    for sentence, rest in zip(sentences, rests, strict=True):
        is_closed = is_closed or (any(kept) and _chance(sentence, _CLOSINGS) >= _SURE)
        is_signature = is_closed and rest[-1:].isalnum() and len(masked(rest).encode()) <= _SIGNATURE_BYTES
        kept.append("" if is_signature else rest)
    return kept


def _with_sentences(message: str, old: Sequence[str], new: Sequence[str]) -> str:
    """The line breaks between the sentences stay, since they may part one question from the next."""
    pieces, end = [], 0
    for sentence, replacement in zip(old, new, strict=True):
        start = message.index(sentence, end)
        pieces += [message[end:start], replacement] if replacement else []
        end = start + len(sentence)
    return "".join(pieces)


def _excerpts(sentences: list[str], names_a_subject: Callable[[str], bool]) -> list[str]:
    """The sentences that ask, together, alone, and with the one before them, which often says what "it" is."""
    if len(sentences) < 2 or sum(map(len, sentences)) <= _STORY_CHARS:
        return []
    # A name under a message looks like a search by key words.
    worded = [one for one in sentences if len(one.encode()) > _SIGNATURE_BYTES or _may_ask(one, names_a_subject)]
    if not worded:
        return []
    chances = list(map(chance_of_request, worded))
    likeliest = sorted(range(len(worded)), key=lambda at: -chances[at])[:_MOST_REQUESTS]
    asking = [at for at in likeliest if chances[at] >= chances[likeliest[0]] / 2]
    choices = [sorted(asking), *([at] for at in asking), range(max(likeliest[0] - 1, 0), likeliest[0] + 1)]
    return list(dict.fromkeys(" ".join(worded[at] for at in one) for one in choices if len(one) < len(sentences)))


def _may_ask(sentence: str, names_a_subject: Callable[[str], bool]) -> bool:
    return sentence.endswith(QUESTION_MARKS) or names_a_subject(sentence)
