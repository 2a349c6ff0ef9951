"""A threshold from a goal, and what it can be expected to give."""

import math
from collections.abc import Sequence
from statistics import NormalDist
from typing import Literal, NamedTuple

from pydantic import BaseModel, Field

from faqmatch.errors import InvalidInputError
from faqmatch.evaluation.figures import Evaluation, Point

FEWEST_QUERIES = 20
# The lowest threshold that just meets a target on these queries would miss it on half of all new ones.
SURE = 0.9

_Z_INTERVAL = 1.96  # This is 95%, on both sides.
# The mean confidence counts as this many labels, whose standard error is about the usual calibration error.
_LABELS_OF_CONFIDENCE = 30
# Without it, 30 right answers of 30 would be 90% sure to keep to 5%, where the exact binomial test gives 79%.
_CONTINUITY_CORRECTION = 0.5

Basis = Literal["labels", "confidence"]


class Estimate(BaseModel):
    """A share, with its 95% Wilson interval."""

    value: float
    low: float
    high: float


class Calibration(BaseModel):
    threshold: float
    queries: int
    precision: Estimate = Field(description="Right answers, of those given.")
    coverage: Estimate = Field(description="Right answers, of the queries that have a right entry.")
    certainty: float | None = Field(description="How sure the labels make it that the threshold keeps to `max_wrong`.")
    basis: Basis = Field(
        description="`confidence` if the labels were too few, so that the confidences helped to choose."
    )


class Choice(NamedTuple):
    point: Point
    certainty: float | None = None
    basis: Basis = "labels"


def calibrate(evaluation: Evaluation, max_wrong: float | None) -> Calibration:
    """The threshold with most right answers and at most `max_wrong` wrong, or without it the best Youden index."""
    if evaluation.answerable < FEWEST_QUERIES:
        remedy = f"Label at least {FEWEST_QUERIES} queries that have a right entry."
        raise InvalidInputError(
            f"Only {evaluation.answerable} queries have a right entry.", remedy, code="too_few_queries"
        )
    curve = evaluation.curve()
    if not any(point.right for point in curve):
        raise InvalidInputError("No threshold gives a right answer.", "Check that the ids are those of the entries.")
    choice = Choice(_youden(evaluation, curve)) if max_wrong is None else within(curve, max_wrong)
    if choice is None:
        best = max(curve, key=lambda point: estimate(point.right, point.answered).low)
        raise InvalidInputError(
            f"No threshold keeps wrong answers to {100 * (max_wrong or 0):g}%. "
            f"The best, {best.threshold:.2f}, has {1 - best.precision:.1%} wrong of {best.answered:,}.",
            "Allow more, or mend the entries that `faqmatch evaluate --report` shows as confused.",
            code="target_out_of_reach",
        )
    return Calibration(
        threshold=choice.point.threshold,
        queries=len(evaluation.trials),
        precision=estimate(choice.point.right, choice.point.answered),
        coverage=estimate(choice.point.right, evaluation.answerable),
        certainty=choice.certainty,
        basis=choice.basis,
    )


def within(curve: Sequence[Point], max_wrong: float) -> Choice | None:
    """The threshold with most right answers that is sure to keep to `max_wrong`, or else the surest one.

    None means that every threshold is sure to miss it. The confidences may help to choose, but they add nothing to the
    certainty, because they run high on just those FAQs where a threshold misses its goal.
    """

    def leaning(point: Point) -> float:
        return _certainty(*_with_confidence(point), max_wrong)

    by_labels = [one for one in curve if certainty_of(one, max_wrong) >= SURE]
    if sure := by_labels or [one for one in curve if leaning(one) >= SURE]:
        point = max(sure, key=lambda one: one.right)
    elif possible := [one for one in curve if leaning(one) > 1 - SURE and one.precision >= 1 - max_wrong]:
        point = max(possible, key=leaning)
    else:
        return None
    return Choice(point, certainty_of(point, max_wrong), "labels" if by_labels else "confidence")


def certainty_of(point: Point, max_wrong: float) -> float:
    """How sure the labels alone make it that at most `max_wrong` of the answers are wrong."""
    return _certainty(point.right - _CONTINUITY_CORRECTION, point.answered, max_wrong)


def estimate(part: int, whole: int) -> Estimate:
    z = _Z_INTERVAL
    centre = (part + z**2 / 2) / (whole + z**2)
    spread = z * math.sqrt(part * (whole - part) / whole + z**2 / 4) / (whole + z**2)
    return Estimate(value=part / whole, low=max(centre - spread, 0), high=min(centre + spread, 1))


def _with_confidence(point: Point) -> tuple[float, float]:
    """The right answers and all answers, with the confidence as a prior. It never outweighs the labels."""
    weight = min(_LABELS_OF_CONFIDENCE, point.answered)
    return point.right + weight * point.mean_confidence, point.answered + weight


def _certainty(right: float, answered: float, max_wrong: float) -> float:
    """The level at which Wilson's one-sided bound on the wrong share is just `max_wrong`."""
    margin = right / answered - (1 - max_wrong)
    return NormalDist().cdf(margin / math.sqrt(max_wrong * (1 - max_wrong) / answered))


def _youden(evaluation: Evaluation, curve: Sequence[Point]) -> Point:
    """The share of right best candidates that are answered, less the share of wrong ones."""
    right = sum(trial.is_right for trial in evaluation.trials)
    wrong = len(evaluation.trials) - right
    if not wrong:
        raise InvalidInputError(
            "Every best candidate is right, so there is nothing for a threshold to keep out.",
            "Add queries that no entry fits, with an empty id.",
            code="too_few_queries",
        )
    return max(curve, key=lambda point: point.right / right - (point.answered - point.right) / wrong)
