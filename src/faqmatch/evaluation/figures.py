"""How well a knowledge base answers labelled queries."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Literal, NamedTuple

import numpy as np
from pydantic import BaseModel, Field

from faqmatch.entries import LabelledQuery
from faqmatch.kb.preview import match_again
from faqmatch.progress import Progress, no_progress
from faqmatch.results import BELOW_THRESHOLD_REASONS, MatchResult
from faqmatch.snapshot.snapshot import Snapshot

_BINS = 10

Fault = Literal["wrong_answer", "held_back", "outranked", "not_found"]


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

    @property
    def is_judged(self) -> bool:
        """A label that only names wrong entries says nothing about any other."""
        return all(self.query.verdict_on(best.id) is not None for best in self.result.candidates[:1])

    @property
    def fault(self) -> Fault | None:
        if self.result.outcome == "answer":
            return None if self.is_right or not self.is_judged else "wrong_answer"
        if not self.query.ids:
            return None
        is_listed = any(one.id in self.query.ids for one in self.result.candidates)
        return "held_back" if self.is_right else "outranked" if is_listed else "not_found"


class Point(BaseModel):
    """What one threshold gives."""

    threshold: float
    answered: int
    right: int
    precision: float = Field(description="Right answers, of those given.")
    coverage: float = Field(description="Right answers, of the queries that have a right entry.")
    mean_confidence: float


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
        return curve_of(((one.confidence, one.is_right) for one in self.trials if one.can_answer), self.answerable)

    def failures(self) -> list[Trial]:
        """The wrong answers come first, and the most confident of each kind."""
        failed = (trial for trial in self.trials if trial.fault)
        return sorted(failed, key=lambda trial: (trial.fault != "wrong_answer", -trial.confidence))

    def shortfalls(self, min_right: float | None, max_wrong: float | None) -> list[str]:
        """A sentence for each goal that is missed. The goals are for the coverage, and for the share that is wrong."""
        verdicts = [trial.is_right for trial in self.trials if trial.result.outcome == "answer"]
        right, wrong, missed = verdicts.count(True), verdicts.count(False), []
        if min_right is not None and right / (self.answerable or 1) < min_right:
            missed.append(
                f"{right:,} of {self.answerable:,} queries get their right answer, which is below {100 * min_right:g}%."
            )
        if max_wrong is not None and wrong / (len(verdicts) or 1) > max_wrong:
            missed.append(f"{wrong:,} of {len(verdicts):,} answers are wrong, which is above {100 * max_wrong:g}%.")
        return missed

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
        unanswerable = sum(trial.query.fits_no_entry for trial in self.trials)
        return Figures(
            queries=len(self.trials),
            answerable=self.answerable,
            top_1=_share(sum(trial.is_right for trial in self.trials), self.answerable),
            coverage_at_90_precision=_share(at_90, self.answerable),
            calibration_error=miscalibration / (len(self.trials) or 1),
            threshold=self.threshold,
            precision=_share(right, len(answered)),
            coverage=_share(right, self.answerable),
            no_entry_answered=_share(sum(one.query.fits_no_entry for one in answered), unanswerable),
        )


def curve_of(answers: Iterable[tuple[float, bool]], answerable: int) -> list[Point]:
    """A point for each threshold that makes a difference, the highest first, from confidences and their verdicts."""
    ordered = sorted(answers, reverse=True)
    right = list(accumulate(int(is_right) for _, is_right in ordered))
    confidence = list(accumulate(value for value, _ in ordered))
    last_at = {one[0]: place for place, one in enumerate(ordered)}
    return [
        Point(
            threshold=threshold,
            answered=place + 1,
            right=right[place],
            precision=right[place] / (place + 1),
            coverage=right[place] / (answerable or 1),
            mean_confidence=confidence[place] / (place + 1),
        )
        for threshold, place in last_at.items()
    ]


def evaluate(
    snapshot: Snapshot, queries: Sequence[LabelledQuery], progress: Progress = no_progress, *, may_ask_llm: bool = False
) -> Evaluation:
    trials = []
    for query in queries:
        trials.append(Trial(query, match_again(snapshot, query, may_ask_llm=may_ask_llm)))
        progress(len(trials), len(queries))
    return Evaluation([trial for trial in trials if trial.is_judged], snapshot.settings.threshold_in_use)


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None
