"""How well a knowledge base answers labelled queries."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel, Field

from faqmatch.entries import Entry, LabelledQuery
from faqmatch.kb.state import KbState
from faqmatch.kb_settings import KbSettings
from faqmatch.matching.pipeline import match
from faqmatch.progress import Progress, no_progress
from faqmatch.results import BELOW_THRESHOLD_REASONS, MatchOptions, MatchResult
from faqmatch.service.matcher import snapshot_of
from faqmatch.snapshot.snapshot import Snapshot

_BINS = 10
_OPTIONS = MatchOptions()


class Trial(NamedTuple):
    query: LabelledQuery
    result: MatchResult

    @property
    def confidence(self) -> float:
        return self.result.candidates[0].confidence if self.result.candidates else 0.0

    @property
    def is_right(self) -> bool:
        """Whether the best candidate is, with no threshold."""
        return bool(self.result.candidates) and self.result.candidates[0].id in self.query.ids

    @property
    def can_answer(self) -> bool:
        """Whether some threshold gives an answer. None does after a tie or a counter-example."""
        return self.result.outcome == "answer" or self.result.reason in BELOW_THRESHOLD_REASONS


class Point(BaseModel):
    """What one threshold gives."""

    threshold: float
    answered: int
    right: int
    precision: float = Field(description="Right answers, of those given.")
    coverage: float = Field(description="Right answers, of the queries that have a right entry.")


class Bin(NamedTuple):
    confidence: float
    accuracy: float
    queries: int


class Figures(BaseModel):
    """Shares run from 0 to 1. Those with nothing to divide by are null."""

    queries: int
    answerable: int
    top_1: float | None
    coverage_at_90_precision: float | None
    calibration_error: float
    threshold: float
    precision: float | None
    coverage: float | None
    no_entry_answered: float | None


@dataclass(frozen=True)
class Evaluation:
    trials: list[Trial]
    threshold: float

    @cached_property
    def answerable(self) -> int:
        return sum(bool(trial.query.ids) for trial in self.trials)

    def curve(self) -> list[Point]:
        """A point for each threshold that makes a difference, the highest first."""
        trials = sorted((trial for trial in self.trials if trial.can_answer), key=lambda trial: -trial.confidence)
        right = np.cumsum([trial.is_right for trial in trials]).tolist()
        last_at = {trial.confidence: place for place, trial in enumerate(trials)}
        return [
            Point(
                threshold=threshold,
                answered=place + 1,
                right=right[place],
                precision=right[place] / (place + 1),
                coverage=right[place] / (self.answerable or 1),
            )
            for threshold, place in last_at.items()
        ]

    def reliability(self) -> list[Bin]:
        """The best candidates, in bins of confidence of equal width. Empty bins are left out."""
        confidences = np.array([trial.confidence for trial in self.trials])
        right = np.array([trial.is_right for trial in self.trials])
        bins = np.minimum(confidences * _BINS, _BINS - 1).astype(int)
        members = (bins == number for number in np.unique(bins))
        return [Bin(float(confidences[one].mean()), float(right[one].mean()), int(one.sum())) for one in members]

    def figures(self) -> Figures:
        answered = [trial for trial in self.trials if trial.result.outcome == "answer"]
        right = sum(trial.is_right for trial in answered)
        at_90 = max((point.right for point in self.curve() if 10 * point.right >= 9 * point.answered), default=0)
        miscalibration = sum(abs(one.confidence - one.accuracy) * one.queries for one in self.reliability())
        return Figures(
            queries=len(self.trials),
            answerable=self.answerable,
            top_1=_share(sum(trial.is_right for trial in self.trials), self.answerable),
            coverage_at_90_precision=_share(at_90, self.answerable),
            calibration_error=miscalibration / len(self.trials),
            threshold=self.threshold,
            precision=_share(right, len(answered)),
            coverage=_share(right, self.answerable),
            no_entry_answered=_share(sum(not one.query.ids for one in answered), len(self.trials) - self.answerable),
        )


def evaluate(snapshot: Snapshot, queries: Sequence[LabelledQuery], progress: Progress = no_progress) -> Evaluation:
    """`queries` must not be empty."""
    trials = []
    for query in queries:
        trials.append(Trial(query, match(snapshot, query.query, _OPTIONS)))
        progress(len(trials), len(queries))
    return Evaluation(trials, snapshot.settings.threshold_in_use)


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None


def evaluate_stored(state: KbState, queries: Sequence[LabelledQuery], progress: Progress = no_progress) -> Evaluation:
    return evaluate(state.snapshot, queries, progress)


def evaluate_entries(
    entries: Sequence[Entry], settings: KbSettings, queries: Sequence[LabelledQuery], progress: Progress
) -> Evaluation:
    """`progress` counts first the texts that are encoded, and then the queries."""
    return evaluate(snapshot_of(entries, settings, progress), queries, progress)
