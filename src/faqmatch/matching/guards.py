"""Near misses: an entry that is worded like the query and yet is about something else.

Each guard is narrow, as most differences between two wordings are harmless. An entry is held back only when every
one of its phrasings near the query contradicts it. A verifier does better than all of them but the one on codes, so
the others serve only where there is no verifier.
"""

import math
import re
from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np
from rapidfuzz.distance import OSA

from faqmatch.language.english import Sense, sense_of
from faqmatch.language.words import Analyser
from faqmatch.matching.query import Query
from faqmatch.matching.ranking import ScoredEntry, by_score
from faqmatch.snapshot.snapshot import Snapshot
from faqmatch_index.models import Vector

_NUMBER_WORDS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"]
_DIGITS_OF = {word: str(number) for number, word in enumerate(_NUMBER_WORDS, 1)}
_CODE = re.compile(r"(?<![^\W\d_])([^\W\d_]*)(\d+(?:[.,]\d+)*)")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}\b)")
_SWAPPED_WORDS = 2
_FOREIGN_SUBJECT = 0.3
# Scores are logits, so an entry that is this far behind has a twentieth of the leader's chance.
_OUT_OF_THE_RUNNING = 3.0
_TWIN = 1.5
_BEHIND_ITS_TWIN = 3.0

_Codes = frozenset[tuple[str, str]]
# The caches are separate, so that one-off queries do not evict phrasings.
_sense_of_query, _sense_of_phrasing = (lru_cache(size)(sense_of) for size in (16, 2_048))


def with_guards(snapshot: Snapshot, query: Query, entries: list[ScoredEntry]) -> list[ScoredEntry]:
    """Note the guards' objections to every entry that is in the running.

    Such an entry gives way to a twin that has none, as "turn on" does to "turn off", but not to a much worse entry.
    """
    if snapshot.models.verifier and not _codes(snapshot.analyser, query.text):
        return entries
    best, checked = -math.inf, []
    for entry in entries:
        if not entry.objection and entry.score > best - _OUT_OF_THE_RUNNING:
            features = entry.features
            phrasings = [snapshot.question(features.row(one)) for one in features.phrasings(entry.position)]
            entry = entry._replace(objection=objection(snapshot, query, phrasings, features.vector(entry.phrasing)))
            best = best if entry.objection else max(best, entry.score)
        checked.append(entry)

    def behind_its_twin(entry: ScoredEntry) -> ScoredEntry:
        has_twin = entry.objection not in (None, "counter_example", "other_subject") and entry.score < best + _TWIN
        return entry._replace(score=min(entry.score, best) - _BEHIND_ITS_TWIN) if has_twin else entry

    return by_score(map(behind_its_twin, checked))


def objection(snapshot: Snapshot, query: Query, phrasings: Sequence[str], nearest: Vector) -> str | None:
    """The reason not to give this entry's answer, if there is one. `nearest` is the first phrasing's vector."""
    analyser = snapshot.analyser
    if _other_number(analyser, query, phrasings, codes_only=snapshot.models.verifier is not None):
        return "other_number"
    if snapshot.models.verifier:
        return None
    if analyser.language == "en":
        asked = _sense_of_query(query.text)
        for reason, contradicts in _ENGLISH_GUARDS.items():
            if all(contradicts(asked, _sense_of_phrasing(phrasing)) for phrasing in phrasings):
                return reason
    return "other_subject" if _other_subject(snapshot, query, phrasings, nearest) else None


@lru_cache(maxsize=1_024)
def _codes(analyser: Analyser, text: str) -> _Codes:
    """Each number with the letters before it: ("e", "104") for E104, and ("", "3.0") for 3.0."""
    words = analyser.words(_THOUSANDS.sub("", text))
    if analyser.language == "en":
        words = [_DIGITS_OF.get(word, word) for word in words]
    return frozenset(_CODE.findall(" ".join(words)))


