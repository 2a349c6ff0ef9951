"""The review, votes, the report, and test questions that carry what the customer's bot sent."""

import json

import pytest
from sqlalchemy import update

from faqmatch.entries import LabelledQuery
from faqmatch.errors import InvalidInputError
from faqmatch.formats import read_queries, write_queries
from faqmatch.store import tables

KB = "/kbs/default"
FAQ = """id,question,answer
card,I have lost my card,Freeze it.
hours,What are your opening hours?,Nine to five.
"""
LOST, HOURS, DELIVERY, WEATHER = (
    "I have lost my card",
    "What are your opening hours?",
    "What does delivery cost?",
    "rain",
)
DE, UK = {"country": ["de"]}, {"country": ["uk"]}


def shop(client, keep_queries=True):
    client.put(KB, json={"keep_queries": keep_queries, "verifier": None})
    client.post(f"{KB}/import", files={"file": ("faq.csv", FAQ)})
    for name, tags in (("de", DE), ("uk", UK)):
        entry = {"questions": [DELIVERY], "answer": f"The price in {name}.", "metadata": tags}
        client.put(f"{KB}/entries/{name}", json=entry).raise_for_status()
    return client


@pytest.fixture
def client(start):
    return shop(start())


def ask(client, query, **options):
    return client.post("/match", json={"query": query, **options}).json()["request_id"]


def stored(client):
    return [LabelledQuery(**one) for one in client.get(f"{KB}/queries").json()["queries"]]


def waiting(client):
    return [one for group in client.get(f"{KB}/inbox").json()["groups"] for one in group["queries"]]


def judge(client, request_id, right):
    return client.post(f"{KB}/review", json={"request_id": request_id, "right": right}).json()


def test_verdicts_measure_the_answers_and_become_test_questions(start, database_url):
    client = shop(start(database_url))
    right, wrong, unanswered = ask(client, DELIVERY, filters=DE), ask(client, LOST), ask(client, WEATHER)
    client.post("/feedback", json={"query": HOURS, "helpful": True})
    assert {one["request_id"] for one in client.get(f"{KB}/review").json()["answers"]} == {right, wrong}
    assert judge(client, unanswered, True)["code"] == "unknown_request"

    judge(client, right, True)
    undo = judge(client, wrong, False)["undo"]
    review = client.get(f"{KB}/review").json()
    assert (review["answers"], review["offer"], review["verdicts_needed"]) == ([], None, 18)
    assert review["measured"]["share_right"] == pytest.approx({"value": 0.5, "low": 0.0945, "high": 0.9055}, abs=1e-4)
    assert stored(client) == [LabelledQuery(LOST, wrong_ids=("card",)), LabelledQuery(DELIVERY, ("de",), filters=DE)]
    assert {one["query"]: one["unhelpful"] for one in waiting(client)} == {LOST: 1, WEATHER: 0, HOURS: 0}

    client.post(f"{KB}/undo", json=undo).raise_for_status()
    assert [one["request_id"] for one in client.get(f"{KB}/review").json()["answers"]] == [wrong]
    assert len(stored(client)) == 1 and LOST not in [one["query"] for one in waiting(client)]
    client.delete(f"{KB}/inbox")
    assert client.get(f"{KB}/report").json()["current"]["quality"]["reviewed"] == 1


def test_the_review_offers_a_threshold_until_the_models_change(client):
    def review(max_wrong=0.05):
        return client.get(f"{KB}/review", params={"max_wrong": max_wrong}).json()

    client.patch(KB, json={"threshold": 0})
    results = client.post("/match/batch", json={"queries": [LOST] * 30 + ["i lost my bicycle"] * 10})
    for result in results.json()["results"]:
        judge(client, result["request_id"], result["reason"] == "exact_match")
    assert review()["offer"] == pytest.approx({"threshold": 1, "answers_kept": 0.75, "certainty": 0.8}, abs=0.01)
    assert review(0.5)["offer"]["threshold"] == 0
    client.patch(KB, json={"threshold": 1})
    assert review(0.5)["offer"]["threshold"] == 1
    client.patch(KB, json={"ranker": "soft_cardinality"})
    assert (review()["offer"], review()["measured"]["reviewed"]) == (None, 40)


def test_right_answers_raise_no_threshold_and_vouch_for_no_lower_one(client):
    client.patch(KB, json={"threshold": 1e-6})
    for result in client.post("/match/batch", json={"queries": [LOST, "i lost my bicycle"] * 10}).json()["results"]:
        judge(client, result["request_id"], True)
    assert client.get(f"{KB}/review").json()["offer"]["threshold"] == 1e-6
    client.patch(KB, json={"threshold": 0})
    review = client.get(f"{KB}/review").json()
    assert (review["offer"], review["verdicts_needed"]) == (None, 20)


