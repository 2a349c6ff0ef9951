"""Whether to answer, to suggest or to say nothing, and why. Nothing changes a confidence after this."""

from collections.abc import Iterable, Sequence
from itertools import accumulate

import numpy as np

from faqmatch.arrays import Floats
from faqmatch.decision.confidence import chances, logistic
from faqmatch.evidence import Decision, Evidence
from faqmatch.results import Outcome
from faqmatch.text import question_key
from faqmatch.weights import Weights

CLOSE_COSINE = 0.65

_SUGGESTED = 3
_WORTH_SUGGESTING = 0.3
_LEAST_SUGGESTED = 0.05
_NEARLY_EQUAL = 0.75
_TIE = 1e-5
_MOST_FROM_LLM = 0.99


def decide(evidence: Evidence, weights: Weights) -> Decision:
    if not evidence.candidates:
        return Decision([], [], [], "", ("none", "no_entries"), may_answer=False)
    by_candidate = _confidences(evidence, weights)
    values = by_candidate.tolist()
    # Candidates that have no chance keep the order of their scores.
    order: list[int] = np.lexsort((-(evidence.signals @ weights.prior.rank).round(6), -by_candidate)).tolist()
    if is_exact := evidence.candidates[order[0]].is_exact and not evidence.parts:
        order.sort(key=lambda one: one if evidence.candidates[one].is_exact else len(values))
    least = min(_LEAST_SUGGESTED, values[order[0]] * _NEARLY_EQUAL)
    suggested = distinct_answers(evidence, (one for one in order if values[one] >= least))
    if len(suggested) == 1 and values[order[0]] < _WORTH_SUGGESTING:
        # Where many entries fit, the one that the verifier happened to read must not hide the others.
        others = (one for one in order[1:] if _fits(evidence, one) and evidence.candidates[one].verdict is None)
        suggested = distinct_answers(evidence, [order[0], *others]) if _fits(evidence, order[0]) else suggested
    doubt = _doubt(evidence, distinct_answers(evidence, order), values)
    if doubt == "tie" and not is_exact:
        suggested = distinct_answers(evidence, order)[: max(len(suggested), 2)]
    return Decision(
        order,
        [values[one] for one in order],
        suggested,
        "exact_match" if is_exact else "above_threshold",
        _without_answer(evidence, suggested, values, doubt),
        may_answer=doubt is None,
    )


def distinct_answers(evidence: Evidence, positions: Iterable[int]) -> list[int]:
    """The first candidate of each answer."""
    first: dict[int, int] = {}
    for position in positions:
        first.setdefault(evidence.candidates[position].answer, position)
    return list(first.values())


def _confidences(evidence: Evidence, weights: Weights) -> Floats:
    if evidence.parts:
        return _mixture(evidence, weights)
    is_exact = np.array([one.is_exact for one in evidence.candidates])
    if evidence.ranker == "soft_cardinality":
        return _with_llm(evidence, np.where(is_exact, 1, _paper_scores(evidence)))
    if is_exact.any():
        shared: Floats = is_exact / len({one.answer for one in evidence.candidates if one.is_exact})
        return shared
    return _with_llm(evidence, chances(evidence, weights))


def _with_llm(evidence: Evidence, local: Floats) -> Floats:
    """The entry that an LLM chose leads, with its probability. The others keep their order, and share what is left."""
    for chosen in evidence.candidates:
        if chosen.llm is not None:
            chance = min(max(chosen.llm, 1 - _MOST_FROM_LLM), _MOST_FROM_LLM)
            is_chosen = [one.answer == chosen.answer and not one.is_ruled_out for one in evidence.candidates]
            return np.where(is_chosen, chance, local * min(chance, 1 - chance))
    return local


