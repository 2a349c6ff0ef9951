import json

import pytest

from faqmatch.limits import Limits

JSON = {"Content-Type": "application/json"}


def test_a_reworded_question_gets_its_answer_in_the_shape_of_the_contract(bank):
    response = bank.post("/match", json={"query": "i lost my card"})
    result = response.json()
    assert result.pop("request_id") == response.headers["x-request-id"]
    candidates, match = result.pop("candidates"), result.pop("match")
    assert result == {
        "outcome": "answer",
        "reason": "above_threshold",
        "kb": "default",
        "revision": 1,
        "threshold": bank.get("/kbs/default").json()["threshold"],
        "calibrated": True,
        "parts": [],
        "wants_person": False,
        "decided_by": "local",
    }
    assert len(candidates) == 3 and match == candidates[0]
    # The file's column `topic` was not named as metadata, so it is private.
    assert (match["id"], match["question"], match["metadata"]) == ("card-lost", "I have lost my card", {})
    assert list(match["scores"]) == ["embedding", "soft_cardinality", "cross_encoder"]


def test_no_match_is_a_200_with_candidates(bank):
    result = bank.post("/match", json={"query": "what's the weather in Paris", "top_k": 5}).json()
    assert (result["outcome"], result["match"], len(result["candidates"])) == ("none", None, 5)


def test_a_batch_gives_what_single_queries_give(bank):
    queries = ["i lost my card", "card", "bake a cake", "I have moved house"] * 3
    batch = bank.post("/match/batch", json={"queries": queries, "top_k": 2}).json()["results"]
    singles = [bank.post("/match", json={"query": query, "top_k": 2}).json() for query in queries]
    assert len({result.pop("request_id") for result in batch + singles}) == 24
    assert batch == singles


def test_explain_shows_which_words_matched(bank):
    explained = bank.post("/match", json={"query": "Hello! my crad was stolen today", "explain": True}).json()[
        "explain"
    ]
    assert explained["read_as"] == "my card was stolen today"
    pairs = {pair["query"]: pair["phrasing"] for pair in explained["candidates"][0]["words"]}
    assert pairs == {"card": "card", "stolen": "stolen", "today": None}


def test_similarity_gives_every_score_with_or_without_a_kb(bank):
    texts = {"text_a": "I lost my bank card", "text_b": "my bank card was lost or stolen"}
    alike = bank.post("/similarity", json=texts).json()
    assert alike["soft_cardinality"] == pytest.approx((alike["qgrams"] + alike["csds"] + alike["npmi"]) / 3)
    unlike = bank.post("/similarity", json={**texts, "text_b": "interest on savings"}).json()
    assert alike["embedding"] > 0.8 > 0.5 > unlike["embedding"]
    assert alike["soft_cardinality"] > 0.6 > 0.3 > unlike["soft_cardinality"]
    bank.delete("/kbs/default")
    assert bank.post("/similarity", json=texts).json()["embedding"] == alike["embedding"]


@pytest.mark.parametrize(
    ("body", "status", "code", "cause"),
    [
        ('{"query": "  "}', 422, "invalid_input", "must not be blank"),
        ("{}", 422, "invalid_input", "query"),
        ('{"query": "a", "colour": 1}', 422, "invalid_input", "colour"),
        ('{"query": "a", "top_k": 0}', 422, "invalid_input", "top_k"),
        ('{"query": "a", "threshold": 1.5}', 422, "invalid_input", "threshold"),
        ('{"query": "a", "threshold": NaN}', 422, "invalid_", ""),
        ('{"query": "a\\u0000"}', 422, "invalid_input", "NUL"),
        ('{"query": "a\\ud800"}', 422, "invalid_", ""),
        ('{"query": "a", "\\ud800": 1}', 422, "invalid_", ""),
        ('{"query": "a", "filters": {"\\ud800": ["x"]}}', 422, "invalid_", ""),
        ('{"query": ', 422, "invalid_json", "JSON"),
        (b'{"query": "\xff"}', 422, "invalid_json", "JSON"),
        pytest.param('{"query": ' + "[" * 100_000, 422, "invalid_json", "JSON", id="deep"),
        pytest.param(json.dumps({"query": "a" * 20_001}), 422, "text_too_long", "20,000", id="long"),
        pytest.param(json.dumps({"query": "a" * 2_200_000}), 413, "too_large", "2,097,152", id="large"),
        ('{"query": "a", "kb": "other"}', 404, "unknown_kb", "other"),
    ],
)
def test_bad_input_gets_a_problem_document(bank, body, status, code, cause):
    response = bank.post("/match", content=body, headers=JSON)
    assert (response.status_code, response.headers["content-type"]) == (status, "application/problem+json")
    problem = response.json()
    assert problem["code"].startswith(code) and cause in problem["cause"] and problem["remedy"]


def test_a_chunked_body_is_held_to_the_limit_too(start):
    client = start(limits=Limits(body_bytes=1_000))
    for path in ("/match", "/kbs/a/entries"):
        assert client.post(path, content=iter([b" " * 600] * 3), headers=JSON).json()["code"] == "too_large"


def test_a_batch_past_its_limit_is_refused(bank):
    assert bank.post("/match/batch", json={"queries": ["a"] * 257}).json()["code"] == "batch_too_large"


def test_unknown_routes_and_methods_are_problems(bank):
    assert [bank.get(path).json()["code"] for path in ("/nothing", "/match")] == ["not_found", "method_not_allowed"]


def test_a_revision_that_does_not_come_is_a_503(bank):
    assert bank.post("/match", json={"query": "a", "min_revision": 1}).status_code == 200
    late = bank.post("/match", json={"query": "a", "min_revision": 2})
    assert (late.status_code, late.json()["code"]) == (503, "revision_not_reached")


def test_metrics_count_outcomes_and_stages_and_hold_no_made_up_label(bank):
    bank.post("/match", json={"query": "i lost my card"})
    bank.post("/match", json={"query": "a", "kb": "made-up"})
    bank.get("/kbs/default/entries/made-up")
    bank.get("/made-up")
    metrics = bank.get("/metrics").text
    assert 'faqmatch_matches_total{kb="default",outcome="answer"} 1.0' in metrics
    assert 'faqmatch_stage_seconds_count{stage="encode"} 1.0' in metrics
    assert 'faqmatch_kb_revision{kb="default"} 1.0' in metrics
    assert 'route="/kbs/{kb}/entries/{id:text}",status="404"' in metrics
    assert "made-up" not in metrics
