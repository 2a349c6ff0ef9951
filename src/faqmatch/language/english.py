"""What an English sentence denies, which side of an opposition it takes, and which way it goes."""

import re
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from faqmatch.language.words import analyser_for

_DENIAL = re.compile(r"not|non?|never|cannot|\w+n't|(?:do|does|did|is|was|are|has|have|ca|wo)nt")
# "In", "im" and "ir" negate only adjectives, so "invalid" has such a prefix and "invoice" has none.
_NEGATIVE_PREFIX = re.compile(r"(?:un|de|dis|non|i[nmr](?=\w+(?:ble|id|ct|ive|[ae]te|[ae]nt|al|ar|ure)$))(\w{4,})")
# "On" and "out" mean a side only after one of these verbs.
_PHRASAL_VERBS = {"turn": "turn", "switch": "turn", "log": "log", "sign": "log", "check": "log", "opt": "opt"}
_PARTICLES = {"turn": {"on", "off"}, "log": {"in", "out"}, "opt": {"in", "out"}}
# The stems of verbs that change sides with their subject: "do you sell it?" asks the same as "can I buy it?".
_CONVERSES = frozenset({"buy", "bought", "purchas", "sell", "sold", "borrow", "lend", "send", "sent", "receiv"})
_ASKING = frozenset(
    {"how", "what", "when", "where", "why", "which", "who", "can", "could", "do", "does", "did", "is", "are", "will"}
)
_SITUATION = re.compile(
    r"what (?:if|(?:happens|(?:should|do|can|must) (?:i|we) do) (?:if|when)) ([^?]+)\??", re.IGNORECASE
)
_DETERMINERS = frozenset({"my", "a", "an", "the", "your", "our", "another", "this", "that"})


class Sense(NamedTuple):
    """All sets hold stems."""

    stems: frozenset[str]
    asks: str  # its question word, or nothing for a statement
    denied: frozenset[str]
    sides: frozenset[int]  # side n is opposed to side -n
    undone: frozenset[str]  # "lock" for "unlock"
    sources: frozenset[str]
    targets: frozenset[str]
    says_from: bool


def sense_of(text: str) -> Sense:
    analyser = analyser_for("en")
    words = analyser.words(text)
    terms = list(map(analyser.term, words))
    stems = [None if term in analyser.stop_words else term for term in terms]
    denied = (_first(stems[place + 1 : place + 4]) for place, word in enumerate(words) if _DENIAL.fullmatch(word))
    undone = (analyser.term(found[1]) for word in words if (found := _NEGATIVE_PREFIX.fullmatch(word)))
    sources, targets = _after(("from",), words, stems), _after(("to", "into"), words, stems)
    before_to = (stem for stem, following in zip(stems, words[1:], strict=False) if following in ("to", "into"))
    return Sense(
        _known(stems),
        words[0] if words and words[0] in _ASKING else "",
        _known(denied),
        _sides_taken(terms),
        _known(undone),
        sources or _known(before_to),
        targets,
        bool(sources),
    )


def as_worded_by(query: str, phrasing: str) -> str:
    """To a customer who states "my card is lost", the question "What if my card is lost?" is that statement."""
    situation = _SITUATION.fullmatch(phrasing.strip())
    return situation[1] if situation and "?" not in query and not sense_of(query).asks else phrasing


def _first(stems: Iterable[str | None]) -> str | None:
    return next(filter(None, stems), None)


def _known(stems: Iterable[str | None]) -> frozenset[str]:
    return frozenset(filter(None, stems))


def _after(markers: tuple[str, ...], words: list[str], stems: list[str | None]) -> frozenset[str]:
    """The stems of the noun phrase that follows each marker."""
    found, inside = [], False
    for word, stem in zip(words, stems, strict=True):
        if inside and stem:
            found.append(stem)
        else:
            inside = word in markers or (inside and word in _DETERMINERS)
    return _known(found)


def _sides_taken(terms: list[str]) -> frozenset[int]:
    is_about_you = _first(term for term in terms if term in ("i", "we", "you")) == "you"
    return frozenset(
        -side if is_about_you and term in _CONVERSES else side
        for term in [*terms, *_phrasal_verbs(terms)]
        for side in _sides().get(term, ())
    )


def _phrasal_verbs(terms: list[str]) -> list[str]:
    found = []
    for place, term in enumerate(terms):
        if verb := _PHRASAL_VERBS.get(term):
            reach = 5 if verb == "turn" else 2  # "turn my weekly alerts off", but not "check the date in the app"
            if particle := _first(word for word in terms[place + 1 : place + reach] if word in _PARTICLES[verb]):
                found.append(f"{verb}_{particle}")
    return found


@cache
def _sides() -> dict[str, list[int]]:
    """The sides of each term. A line of the file is two opposed groups of words."""
    sides: dict[str, list[int]] = {}
    for number, line in enumerate((files(__package__) / "opposites.txt").read_text("utf-8").splitlines(), 1):
        for side, group in zip((number, -number), line.split("|"), strict=True):
            for word in group.split():
                sides.setdefault(word if "_" in word else analyser_for("en").term(word), []).append(side)
    return sides
