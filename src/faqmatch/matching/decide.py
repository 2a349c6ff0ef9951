"""The decision: whether to answer, to suggest or to say nothing, and why."""

from collections.abc import Sequence

import numpy as np

from faqmatch.language.message import is_part_of_subject
from faqmatch.matching.query import Query
from faqmatch.matching.rank import ranker_of
from faqmatch.matching.ranking import Ranking, ScoredEntry, distinct_answers
from faqmatch.results import Outcome
from faqmatch.snapshot.snapshot import Snapshot
from faqmatch.text import question_key

_SUGGESTED = 3
_WORTH_SUGGESTING = 0.4
_LEAST_SUGGESTED = 0.05
_CLOSE_COSINE = 0.65
_TIE = 1e-5
_EQUAL = 0.25


def with_exact_matches(snapshot: Snapshot, entries: list[ScoredEntry], rows: Sequence[int]) -> Ranking:
    """The entries that store the question in `rows` share all the confidence, and no objection applies to them."""
    is_shared = ranker_of(snapshot.settings).gives_probabilities
    slots = snapshot.owners(np.array(rows))
    answers = len(set(snapshot.answer_hashes(slots).tolist()))
    row_of = dict(zip(slots.tolist(), rows, strict=True))
    exact, others = [], []
    for entry in entries:
        features = entry.features
        if own := [one for one in features.phrasings(entry.position) if features.row(one) == row_of.get(entry.slot)]:
            exact.append(entry._replace(phrasing=own[0], objection=None, confidence=1 / answers if is_shared else 1.0))
        else:
            others.append(entry._replace(confidence=0.0) if is_shared else entry)
    exact.sort(key=lambda entry: snapshot.entry_id(entry.slot))
    return Ranking(exact + others, "tie" if answers > 1 else None, is_exact=True)


def with_doubt(snapshot: Snapshot, query: Query, entries: list[ScoredEntry]) -> Ranking:
    best, *rivals = distinct_answers(entries, 2)
    if ranker_of(snapshot.settings).gives_probabilities and _is_vague(snapshot, query, best):
        return Ranking([entry._replace(confidence=entry.confidence / 2) for entry in entries], "too_vague")
    is_tied = any(_are_tied(snapshot, best, rival) for rival in rivals)
    return Ranking(entries, best.objection or ("tie" if is_tied else None))


def decide(snapshot: Snapshot, ranking: Ranking, threshold: float) -> tuple[Outcome, str]:
    if not ranking.entries:
        return "none", "no_entries"
    best = ranking.entries[0]
    if not ranking.doubt and best.confidence >= threshold:
        return "answer", "exact_match" if ranking.is_exact else "above_threshold"
    if ranking.is_exact or _several_fit(snapshot, ranking.entries):
        return "suggest", ranking.doubt or "several_fit"
    if ranking.doubt == "too_vague" and _holds_key_words(best):
        return "suggest", ranking.doubt
    by_answer = {entry.answer: entry.confidence for entry in ranking.entries[_SUGGESTED - 1 :: -1]}
    likely = sum(by_answer.values()) if ranker_of(snapshot.settings).gives_probabilities else best.confidence
    is_worth_suggesting = likely >= _WORTH_SUGGESTING or ranking.doubt == "several_questions"
    return "suggest" if is_worth_suggesting else "none", ranking.doubt or "below_threshold"


def fits_as_a_whole(snapshot: Snapshot, whole: Ranking, parts: Sequence[Ranking]) -> bool:
    """Whether a message is close to an entry, and closer than any of its parts is. It then asks that one thing."""
    cosine, *of_parts = (ranking.entries[0].cosine if ranking.entries else 0 for ranking in (whole, *parts))
    return snapshot.weights.rescaled(cosine) >= _CLOSE_COSINE and cosine > max(of_parts)


def suggestions(entries: Sequence[ScoredEntry]) -> list[ScoredEntry]:
    """One entry for each answer, without the very unlikely ones. Many equals that share the confidence stay."""
    least = min(_LEAST_SUGGESTED, entries[0].confidence * (1 - _EQUAL))
    return distinct_answers((entry for entry in entries if entry.confidence >= least), len(entries))


def _are_tied(snapshot: Snapshot, best: ScoredEntry, rival: ScoredEntry) -> bool:
    """Of two entries with the same question, one wins only if its answer has more of the query's words."""
    if best.confidence <= 0 or rival.objection:
        return False
    if best.confidence - rival.confidence < _TIE * best.confidence:
        return True
    is_same_question = question_key(snapshot.question(best.row)) == question_key(snapshot.question(rival.row))
    is_all_they_ask = snapshot.phrasing_count(best.slot) == snapshot.phrasing_count(rival.slot) == 1
    return is_same_question and is_all_they_ask and best.signal("passage_coverage") <= rival.signal("passage_coverage")


def _is_vague(snapshot: Snapshot, query: Query, best: ScoredEntry) -> bool:
    """At most one word has any content, and it fits several answers or names only a part of the entry's subject."""
    if len(query.words.grams) > 1:
        return False
    if not query.words.terms:
        return True
    features = best.features
    holds_all = np.maximum.reduceat(features.words.present.min(axis=1), features.shortlist.starts) > 0
    if len(set(features.answers[holds_all].tolist())) > 1:
        return True
    if len(query.words.terms) > 1:
        return False
    phrasings = (snapshot.question(features.row(one)) for one in features.phrasings(best.position))
    return all(is_part_of_subject(query.words.terms[0], phrasing, snapshot.analyser) for phrasing in phrasings)


def _holds_key_words(entry: ScoredEntry) -> bool:
    key_words = entry.features.words.present[entry.phrasing][entry.features.query.words.is_stem]
    return bool(len(key_words) and key_words.all())


def _several_fit(snapshot: Snapshot, entries: Sequence[ScoredEntry]) -> bool:
    """Two answers or more are close to the query, or hold all its key words. Each may still have little confidence."""
    fitting = set()
    for entry in entries:
        is_close = snapshot.weights.rescaled(entry.cosine) >= _CLOSE_COSINE
        if entry.objection != "counter_example" and (is_close or _holds_key_words(entry)):
            fitting.add(entry.answer)
            if len(fitting) > 1:
                return True
    return False
