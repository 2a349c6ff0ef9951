import random

import pytest
from tests.servers import EXAMPLES

from faqmatch.entries import LabelledQuery
from faqmatch.errors import InvalidInputError
from faqmatch.evaluation.calibration import calibrate
from faqmatch.evaluation.figures import Evaluation, Trial
from faqmatch.evaluation.report import html_report
from faqmatch.results import Candidate, MatchResult, Scores
from faqmatch.service.files import read_labelled_queries


def trial(confidence, right_id, query="a query"):
    """The best candidate is always "a"."""
    scores = Scores(embedding=0, soft_cardinality=0, cross_encoder=None)
    best = Candidate(id="a", question="<b>A?</b>", answer="", metadata={}, confidence=confidence, scores=scores)
    verdict = {"outcome": "none", "reason": "below_threshold", "match": None}
    if confidence >= 0.7:
        verdict = {"outcome": "answer", "reason": "above_threshold", "match": best}
    result = MatchResult(**verdict, candidates=[best], kb="", revision=1, threshold=0.7, calibrated=True, request_id="")
    return Trial(LabelledQuery(query, (right_id,) if right_id else ()), result)


def calibrated(count, seed):
    """Each is right as often as its confidence says."""
    chance = random.Random(seed)
    confidences = [chance.random() ** 0.3 for _ in range(count)]
    return Evaluation([trial(one, "a" if chance.random() < one else "b") for one in confidences], 0.7)


def test_the_figures_follow_their_definitions():
    trials = [trial(0.95, "a")] * 9 + [trial(0.85, None), trial(0.65, "a"), trial(0.65, "b"), trial(0.15, None)]
    assert Evaluation(trials, 0.7).figures().model_dump() == pytest.approx(
        {
            "queries": 13,
            "answerable": 11,
            "top_1": 10 / 11,
            "coverage_at_90_precision": 9 / 11,  # no threshold parts the two at 0.65
            "calibration_error": (0.45 + 0.85 + 0.3 + 0.15) / 13,
            "threshold": 0.7,
            "precision": 9 / 10,
            "coverage": 9 / 11,
            "no_entry_answered": 1 / 2,
        }
    )


def test_a_target_holds_on_new_queries():
    found = calibrate(calibrated(2_000, seed=0), max_wrong=0.1)
    fresh = [one.is_right for one in calibrated(20_000, seed=1).trials if one.confidence >= found.threshold]
    assert 0.9 <= sum(fresh) / len(fresh) <= 0.93
    assert found.precision.low < sum(fresh) / len(fresh) < found.precision.high


def test_youden_finds_the_cut_between_right_and_wrong():
    trials = [trial(0.9, "a")] * 30 + [trial(0.6, "a")] * 10 + [trial(0.4, None)] * 10 + [trial(0.3, "a")]
    assert calibrate(Evaluation(trials, 0.7), None).threshold == 0.6


@pytest.mark.parametrize(
    ("trials", "code"),
    [
        ([trial(0.9, "a")] * 10, "too_few_queries"),
        ([trial(0.9, "a"), trial(0.9, "b")] * 200, "target_out_of_reach"),
    ],
)
def test_a_target_that_cannot_be_shown_says_why(trials, code):
    with pytest.raises(InvalidInputError) as refused:
        calibrate(Evaluation(trials, 0.7), max_wrong=0.01)
    assert refused.value.code == code


def test_few_labels_lean_on_the_confidence_and_mostly_meet_the_target():
    population = calibrated(5_000, seed=0).trials
    found = [calibrate(Evaluation(random.Random(seed).sample(population, 72), 0.7), 0.1) for seed in range(40)]
    fresh = [[one.is_right for one in population if one.confidence >= chosen.threshold] for chosen in found]
    assert {chosen.basis for chosen in found} == {"labels", "confidence"}
    assert sum(sum(verdicts) >= 0.9 * len(verdicts) for verdicts in fresh) >= 32


def test_a_target_that_few_labels_cannot_show_comes_with_its_certainty():
    found = calibrate(Evaluation([trial(0.93, "a")] * 25, 0.7), max_wrong=0.05)
    assert (found.threshold, found.basis) == (0.93, "confidence") and 0.5 < found.certainty < 0.9


@pytest.mark.parametrize("confidence", [0.96, 0.999])
@pytest.mark.parametrize("count", [20, 30, 60])
def test_the_certainty_is_that_of_the_exact_test_whatever_the_confidence(count, confidence):
    found = calibrate(Evaluation([trial(confidence, "a")] * count, 0.7), max_wrong=0.05)
    assert found.certainty == pytest.approx(1 - 0.95**count, abs=0.06)


def test_each_failure_has_its_cause_and_an_unknown_verdict_is_none():
    ruled_out = trial(0.8, None)._replace(query=LabelledQuery("a query", wrong_ids=("a",)))
    unknown = ruled_out._replace(query=LabelledQuery("a query", wrong_ids=("b",)))
    trials = [trial(0.5, "b"), trial(0.6, "a"), ruled_out, trial(0.9, None), trial(0.9, "a"), trial(0.2, None), unknown]
    faults = [(one.confidence, one.fault) for one in Evaluation(trials, 0.7).failures()]
    assert faults == [(0.9, "wrong_answer"), (0.8, "wrong_answer"), (0.6, "held_back"), (0.5, "not_found")]


def test_the_report_keeps_markup_as_text_and_needs_no_other_file():
    page = html_report(Evaluation([trial(0.9, "b", "<script>alert(1)</script>")], 0.7), "<i>")
    assert "&lt;script&gt;" in page and page.count("<svg") == 2
    assert not any(markup in page for markup in ("<script", "<b>", "<i>", "src=", "href="))


def test_the_route_stores_the_threshold_with_the_kb(bank):
    labelled = [{"query": one.query, "ids": one.ids} for one in read_labelled_queries(EXAMPLES / "bank.queries.csv")]
    assert bank.post("/kbs/default/calibrate", json={"youden": True}).json()["code"] == "too_few_queries"
    assert bank.post("/kbs/default/queries", json={"queries": [{"query": "a", "ids": ["typo"]}]}).status_code == 422
    assert bank.post("/kbs/default/queries", json={"queries": labelled}).json() == {"total": len(labelled)}
    assert bank.post("/kbs/default/calibrate", json={"max_wrong": 0.1, "dry_run": True}).json()["revision"] == 1
    found = bank.post("/kbs/default/calibrate", json={"max_wrong": 0.1}).json()
    figures = bank.post("/kbs/default/evaluate", json={}).json()
    assert (found["revision"], figures["threshold"]) == (2, found["threshold"])
    assert (figures["precision"], figures["coverage"]) == (found["precision"]["value"], found["coverage"]["value"])
