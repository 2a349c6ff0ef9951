"""Ranking: from features to an order of entries, each with its confidence. A KB's settings name one of two rankers."""

import math
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Protocol

import numpy as np

from faqmatch.arrays import Floats
from faqmatch.kb_settings import KbSettings
from faqmatch.matching.features import Features
from faqmatch.matching.query import Query
from faqmatch.matching.ranking import ScoredEntry, by_confidence, by_score
from faqmatch.matching.verify import with_counter_examples, with_guards
from faqmatch.snapshot.snapshot import Snapshot
from faqmatch.weights import SCOPE_FEATURES
from faqmatch_index.models import CrossEncoder

_RESCORED = 3
_CLEAR_LEAD = 2.0
# A guard is sometimes wrong, so the entry that it objects to can still be suggested.
_CHANCE_DESPITE_OBJECTION = 0.5


class Ranker(Protocol):
    """Each method returns the entries best first."""

    default_threshold: float
    gives_probabilities: bool  # The confidences of different answers then add up to at most 1.

    def rank(self, snapshot: Snapshot, features: Features) -> list[ScoredEntry]: ...

    def verify(self, snapshot: Snapshot, query: Query, entries: list[ScoredEntry]) -> list[ScoredEntry]: ...

    def rescore(self, snapshot: Snapshot, query: Query, entries: list[ScoredEntry]) -> list[ScoredEntry]:
        """Let the KB's cross-encoder, if it has one, reorder the first few."""

    def with_confidence(self, snapshot: Snapshot, entries: list[ScoredEntry]) -> list[ScoredEntry]: ...


class BlendRanker:
    """A fitted sum of all the signals. Its scores are logits."""

    default_threshold = 0.7
    gives_probabilities = True

    def rank(self, snapshot: Snapshot, features: Features) -> list[ScoredEntry]:
        return _scored(features, features.shortlist.starts.tolist(), snapshot.weights.rank @ features.signals)

    def verify(self, snapshot: Snapshot, query: Query, entries: list[ScoredEntry]) -> list[ScoredEntry]:
        return with_guards(snapshot, query, with_counter_examples(snapshot, query, entries))

    def rescore(self, snapshot: Snapshot, query: Query, entries: list[ScoredEntry]) -> list[ScoredEntry]:
        """It runs only when the winner is not clear, and it leaves the mean score of the rescored entries as it is."""
        model = snapshot.models.cross_encoder
        close = [entry for entry in entries[:_RESCORED] if entry.score > entries[0].score - _CLEAR_LEAD]
        if model is None or len({entry.answer for entry in close}) == 1:
            return entries
        logits = _logits(model, snapshot, query, close)
        mean = sum(logits) / len(logits)
        rescored = (
            entry._replace(score=entry.score + model.spec.weight * (logit - mean), cross_encoder=logistic(logit))
            for entry, logit in zip(close, logits, strict=True)
        )
        return by_score(rescored) + entries[len(close) :]

    def with_confidence(self, snapshot: Snapshot, entries: list[ScoredEntry]) -> list[ScoredEntry]:
        """The chance that any entry fits, times each answer's share of a softmax over the scores."""
        leader, odds = entries[0], dict[int, float]()
        for entry in entries:
            odds.setdefault(entry.answer, math.exp(entry.score - leader.score))
        in_scope = logistic(float(snapshot.weights.scope @ np.array(scope_features(snapshot, leader))))
        scale = in_scope * (_CHANCE_DESPITE_OBJECTION if leader.objection else 1) / sum(odds.values())
        return by_confidence(
            entry._replace(confidence=0 if entry.objection == "counter_example" else scale * odds[entry.answer])
            for entry in entries
        )


class SoftCardinalityRanker:
    """The average of Jimenez et al. (2013) alone. Its score is its confidence."""

    default_threshold = 0.65
    gives_probabilities = False

    def rank(self, snapshot: Snapshot, features: Features) -> list[ScoredEntry]:
        scores = features.signal("soft_cardinality")
        phrasings = (max(features.phrasings(one), key=features.soft_cardinality.item) for one in range(len(scores)))
        return _scored(features, phrasings, scores)

    def verify(self, snapshot: Snapshot, query: Query, entries: list[ScoredEntry]) -> list[ScoredEntry]:
        return with_counter_examples(snapshot, query, entries)

    def rescore(self, snapshot: Snapshot, query: Query, entries: list[ScoredEntry]) -> list[ScoredEntry]:
        if (model := snapshot.models.cross_encoder) is None:
            return entries
        first = [entry for entry in entries[:_RESCORED] if not entry.objection]
        rescored = (
            entry._replace(score=(entry.score + chance) / 2, cross_encoder=chance)
            for entry, chance in zip(first, map(logistic, _logits(model, snapshot, query, first)), strict=True)
        )
        return by_score(rescored) + entries[len(first) :]

    def with_confidence(self, snapshot: Snapshot, entries: list[ScoredEntry]) -> list[ScoredEntry]:
        # The cross-encoder may have lowered the first few, and the rest must stay behind them.
        scores = accumulate((entry.score for entry in entries), min)
        return [entry._replace(confidence=max(score, 0)) for entry, score in zip(entries, scores, strict=True)]


_RANKERS: dict[str, Ranker] = {"blend": BlendRanker(), "soft_cardinality": SoftCardinalityRanker()}


def ranker_of(settings: KbSettings) -> Ranker:
    return _RANKERS[settings.ranker]


def threshold_of(settings: KbSettings) -> float:
    return ranker_of(settings).default_threshold if settings.threshold is None else settings.threshold


def is_calibrated(snapshot: Snapshot) -> bool:
    return ranker_of(snapshot.settings).gives_probabilities and snapshot.weights.fitted


def scope_features(snapshot: Snapshot, leader: ScoredEntry) -> list[float]:
    """What tells whether any entry fits, in the order of SCOPE_FEATURES.

    An entry with few or loose phrasings is further from its own queries, and a small KB has fewer answers to give.
    """
    named = {
        "constant": 1.0,
        "centroid": leader.signal("centroid"),
        "vote": leader.signal("vote"),
        "coverage": leader.signal("coverage"),
        "tightness": snapshot.tightness(leader.slot),
        "few_phrasings": 1 / snapshot.phrasing_count(leader.slot),
        "few_entries": snapshot.entry_count**-0.5,
    }
    return [named[name] for name in SCOPE_FEATURES]


def logistic(logit: float) -> float:
    return (1 + math.tanh(logit / 2)) / 2


def _scored(features: Features, phrasings: Iterable[int], scores: Floats) -> list[ScoredEntry]:
    columns = zip(phrasings, features.answers.tolist(), scores.round(6).tolist(), strict=True)
    return by_score(ScoredEntry(features, position, *column) for position, column in enumerate(columns))


def _logits(model: CrossEncoder, snapshot: Snapshot, query: Query, entries: Sequence[ScoredEntry]) -> list[float]:
    return [model.logit(query.text, snapshot.thesaurus.rewrite(snapshot.question(entry.row))) for entry in entries]