def _mixture(evidence: Evidence, weights: Weights) -> Floats:
    """Each of a message's questions is equally likely to be the one that a single reply should answer."""
    by_part = [_confidences(part, weights) / len(evidence.parts) for part in evidence.parts]
    totals = dict.fromkeys((one.answer for one in evidence.candidates), 0.0)
    for part, values in zip(evidence.parts, by_part, strict=True):
        for position in distinct_answers(part, (-values).argsort().tolist()):
            totals[part.candidates[position].answer] += values.item(position)
    joined = np.concatenate(by_part)
    mixture = np.zeros_like(joined)
    for position in distinct_answers(evidence, (-joined).argsort(kind="stable").tolist()):
        mixture[position] = totals[evidence.candidates[position].answer]
    return mixture


def _paper_scores(evidence: Evidence) -> Floats:
    """The average of Jimenez et al. (2013), which a cross-encoder's chance joins for the first few."""
    scores = evidence.signal("soft_cardinality") * [not one.is_ruled_out for one in evidence.candidates]
    read = {
        at: logistic(one.cross_encoder) for at, one in enumerate(evidence.candidates) if one.cross_encoder is not None
    }
    for position, chance in read.items():
        scores[position] = (scores[position] + chance) / 2
    # The cross-encoder may have lowered the first few, and the rest must stay behind them.
    order = sorted(range(len(scores)), key=lambda one: (one not in read, -scores[one]))
    scores[order] = list(accumulate(scores[order].clip(min=0), min))
    return scores


def _doubt(evidence: Evidence, order: Sequence[int], confidences: Sequence[float]) -> str | None:
    """A reason to give no answer at any threshold."""
    best = evidence.candidates[order[0]]
    if evidence.parts:
        return "several_questions"
    if best.is_exact:
        return "tie" if any(one.is_exact and one.answer != best.answer for one in evidence.candidates) else None
    if best.is_ruled_out:
        return "counter_example"
    if evidence.is_unconfirmed:
        return "unconfirmed"
    if evidence.features["vague"] and evidence.ranker == "blend":
        return "too_vague"
    return "tie" if len(order) > 1 and _are_tied(evidence, order[0], order[1], confidences) else None


def _are_tied(evidence: Evidence, best: int, rival: int, confidences: Sequence[float]) -> bool:
    """Of two entries with the same question, one wins only if its answer has more of the query's words."""
    if evidence.candidates[rival].is_ruled_out:
        return False
    if confidences[best] - confidences[rival] < _TIE * confidences[best]:
        return True
    coverage, few = evidence.signal("passage_coverage"), evidence.signal("few_phrasings")
    if few[best] < 1 or few[rival] < 1 or coverage[best] > coverage[rival]:
        return False
    return question_key(evidence.candidates[best].question) == question_key(evidence.candidates[rival].question)


def _without_answer(
    evidence: Evidence, suggested: Sequence[int], confidences: Sequence[float], doubt: str | None
) -> tuple[Outcome, str]:
    best = evidence.candidates[suggested[0]]
    # Each of many entries that fit has little confidence, and yet the customer can choose among them.
    fitting = sum(_fits(evidence, one) for one in suggested)
    if evidence.is_unconfirmed or (fitting > 1 and not evidence.is_judged):
        return "suggest", doubt or "several_fit"
    first = [confidences[one] for one in suggested[: _SUGGESTED if evidence.ranker == "blend" else 1]]
    is_likely = sum(first) >= _WORTH_SUGGESTING or evidence.parts or (doubt == "too_vague" and best.holds_key_words)
    return "suggest" if is_likely else "none", doubt or _reason_for_low(evidence, suggested[0])


def _fits(evidence: Evidence, position: int) -> bool:
    candidate = evidence.candidates[position]
    is_close = evidence.signal("cosine")[position] >= CLOSE_COSINE
    return bool(is_close or candidate.holds_key_words) and not candidate.is_ruled_out


def _reason_for_low(evidence: Evidence, best: int) -> str:
    if (llm := evidence.candidates[best].llm) is not None:
        return "not_verified" if llm < 0.5 else "below_threshold"
    if evidence.signal("out_of_context")[best]:
        return "unclear_follow_up"
    verdict, is_close = evidence.candidates[best].verdict, evidence.signal("cosine")[best] >= CLOSE_COSINE
    return "not_verified" if is_close and verdict is not None and verdict < 0 else "below_threshold"
