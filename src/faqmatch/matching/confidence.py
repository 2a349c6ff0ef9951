"""Confidence: the chance that the leader fits at all, times each answer's share of a softmax over the scores.

An entry can fit in two ways: the query asks its question, or asks for a detail of its answer. A logistic model gives
the odds of each, and the odds add up.
"""

import math
from collections.abc import Sequence

import numpy as np

from faqmatch.matching.ranking import ScoredEntry, by_confidence, distinct_answers
from faqmatch.snapshot.snapshot import Snapshot
from faqmatch.weights import SIGNALS, Named, weighted_sum

# An objection is sometimes wrong, so the entry can still be suggested.
_CHANCE_DESPITE_OBJECTION = 0.5
# Near misses are worded like the entry. These are the cosines at which `likeness` is 0 and 1.
_UNLIKE, _ALIKE = 0.52, 0.9
_RIVALS = 5
_USUAL_RIVAL = 0.2  # It stands in for the rivals that a small knowledge base lacks.


def with_confidence(snapshot: Snapshot, entries: list[ScoredEntry]) -> list[ScoredEntry]:
    scale, odds = _confidence_and_odds(snapshot, entries)
    return by_confidence(
        entry._replace(confidence=0 if entry.objection == "counter_example" else scale * odds[entry.answer])
        for entry in entries
    )


def leader_confidence(snapshot: Snapshot, entries: list[ScoredEntry]) -> float:
    return _confidence_and_odds(snapshot, entries)[0]


def _confidence_and_odds(snapshot: Snapshot, entries: list[ScoredEntry]) -> tuple[float, dict[int, float]]:
    """The leader's confidence, and each answer's odds against the leader."""
    leader, weights, odds = entries[0], snapshot.weights, dict[int, float]()
    for entry in entries:
        odds.setdefault(entry.answer, math.exp(entry.score - leader.score))
    features = scope_features(snapshot, entries)
    logit = weighted_sum(weights.question, features)
    if leader.duplicate is not None:
        logit += weighted_sum(weights.verifier, verifier_features(snapshot, leader))
    if leader.passage >= 0 and weights.detail:
        logit = float(np.logaddexp(logit, weighted_sum(weights.detail, features)))
    return logistic(logit) * (_CHANCE_DESPITE_OBJECTION if leader.objection else 1) / sum(odds.values()), odds


def scope_features(snapshot: Snapshot, entries: Sequence[ScoredEntry]) -> Named:
    """What shows whether the first of the entries fits at all.

    An entry with few or loose phrasings is further from its own queries, and a small KB has fewer answers to give.
    Where the rivals are close too, closeness shows only that the query is on the KB's topic.
    """
    leader, *rivals = distinct_answers(entries, 1 + _RIVALS)
    summaries = leader.features.signal("summary").tolist()
    return {
        "constant": 1.0,
        "tightness": snapshot.weights.rescaled(snapshot.tightness(leader.slot)),
        "few_phrasings": 1 / snapshot.phrasing_count(leader.slot),
        "few_entries": snapshot.entry_count**-0.5,
        "unknown_words": leader.features.unknown_words,
        "rivals": _USUAL_RIVAL + sum(summaries[rival.position] - _USUAL_RIVAL for rival in rivals) / _RIVALS,
        **dict(zip(SIGNALS, leader.features.signals[:, leader.position].tolist(), strict=True)),
    }


def verifier_features(snapshot: Snapshot, entry: ScoredEntry) -> Named:
    """How much the verifier's verdict counts depends on the entry.

    It counts most where the query is worded like an entry's only phrasing. An entry with an answer in words often
    covers more than its question asks.
    """
    assert entry.duplicate is not None
    cosine, has_passages = snapshot.weights.rescaled(entry.cosine), float(entry.passage >= 0)
    likeness = max(cosine - _UNLIKE, 0) / (_ALIKE - _UNLIKE) / snapshot.phrasing_count(entry.slot)
    return {
        "has_passages": has_passages,
        "has_passages * duplicate": has_passages * entry.duplicate,
        "likeness": likeness,
        "likeness * duplicate": likeness * entry.duplicate,
    }


def logistic(logit: float) -> float:
    return (1 + math.tanh(logit / 2)) / 2
