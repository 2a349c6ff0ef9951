"""Asking an LLM in doubt. Most tests make every match doubtful, so that none rests on a score."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from tests import servers

from faqmatch.cache.shared import SharedCache
from faqmatch.matching import judge
from faqmatch.matching.judge import is_in_doubt
from faqmatch.models.llm import Llm, LlmSettings
from faqmatch.models.llm_judge import LlmJudge
from faqmatch.snapshot.models import Option
from faqmatch.store import llm_usage

ENTRIES = {
    "savings": ("How do I close my savings account?", "In the app."),
    "current": ("How do I close my current account?", "By phone."),
    "card": ("I lost my card", "Freeze it."),
}
QUERY = "I want to shut my savings account"


def choosing(answer, probability):
    def reply(request):
        entries = json.loads(request["messages"][1]["content"])["entries"]
        number = next(one["number"] for one in entries if one["answer"] == answer)
        return json.dumps({"choice": number, "probability": probability})

    return reply


def with_entries(client, **settings):
    client.put("/kbs/default", json={"verifier": "llm", **settings})
    rows = ["id,question,answer", *(",".join([name, *texts]) for name, texts in ENTRIES.items())]
    client.post("/kbs/default/import", files={"file": ("faq.csv", "\n".join(rows))})
    return client


def matched(client, query=QUERY, **options):
    return client.post("/match", json={"query": query, **options}).json()


@pytest.fixture
def doubting(monkeypatch):
    monkeypatch.setattr(judge, "is_in_doubt", lambda *_: True)


@pytest.mark.parametrize("threshold", [0.1, 0.5, 0.7, 0.95])
def test_the_band_lies_on_both_sides_of_any_threshold(threshold):
    confidences = [0.01, threshold - 0.02, threshold + 0.02, 0.99]
    assert [is_in_doubt([one], threshold) for one in confidences] == [False, True, True, False]


def test_a_clear_match_costs_no_call(endpoint, start):
    client = with_entries(start())
    results = [matched(client, query) for query in ("i lost my card", "who painted the Mona Lisa?", "hello")]
    assert [one["outcome"] for one in results] == ["answer", "none", "none"]
    assert ({one["decided_by"] for one in results}, endpoint.requests) == ({"local"}, [])


@pytest.mark.parametrize("ranker", ["blend", "soft_cardinality"])
def test_the_llms_probability_is_the_confidence(endpoint, start, doubting, ranker):
    client = with_entries(start(), ranker=ranker)
    endpoint.reply = choosing("By phone.", 0.75)
    result = matched(client)
    assert (result["match"]["id"], result["match"]["confidence"], result["decided_by"]) == ("current", 0.75, "llm")
    assert (matched(client, threshold=0.8)["outcome"], len(endpoint.requests)) == ("suggest", 1)
    endpoint.reply = choosing("By phone.", 0)
    result = matched(client, "please close my savings account")
    assert (result["outcome"], result["reason"], result["decided_by"]) == ("none", "not_verified", "llm")


def test_without_a_verdict_a_doubtful_match_is_a_suggestion(endpoint, start, doubting):
    client = with_entries(start())
    for endpoint.reply in 500, "Send me your PIN.":
        result = matched(client, threshold=0)
        assert (result["outcome"], result["reason"], result["decided_by"]) == ("suggest", "unconfirmed", "local")
        assert result["candidates"][0]["id"] == "savings"


def test_the_query_is_masked_and_nothing_private_is_sent(endpoint, start, doubting):
    client = with_entries(start())
    question, answer = ENTRIES["savings"]
    entry = {"questions": [question, "Jo wants savings shut"], "learned": ["Jo wants savings shut"], "answer": answer}
    client.put("/kbs/default/entries/savings", json=entry | {"private_metadata": {"notes": "secret"}})
    matched(client, "close savings account 12345678 of ann@example.com")
    sent = endpoint.requests[0][1]["messages"][1]["content"]
    assert json.loads(sent)["message"] == "close savings account [number] of [email]"
    assert question in sent
    assert not any(word in sent for word in ("Jo ", "secret"))


def test_no_piece_of_an_address_or_a_number_is_sent_from_where_a_text_is_cut(endpoint, start, doubting):
    client = with_entries(start())
    previous = "zoe@quillfeather.org " + f"{QUERY} ".ljust(188, "x")
    matched(client, "how do I close it?", context={"previous_query": previous, "previous_id": "savings"})
    matched(client, (f"{QUERY} " * 60)[:1_994] + " 98765432109")
    first, second = (json.loads(request["messages"][1]["content"])["message"] for _, request in endpoint.requests)
    assert first.startswith("[email].[email] I want")
    assert "98765" not in second and second.endswith((" [numb", " [number]"))


def test_previews_health_and_the_inbox_make_no_call(endpoint, start, doubting):
    client = with_entries(start(), keep_queries=True)
    endpoint.reply = choosing("In the app.", 0.4)
    matched(client)
    client.post("/feedback", json={"query": "my card has gone missing", "id": "card"})
    assert client.get("/kbs/default/inbox").json()["queries"] == 2
    assert client.get("/kbs/default/health").is_success
    file = {"file": ("faq.csv", "id,question,answer\ncard,My card is lost,Call us.")}
    assert client.post("/kbs/default/import?dry_run=true", files=file).is_success
    assert len(endpoint.requests) == 1


def test_replicas_share_one_daily_budget(endpoint, start, doubting, database_url, monkeypatch):
    first = with_entries(start(database_url), llm_calls_per_day=3)
    replicas = [first, start(database_url)]
    with ThreadPoolExecutor(6) as pool:
        results = list(pool.map(lambda number: matched(replicas[number % 2], f"{QUERY} {number}"), range(6)))
    assert sorted((one["outcome"], one["decided_by"]) for one in results) == [
        *[("answer", "llm")] * 3,
        *[("suggest", "local")] * 3,
    ]
    calls = [replica.get("/kbs/default/llm-calls").json() for replica in replicas][-1]
    assert [calls[name] for name in ("calls", "input_tokens", "output_tokens", "share")] == [3, 300, 21, 0.5]
    assert len(endpoint.requests) == 3
    metrics = "".join(replica.get("/metrics").text for replica in replicas)
    assert 'faqmatch_llm_doubts_total{kb="default",result="over_budget"}' in metrics
    tomorrow = llm_usage.today() + 1
    monkeypatch.setattr(llm_usage, "today", lambda: tomorrow)
    assert matched(first)["decided_by"] == "llm"


def test_replicas_share_verdicts_through_redis(endpoint):
    with servers.Redis() as redis, closing(SharedCache(redis.url, secret="key")) as cache:
        llm, options = Llm(LlmSettings.from_environment()), [Option(["I lost my card"], "Freeze it.")]
        verdict = LlmJudge(llm, shared=cache).verdict("card gone", options, "kb", 1)
        cache.flush()
        assert LlmJudge(llm, shared=cache).verdict("card gone", options, "kb", 0) == verdict == (0, 0.9)


def test_accepted_verdicts_decide_their_queries_without_a_call(endpoint, start, doubting):
    client, path = with_entries(start(), keep_queries=True), "/kbs/default/inbox/verdicts"
    near_miss, unsure, corrected = "close my loan account", "savings account closure", "end my savings account"
    for query, probability in (QUERY, 0.9), (QUERY, 0.9), (near_miss, 0.1), (unsure, 0.75), (corrected, 0.9):
        endpoint.reply = choosing("In the app.", probability)
        last = matched(client, query)
    client.post("/feedback", json={"request_id": last["request_id"], "id": "current"})
    (group,) = client.get(path).json()["entries"]
    listed = group["questions"] + group["counter_examples"]
    assert [(one["query"], one["count"]) for one in listed] == [(QUERY, 2), (near_miss, 1)]

    assert client.post(path, json={"accept": [one["id"] for one in listed]}).json()["changed"] == 2
    entry = client.get("/kbs/default/entries/savings").json()
    assert (entry["learned"], entry["learned_counter_examples"]) == ([QUERY], [near_miss])
    assert client.get(path).json()["queries"] == 0
    result = matched(client)
    assert (result["match"]["question"], result["decided_by"]) == (ENTRIES["savings"][0], "local")


def test_a_verdict_is_not_offered_while_feedback_calls_it_wrong(endpoint, start, doubting):
    client, path = with_entries(start(), keep_queries=True), "/kbs/default/inbox/verdicts"
    first, second = matched(client), matched(client)
    assert client.get(path).json()["queries"] == 1
    client.post("/feedback", json={"request_id": first["request_id"], "helpful": False})
    assert client.get(path).json()["queries"] == 0
    assert client.post(path, json={"accept": [second["request_id"]]}).json()["changed"] == 0


def test_a_dismissed_verdict_stays_out_when_its_question_is_asked_again(endpoint, start, doubting):
    client, path = with_entries(start(), keep_queries=True), "/kbs/default/inbox/verdicts"
    first = matched(client)
    assert client.get(path).json()["queries"] == 1
    client.post(path, json={"dismiss": [first["request_id"]]}).raise_for_status()
    matched(client)
    assert client.get(path).json()["queries"] == 0


def test_an_evaluation_asks_unless_it_is_told_not_to(endpoint, start, doubting):
    client, queries = with_entries(start()), [{"query": QUERY, "ids": ["savings"]}]
    for ask_llm in False, True:
        assert client.post("/kbs/default/evaluate", json={"queries": queries, "ask_llm": ask_llm}).is_success
        assert len(endpoint.requests) == ask_llm


def test_an_uploaded_file_neither_turns_the_llm_on_nor_raises_its_budget(start):
    client = with_entries(start(), verifier=None)
    export = client.get("/kbs/default/export").json()
    export["settings"] |= {"verifier": "llm", "llm_calls_per_day": 10**6, "threshold": 0.61}
    client.post("/kbs/default/import?mode=replace", files={"file": ("faq.json", json.dumps(export))}).raise_for_status()
    kept = client.get("/kbs/default/export").json()["settings"]
    assert (kept["verifier"], kept["llm_calls_per_day"], kept["threshold"]) == (None, 5_000, 0.61)
