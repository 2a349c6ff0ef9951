"""Ranking: from features to an order of entries, each with its confidence. A KB's settings name one of two rankers."""

from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Protocol

from faqmatch.arrays import Floats
from faqmatch.kb_settings import MULTILINGUAL_ENCODER, KbSettings
from faqmatch.matching.confidence import logistic, with_confidence
from faqmatch.matching.features import Features
from faqmatch.matching.guards import with_guards
from faqmatch.matching.query import Query
from faqmatch.matching.ranking import ScoredEntry, by_score
from faqmatch.matching.verify import with_verifier
from faqmatch.snapshot.snapshot import Snapshot
from faqmatch_index.models import CrossEncoder

_RESCORED = 3
_CLEAR_LEAD = 2.0


class Ranker(Protocol):
    """Each method returns the entries best first."""

    gives_probabilities: bool  # The confidences of different answers then add up to at most 1.

    def default_threshold(self, settings: KbSettings) -> float: ...

    def rank(self, snapshot: Snapshot, features: Features) -> list[ScoredEntry]: ...

    def rescore(self, snapshot: Snapshot, query: Query, entries: list[ScoredEntry]) -> list[ScoredEntry]:
        """Let the KB's cross-encoder, if it has one, reorder the first few."""

    def verify(self, snapshot: Snapshot, query: Query, entries: list[ScoredEntry]) -> list[ScoredEntry]:
        """Find the entries that are worded like the query and yet ask something else."""

    def with_confidence(self, snapshot: Snapshot, entries: list[ScoredEntry]) -> list[ScoredEntry]: ...


class BlendRanker:
    """A fitted sum of all the signals. Its scores are logits."""

    gives_probabilities = True

    def default_threshold(self, settings: KbSettings) -> float:
        """No verifier confirms a rewording in other languages, so there 0.7 would hold back many right answers."""
        return 0.55 if settings.encoder_name == MULTILINGUAL_ENCODER else 0.7

    def rank(self, snapshot: Snapshot, features: Features) -> list[ScoredEntry]:
        return _scored(features, features.shortlist.starts.tolist(), snapshot.weights.of_signals @ features.signals)

    def verify(self, snapshot: Snapshot, query: Query, entries: list[ScoredEntry]) -> list[ScoredEntry]:
        return with_verifier(snapshot, query, with_guards(snapshot, query, entries))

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
        return with_confidence(snapshot, entries)


class SoftCardinalityRanker:
    """The average of Jimenez et al. (2013) alone. Its score is its confidence."""

    gives_probabilities = False

    def default_threshold(self, settings: KbSettings) -> float:
        return 0.65

    def rank(self, snapshot: Snapshot, features: Features) -> list[ScoredEntry]:
        scores = features.signal("soft_cardinality")
        phrasings = (max(features.phrasings(one), key=features.soft_cardinality.item) for one in range(len(scores)))
        return _scored(features, phrasings, scores)

    def verify(self, snapshot: Snapshot, query: Query, entries: list[ScoredEntry]) -> list[ScoredEntry]:
        return entries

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
    return ranker_of(settings).default_threshold(settings) if settings.threshold is None else settings.threshold


def is_calibrated(snapshot: Snapshot) -> bool:
    return ranker_of(snapshot.settings).gives_probabilities and snapshot.weights.fitted and not snapshot.models.judge


def _scored(features: Features, phrasings: Iterable[int], scores: Floats) -> list[ScoredEntry]:
    columns = zip(phrasings, features.answers.tolist(), scores.round(6).tolist(), strict=True)
    return by_score(ScoredEntry(features, position, *column) for position, column in enumerate(columns))


def _logits(model: CrossEncoder, snapshot: Snapshot, query: Query, entries: Sequence[ScoredEntry]) -> list[float]:
    return [model.logit(query.text, snapshot.question(entry.row)) for entry in entries]
