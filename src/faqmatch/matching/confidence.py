"""Confidence: the chance that the leader fits at all, times each answer's share of a softmax over the scores.

An entry can fit in two ways: the query asks its question, or asks for a detail of its answer. A logistic model gives
the odds of each, and the odds add up.
"""

import math

import numpy as np

from faqmatch.matching.ranking import ScoredEntry, by_confidence
from faqmatch.snapshot.snapshot import Snapshot
from faqmatch.weights import SIGNALS, Named, weighted_sum

# An objection is sometimes wrong, so the entry can still be suggested.
_CHANCE_DESPITE_OBJECTION = 0.5
# Near misses are worded like the entry. These are the cosines at which `likeness` is 0 and 1.
_UNLIKE, _ALIKE = 0.4, 0.9
_LOG_ODDS_SCALE = 5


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
    features = scope_features(snapshot, leader)
    logit = weighted_sum(weights.question, features)
    if leader.inference:
        logit += weighted_sum(weights.verifier, verifier_features(snapshot, leader))
    if leader.passage >= 0:
        logit = float(np.logaddexp(logit, weighted_sum(weights.detail, features)))
    return logistic(logit) * (_CHANCE_DESPITE_OBJECTION if leader.objection else 1) / sum(odds.values()), odds


def scope_features(snapshot: Snapshot, entry: ScoredEntry) -> Named:
    """An entry with few or loose phrasings is further from its own queries, and a small KB has fewer answers to give."""
    return {
        "constant": 1.0,
        "tightness": snapshot.weights.rescaled(snapshot.tightness(entry.slot)),
        "few_phrasings": 1 / snapshot.phrasing_count(entry.slot),
        "few_entries": snapshot.entry_count**-0.5,
        "unknown_words": entry.features.unknown_words,
        **dict(zip(SIGNALS, entry.features.signals[:, entry.position].tolist(), strict=True)),
    }


def verifier_features(snapshot: Snapshot, entry: ScoredEntry) -> Named:
    """How much the verifier's verdict counts depends on the entry.

    It counts most where the query is worded like an entry's only phrasing. An entry with an answer in words often
    covers more than its question asks.
    """
    assert entry.inference
    entailment, contradiction = (sum(both) / _LOG_ODDS_SCALE for both in entry.inference)
    likeness = max(snapshot.weights.rescaled(entry.cosine) - _UNLIKE, 0) / (_ALIKE - _UNLIKE)
    few_phrasings, has_passages = 1 / snapshot.phrasing_count(entry.slot), float(entry.passage >= 0)
    return {
        "has_passages": has_passages,
        "has_passages * entailment": has_passages * entailment,
        "likeness": likeness,
        "likeness * entailment": likeness * entailment,
        "likeness * contradiction": likeness * contradiction,
        "likeness * few_phrasings": likeness * few_phrasings,
        "likeness * few_phrasings * entailment": likeness * few_phrasings * entailment,
    }


def logistic(logit: float) -> float:
    return (1 + math.tanh(logit / 2)) / 2
