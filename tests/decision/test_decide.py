"""The decision, on evidence alone."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from faqmatch.decision.confidence import MOST_READ, next_to_verify
from faqmatch.decision.decide import decide
from faqmatch.evidence import FEATURES, SIGNALS, Evidence, Retrieved
from faqmatch.kb_settings import ENGLISH_ENCODER, MULTILINGUAL_ENCODER, SMALL_ENCODER
from faqmatch.weights import shipped_weights

CLOSENESS = ("nearest", "centroid", "vote", "cosine", "summary", "passage", "soft_cardinality", "coverage")
EACH_ENCODER = pytest.mark.parametrize("encoder", [ENGLISH_ENCODER, SMALL_ENCODER, MULTILINGUAL_ENCODER])


def evidence_of(*closeness, verdicts=(), answers=None):
    signals = np.array(
        [
            [one if name in CLOSENESS else name in ("few_phrasings", "tightness", "has_passages") for name in SIGNALS]
            for one in closeness
        ],
        dtype=float,
    )
    candidates = [Retrieved(f"question {at}", answers[at] if answers else at) for at in range(len(closeness))]
    evidence = Evidence("query", candidates, signals, dict.fromkeys(FEATURES, 0.0) | {"few_entries": 0.2})
    for position, verdict in enumerate(verdicts):
        evidence = evidence.with_candidate(position, verdict=verdict)
    return evidence


@EACH_ENCODER
def test_a_verdict_can_stop_a_close_entry_and_let_its_rival_answer(encoder):
    weights = shipped_weights()[encoder]
    agreed, refused, overtaken = (
        decide(evidence_of(0.75, 0.7, 0.2, verdicts=verdicts), weights)
        for verdicts in ([3.5, -3.5], [-3.5, -3.5], [-3.5, 3.5])
    )
    assert (agreed.order[0], overtaken.order[0]) == (0, 1)
    assert [one.outcome(0.7)[0] == "answer" for one in (agreed, refused, overtaken)] == [True, False, True]


@EACH_ENCODER
def test_a_candidate_is_read_only_where_that_can_change_the_outcome(encoder):
    weights = shipped_weights()[encoder]
    assert next_to_verify(evidence_of(0.75, 0.7), weights) == 0
    assert next_to_verify(evidence_of(0.75, 0.7, verdicts=[-3.5]), weights) == 1
    assert next_to_verify(evidence_of(0.9, 0.2, verdicts=[3.5]), weights) is None
    assert next_to_verify(evidence_of(0.9, 0.2, verdicts=[-3.5]), weights) is None
    assert next_to_verify(evidence_of(*[0.7] * 4, verdicts=[-3.5] * MOST_READ), weights) is None
    assert next_to_verify(evidence_of(*[0] * 24), weights) is None


@given(
    st.lists(st.tuples(st.floats(-1, 1), st.integers(0, 4)), min_size=1, max_size=12),
    st.lists(st.floats(-9, 9), max_size=3),
)
def test_saved_evidence_gives_the_same_ordered_chances(candidates, verdicts):
    closeness, answers = zip(*candidates, strict=True)
    evidence, weights = (
        evidence_of(*closeness, verdicts=verdicts[: len(answers)], answers=answers),
        shipped_weights()[ENGLISH_ENCODER],
    )
    decision = decide(evidence, weights)
    assert decision == decide(pickle.loads(pickle.dumps(evidence)), weights)
    assert decision.confidences == sorted(decision.confidences, reverse=True)
    by_answer = {
        answers[position]: chance for position, chance in zip(decision.order, decision.confidences, strict=True)
    }
    assert 0 <= sum(by_answer.values()) <= 1 + 1e-9


@pytest.mark.parametrize(("probability", "left"), [(0.9, 0.1), (0.2, 0.2)])
def test_an_llms_verdict_scales_the_other_chances_once(probability, left):
    evidence, weights = evidence_of(0.75, 0.7, 0.65), shipped_weights()[ENGLISH_ENCODER]
    first, _, third = decide(evidence, weights).confidences
    judged = decide(evidence.with_candidate(1, llm=probability), weights)
    assert judged.order == [1, 0, 2]
    assert judged.confidences == pytest.approx([probability, first * left, third * left])