def test_a_follow_up_is_reviewed_and_tested_with_its_previous_turn(client):
    more = {"questions": ["And on Sundays?"], "answer": "Closed.", "context_only": True}
    client.put(f"{KB}/entries/sunday", json=more)
    prompts = [{"text": "And on Sundays?", "id": "sunday"}]
    client.put(f"{KB}/entries/hours", json={"questions": [HOURS], "answer": "Nine to five.", "prompts": prompts})
    context = {"previous_id": "hours", "previous_query": "hours? mail jo@example.com"}
    judge(client, ask(client, "And on Sundays?", context=context), True)
    assert stored(client)[0].context.model_dump() == {"previous_id": "hours", "previous_query": "hours? mail [email]"}
    assert client.post(f"{KB}/evaluate", json={}).json()["coverage"] == 1


@pytest.mark.parametrize("keep_queries", [True, False])
def test_votes_are_counted_once_for_each_reply(start, database_url, keep_queries):
    client = shop(start(database_url), keep_queries)
    first, second = ask(client, LOST), ask(client, LOST)
    votes = [{"request_id": first, "helpful": helpful} for helpful in (True, False, False)]
    votes += [{"request_id": second, "helpful": True, "id": None}, {"query": DELIVERY, "filters": UK, "helpful": False}]
    statuses = {client.post("/feedback", json=vote).json()["status"] for vote in votes}
    assert statuses == {"pending" if keep_queries else "counted"}
    report = client.get(f"{KB}/report").json()
    assert (report["helpful"], report["unhelpful"]) == (1, 2)
    rows = [(one["id"], one["answered"], one["helpful"], one["unhelpful"]) for one in report["voted_down"]]
    assert rows == [("uk", 0, 0, 1), ("card", 2, 1, 1)]


def test_an_id_is_a_vote_only_on_an_answer(client):
    for query, entry_id in ((WEATHER, "card"), (WEATHER, None), (HOURS, "card"), (LOST, "card")):
        client.post("/feedback", json={"request_id": ask(client, query), "id": entry_id}).raise_for_status()
    report = client.get(f"{KB}/report").json()
    assert (report["helpful"], report["unhelpful"]) == (1, 1)


def test_a_vote_against_an_answer_does_not_say_that_no_entry_fits(client):
    client.post("/feedback", json={"request_id": ask(client, "i lost my bicycle", threshold=0), "helpful": False})
    assert [(one["feedback"], one["unhelpful"]) for one in waiting(client)] == [([], 1)]
    client.post(f"{KB}/inbox", json={"action": "counter_examples", "queries": ["i lost my bicycle"], "id": "card"})
    assert (waiting(client), stored(client)) == ([], [])


def test_the_report_compares_two_periods_and_a_viewer_can_only_read_it(client):
    ask(client, LOST)
    client.get(f"{KB}/traffic")
    with client.app.state.service.database.writing() as connection:
        connection.execute(update(tables.outcome_counts).values(hour=tables.outcome_counts.c.hour - 7 * 24))
    gold = "do you sell gold bars"
    for query in (
        LOST,
        HOURS,
        gold,
        gold.upper(),
        gold,
        "who won the match",
        "let me talk to a human",
        "that didn't help",
    ):
        ask(client, query)
    viewer = {"Authorization": "Bearer " + client.post("/keys", json={"name": "lead", "role": "viewer"}).json()["key"]}
    report = client.get(f"{KB}/report", headers=viewer).json()
    now, before = report["current"], report["previous"]
    assert (now["questions"], now["answered"], now["handed_over"]) == (8, 2 / 8, 2 / 8)
    assert (before["questions"], before["answered"], before["end"]) == (1, 1, now["start"])
    assert report["gaps"] == [{"count": 3, "queries": [gold]}, {"count": 1, "queries": ["who won the match"]}]
    assert {client.get(f"{KB}/{path}", headers=viewer).status_code for path in ("review", "inbox", "llm-calls")} == {
        403
    }

    client.put(f"{KB}/entries/gold", json={"questions": [gold], "answer": "No."})
    assert [gap["count"] for gap in client.get(f"{KB}/report").json()["gaps"]] == [1]
    assert client.get(f"{KB}/report?days=14").json()["previous"]["answered"] is None