def _other_number(analyser: Analyser, query: Query, phrasings: Sequence[str], *, codes_only: bool) -> bool:
    """The entry is about one code, and the query about another. Where its phrasings vary, a number is a detail."""
    asked = _codes(analyser, query.text)
    if not asked:
        return False
    stored = [_codes(analyser, phrasing) for phrasing in phrasings]
    missed = _lacked(frozenset.intersection(*stored), asked)
    if not missed or not _lacked(asked, frozenset.union(*stored)):
        return False
    is_code = any(letters for letters, _ in missed)
    subject = {stem for stem in analyser.stems(phrasings[0]) if stem.isalpha()}
    return is_code or (not codes_only and 2 * len(subject.intersection(query.words.terms)) >= len(subject))


def _lacked(codes: _Codes, by: _Codes) -> _Codes:
    """A bare 104 may be E104, but A104 is not."""
    return frozenset(
        (letters, number)
        for letters, number in codes
        if not any(number == other and (letters == own or not letters or not own) for own, other in by)
    )


def _negated(one: Sense, other: Sense) -> bool:
    """One denies what the other says. "Why has it not come?" is still a way of asking "When will it come?"."""
    if bool(one.denied) == bool(other.denied) or one.asks != other.asks:
        return False
    shared = one.stems & other.stems
    return bool(shared & (one.denied | other.denied)) and len(one.stems ^ other.stems) <= max(len(shared) - 1, 1)


def _opposite(one: Sense, other: Sense) -> bool:
    """Each takes its own side only, of the same thing. A denial turns a side round, so it settles nothing."""
    if bool(one.denied) != bool(other.denied):
        return False
    only_one, only_other = one.stems - other.stems, other.stems - one.stems
    opposed = any(-side in other.sides - one.sides for side in one.sides - other.sides)
    undone = (one.undone - other.undone) & only_other or (other.undone - one.undone) & only_one
    return bool(opposed or undone) and max(len(only_one), len(only_other)) <= len(one.stems & other.stems) + 1


def _reversed(one: Sense, other: Sense) -> bool:
    """What is the source in one is the target in the other. With no "from" to go by, both ends must swap."""
    forth = (one.sources - one.targets) & (other.targets - other.sources)
    back = (other.sources - other.targets) & (one.targets - one.sources)
    return bool((forth and (back or one.says_from)) or (back and other.says_from))


_ENGLISH_GUARDS: dict[str, Callable[[Sense, Sense], bool]] = {
    "negation": _negated,
    "opposite_word": _opposite,
    "reversed_direction": _reversed,
}


def _other_subject(snapshot: Snapshot, query: Query, phrasings: Sequence[str], nearest: Vector) -> bool:
    """The query is a phrasing with its key word swapped for one that the knowledge base lacks.

    A synonym would be about as close to the phrasing as to the query. Another subject is close to the query alone.
    """
    analyser = snapshot.analyser
    stems = [term for term in query.words.terms if term not in analyser.stop_words]
    unknown = [stem for stem in stems if not snapshot.has_term(stem)]
    if not 0 < len(unknown) <= _SWAPPED_WORDS or len(unknown) == len(stems):
        return False
    if analyser.stop_words and len(stems) == len(query.words.terms):
        return False  # Bare key words are the customer's own wording, and not a phrasing with one word swapped.
    stored = set(analyser.stems(phrasings[0]))
    dropped = stored.difference(stems)
    if not 0 < len(dropped) <= _SWAPPED_WORDS or len(stems) - len(unknown) != len(stored) - len(dropped):
        return False
    if any(dropped.isdisjoint(analyser.stems(phrasing)) for phrasing in phrasings):
        return False
    if all(any(len(stem) > 3 and OSA.distance(stem, other) == 1 for other in dropped) for stem in unknown):
        return False  # It is a typo that happens to be a word.
    words = " ".join(word for word in analyser.words(query.text) if analyser.term(word) in unknown)
    to_query, to_phrasing = snapshot.weights.rescaled(
        np.array([query.vector, nearest]) @ snapshot.models.encoder.encode(words)
    )
    return bool(to_query - to_phrasing > _FOREIGN_SUBJECT)
