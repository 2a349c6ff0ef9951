"""A threshold from a goal, and what it can be expected to give."""

import math
from collections.abc import Sequence

from pydantic import BaseModel, Field

from faqmatch.errors import InvalidInputError
from faqmatch.evaluation.figures import Evaluation, Point

FEWEST_QUERIES = 30

_Z_INTERVAL = 1.96  # This is 95%, on both sides.
# The lowest threshold that just meets a target on these queries would miss it on half of all new ones.
_Z_TARGET = 1.28  # This is 90%, on one side.
# Some answers will be wrong, so we advise this many times the queries that would do if none were.
_ROOM_FOR_MISTAKES = 4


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


def calibrate(evaluation: Evaluation, max_wrong: float | None) -> Calibration:
    """The threshold with most right answers and at most `max_wrong` wrong, or without it the best Youden index."""
    if evaluation.answerable < FEWEST_QUERIES:
        raise _too_few(f"Only {evaluation.answerable} queries have a right entry", FEWEST_QUERIES)
    curve = evaluation.curve()
    if not any(point.right for point in curve):
        raise InvalidInputError("No threshold gives a right answer.", "Check that the ids are those of the entries.")
    point = _youden(evaluation, curve) if max_wrong is None else _within(evaluation, curve, max_wrong)
    return Calibration(
        threshold=point.threshold,
        queries=len(evaluation.trials),
        precision=_estimate(point.right, point.answered, _Z_INTERVAL),
        coverage=_estimate(point.right, evaluation.answerable, _Z_INTERVAL),
    )


def _within(evaluation: Evaluation, curve: Sequence[Point], max_wrong: float) -> Point:
    safe = [point for point in curve if _estimate(point.right, point.answered, _Z_TARGET).low >= 1 - max_wrong]
    if safe:
        return max(safe, key=lambda point: point.right)
    if seem_safe := [point for point in curve if point.precision >= 1 - max_wrong]:
        needed = _ROOM_FOR_MISTAKES * _Z_TARGET**2 * (1 - max_wrong) / max_wrong
        if curve[-1].right < needed:
            answers = seem_safe[-1].answered
            cause = f"{answers:,} answers are too few to show that at most {100 * max_wrong:g}% are wrong"
            raise _too_few(cause, math.ceil(needed * evaluation.answerable / curve[-1].right))
    best = max(curve, key=lambda point: _estimate(point.right, point.answered, _Z_TARGET).low)
    raise InvalidInputError(
        f"No threshold can be shown to keep wrong answers to {100 * max_wrong:g}%. "
        f"The best, {best.threshold:.2f}, has {1 - best.precision:.1%} wrong of {best.answered:,}.",
        "Allow more, label more queries, or mend the entries that `faqmatch evaluate --report` shows as confused.",
        code="target_out_of_reach",
    )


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


def _estimate(part: int, whole: int, z: float) -> Estimate:
    centre = (part + z**2 / 2) / (whole + z**2)
    spread = z * math.sqrt(part * (whole - part) / whole + z**2 / 4) / (whole + z**2)
    return Estimate(value=part / whole, low=max(centre - spread, 0), high=min(centre + spread, 1))


def _too_few(cause: str, advised: int) -> InvalidInputError:
    remedy = f"Label at least {advised:,} queries that have a right entry."
    return InvalidInputError(f"{cause}.", remedy, code="too_few_queries")
