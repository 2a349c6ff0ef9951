"""Confidence: the chance that any entry fits, times each answer's share of a softmax over the scores."""

import math

import numpy as np

from faqmatch.matching.ranking import ScoredEntry, by_confidence
from faqmatch.snapshot.snapshot import Snapshot
from faqmatch.weights import SCOPE_FEATURES, SIGNALS, VERIFIER_FEATURES

# An objection is sometimes wrong, so the entry can still be suggested.
_CHANCE_DESPITE_OBJECTION = 0.5


def with_confidence(snapshot: Snapshot, entries: list[ScoredEntry]) -> list[ScoredEntry]:
    leader, odds = entries[0], dict[int, float]()
    for entry in entries:
        odds.setdefault(entry.answer, math.exp(entry.score - leader.score))
    scope = float(snapshot.weights.scope @ np.array(scope_features(snapshot, leader)))
    if leader.inference:
        scope = float(snapshot.weights.verifier @ np.array(verifier_features(snapshot, leader, scope)))
    scale = logistic(scope) * (_CHANCE_DESPITE_OBJECTION if leader.objection else 1) / sum(odds.values())
    return by_confidence(
        entry._replace(confidence=0 if entry.objection == "counter_example" else scale * odds[entry.answer])
        for entry in entries
    )


def scope_features(snapshot: Snapshot, leader: ScoredEntry) -> list[float]:
    """What tells whether any entry fits, in the order of SCOPE_FEATURES.

    An entry with few or loose phrasings is further from its own queries, and a small KB has fewer answers to give.
    """
    named = {
        "constant": 1.0,
        "tightness": float(snapshot.weights.rescaled(np.array(snapshot.tightness(leader.slot)))),
        "few_phrasings": 1 / snapshot.phrasing_count(leader.slot),
        "few_entries": snapshot.entry_count**-0.5,
        **dict(zip(SIGNALS, leader.features.signals[:, leader.position].tolist(), strict=True)),
    }
    return [named[name] for name in SCOPE_FEATURES]


def verifier_features(snapshot: Snapshot, leader: ScoredEntry, scope: float) -> list[float]:
    assert leader.inference
    named = {
        "constant": 1.0,
        "scope": scope,
        "entailment": sum(leader.inference.entailment) / 5,
        "contradiction": sum(leader.inference.contradiction) / 5,
    }
    return [named[name] for name in VERIFIER_FEATURES]


def logistic(logit: float) -> float:
    return (1 + math.tanh(logit / 2)) / 2
