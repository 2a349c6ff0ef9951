"""Whether to answer, to suggest or to say nothing, and why."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from faqmatch.matching.query import Query
from faqmatch.matching.ranking import Contender
from faqmatch.matching.snapshot import Snapshot
from faqmatch.results import Outcome

_SUGGESTED = 3
_WORTH_SUGGESTING = 0.4
_FITS_WELL = 0.65  # a cosine
_TIE = 1e-5
_ANSWERS_ITS_PART = 0.6


class Ranking(NamedTuple):
    """The contenders, best first. A `doubt` is a reason to give no answer, whatever the threshold."""

    contenders: list[Contender]
    doubt: str | None = None
    is_stored: bool = False


def of_stored_question(snapshot: Snapshot, contenders: list[Contender], rows: Sequence[int]) -> Ranking:
    """The entries that store the question share all the confidence, and no guard applies to them."""
    roster = snapshot.roster
    row_of = dict(zip(roster.owners[rows].tolist(), rows, strict=True))
    answers = len(set(roster.answer_hashes[list(row_of)].tolist()))
    storing, others = [], []
    for contender in contenders:
        evidence = contender.evidence
        own = [
            place for place in evidence.phrasings(contender.place) if evidence.row(place) == row_of.get(contender.slot)
        ]
        if own:
            contender.phrasing, contender.objection = own[0], None
            contender.confidence = 1 / answers if snapshot.settings.ranker == "blend" else 1.0
            storing.append(contender)
        else:
            contender.confidence *= snapshot.settings.ranker != "blend"
            others.append(contender)
    storing.sort(key=lambda contender: roster.entries[contender.slot].id)
    return Ranking(storing + others, "tie" if answers > 1 else None, is_stored=True)


def of_one_question(snapshot: Snapshot, query: Query, contenders: list[Contender]) -> Ranking:
    best = contenders[0]
    rival = next((contender for contender in contenders if contender.answer != best.answer), None)
    if snapshot.settings.ranker == "blend" and _is_vague(snapshot, query, best):
        for contender in contenders:
            contender.confidence /= 2
        return Ranking(contenders, "too_vague")
    is_tied = rival is not None and best.confidence > 0 and best.confidence - rival.confidence < _TIE * best.confidence
    return Ranking(contenders, best.objection or ("tie" if is_tied else None))


def of_several_questions(whole: Ranking, parts: Sequence[Ranking]) -> Ranking:
    """Where the parts of a message have clear and different answers, those lead, and share the confidence."""
    clear = [part.contenders[0] for part in parts if not part.doubt]
    winners = {one.answer: one for one in clear if one.confidence >= _ANSWERS_ITS_PART}
    if len(winners) < 2:
        return whole
    for winner in winners.values():
        winner.confidence /= len(winners)
    others = [contender for contender in whole.contenders if contender.answer not in winners]
    left = min(1 - sum(one.confidence for one in winners.values()), *(one.confidence for one in winners.values()))
    for contender in others:
        contender.confidence *= left
    return Ranking(sorted(winners.values(), key=lambda one: -one.confidence) + others, "several_questions")


def verdict(snapshot: Snapshot, ranking: Ranking, threshold: float) -> tuple[Outcome, str]:
    if not ranking.contenders:
        return "none", "no_entries"
    best = ranking.contenders[0]
    if not ranking.doubt and best.confidence >= threshold:
        return "answer", "exact_match" if ranking.is_stored else "above_threshold"
    first = {contender.answer: contender.confidence for contender in ranking.contenders[_SUGGESTED - 1 :: -1]}
    likely = sum(first.values()) if snapshot.settings.ranker == "blend" else best.confidence
    if ranking.is_stored or _several_fit(snapshot, ranking.contenders):
        return "suggest", ranking.doubt or "several_fit"
    if likely >= _WORTH_SUGGESTING or ranking.doubt == "several_questions":
        return "suggest", ranking.doubt or "below_threshold"
    return "none", ranking.doubt or "below_threshold"


def _is_vague(snapshot: Snapshot, query: Query, best: Contender) -> bool:
    """At most one word has any content, and entries with different answers each hold all the words."""
    stop_words = snapshot.lexicon.analyser.stop_words
    if sum(term not in stop_words for term in query.terms) > 1:
        return False
    if not query.terms:
        return True
    evidence = best.evidence
    holds_all = np.maximum.reduceat(evidence.words.present.min(axis=1), evidence.near.starts) > 0
    return len(set(evidence.answers[holds_all].tolist())) > 1


def _several_fit(snapshot: Snapshot, contenders: Sequence[Contender]) -> bool:
    """Two answers or more are close to the query, or hold all its key words. Many of them would each get little."""
    fitting = set()
    for contender in contenders:
        words = contender.evidence.words
        key_words = words.present[contender.phrasing][words.is_stem]
        is_close = snapshot.weights.rescaled(np.array(contender.cosine)) >= _FITS_WELL
        if contender.objection != "counter_example" and (is_close or (len(key_words) and key_words.all())):
            fitting.add(contender.answer)
            if len(fitting) > 1:
                return True
    return False