def test_one_question_has_a_label_for_each_audience(start, database_url):
    client = shop(start(database_url))
    queries = [{"query": DELIVERY, "ids": [name], "filters": {"country": name}} for name in ("de", "uk")]
    assert client.post(f"{KB}/queries", json={"queries": queries}).json() == {"total": 2}
    figures = client.post(f"{KB}/evaluate", json={}).json()
    assert (figures["queries"], figures["top_1"], figures["failures"]) == (2, 1, [])

    moved = {**queries[0], "filters": UK}
    assert client.patch(f"{KB}/queries", json={"remove": queries[:1], "add": [moved]}).json()["code"] == "query_exists"
    before, undo = (
        stored(client),
        client.patch(f"{KB}/queries", json={"remove": queries, "add": [moved]}).json()["undo"],
    )
    assert client.patch(f"{KB}/queries", json={"remove": queries}).json()["code"] == "stale_query"
    (failure,) = client.post(f"{KB}/evaluate", json={}).json()["failures"]
    assert (failure["fault"], failure["best"]["id"], failure["labelled"]["filters"]) == ("wrong_answer", "uk", UK)
    client.post(f"{KB}/undo", json=undo)
    assert stored(client) == before


def test_the_inbox_keeps_audiences_apart(client):
    for name, tags in (("de", DE), ("uk", UK)):
        client.post("/feedback", json={"request_id": ask(client, DELIVERY, filters=tags), "id": name})
    client.post("/feedback", json={"query": WEATHER, "filters": DE, "include_untagged": True, "id": None})
    found = [(one["filters"], one["include_untagged"]) for one in waiting(client)]
    assert found == [(DE, True), (DE, False), (UK, False)]
    client.post(f"{KB}/inbox", json={"action": "label", "queries": [DELIVERY], "id": "de", "filters": DE})
    client.post(f"{KB}/inbox", json={"action": "label", "queries": [WEATHER]})
    assert [one["filters"] for one in waiting(client)] == [UK]
    weather = LabelledQuery(WEATHER, filters=DE, include_untagged=True)
    assert stored(client) == [LabelledQuery(DELIVERY, ("de",), filters=DE), weather]


def test_a_preview_asks_as_each_audience_does(client):
    def changes(entry):
        document = client.get(f"{KB}/export").json()
        document["entries"] = [one | entry if one["id"] == "uk" else one for one in document["entries"]]
        file = {"file": ("faq.json", json.dumps(document))}
        return client.post(f"{KB}/import?dry_run=true", files=file).json()["answers"]

    assert [one["filters"] for one in changes({"answer": "It is free."})["changes"]] == [UK]
    client.post(f"{KB}/queries", json={"queries": [{"query": DELIVERY, "ids": ["uk"], "filters": UK}]})
    assert [changes(entry)["worse"] for entry in ({"answer": "It is free."}, {"metadata": {"country": "ie"}})] == [0, 1]


def test_a_file_of_test_questions_holds_filters_and_previous_turns():
    text = "Previous question,Question,ID,Filters,Include untagged\nHours?,and sundays,a,country: de|at; plan=pro,yes\n"
    filters, context = {"country": ["de", "at"], "plan": ["pro"]}, {"previous_query": "Hours?"}
    queries = [LabelledQuery("and sundays", ("a",), filters=filters, include_untagged=True, context=context)]
    assert read_queries(text.encode(), "queries.csv") == queries
    queries += [LabelledQuery("why", wrong_ids=("a", "b"), context={"previous_id": "c"}), LabelledQuery("hello")]
    assert read_queries(write_queries(queries), "queries.csv") == queries
    with pytest.raises(InvalidInputError, match=r"row 2.*not understood"):
        read_queries(b"query,id,filters\nwhy,a,germany\n", "queries.csv")


def test_a_json_export_carries_the_settings(start):
    client = start()
    settings = {"language": "de", "languages": ["en"], "threshold": 0.61, "verifier": None, "keep_queries": True}
    client.put("/kbs/old", json=settings)
    english = {"en": {"questions": ["Where can I park?"], "answer": "Behind."}}
    client.put(
        "/kbs/old/entries/a", json={"questions": ["Wo kann ich parken?"], "answer": "Hinten.", "translations": english}
    )
    exported = client.get("/kbs/old/export")

    def imported(kb, data=exported.content, **options):
        response = client.post(f"/kbs/{kb}/import", params=options, files={"file": ("faq.json", data)})
        return client.get(f"/kbs/{kb}/export").json() if response.is_success else response.json()

    assert imported("new") == exported.json()
    client.patch("/kbs/new", json={"threshold": 0.9, "keep_queries": False})
    assert imported("new")["settings"]["threshold"] == 0.9
    assert imported("new", mode="replace")["settings"] == exported.json()["settings"] | {"keep_queries": False}
    assert "threshold" in imported("bad", exported.content.replace(b"0.61", b"61"))["cause"]

    key = client.post("/keys", json={"name": "team", "role": "admin", "kb": "new"}).json()["key"]
    client.headers["Authorization"] = f"Bearer {key}"
    other_model = exported.content.replace(b'"encoder": null', b'"encoder": "some/model"')
    assert imported("new", other_model, mode="replace")["code"] == "forbidden"
