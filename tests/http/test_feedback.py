"""Feedback, the inbox and its actions, on both databases."""

import pytest
from tests.servers import FIXTURES

BANK = {"file": ("bank.csv", (FIXTURES / "bank.csv").read_bytes())}
VOUCHERS = [
    "do you sell gift vouchers for shops",
    "Do you sell gift vouchers for shops?",
    "do you sell gift vouchers for stores",
]
WEATHER = "what's the weather tomorrow"
READER = "I have lost my card reader"


def keeping(client):
    client.post("/kbs/default/import", files=BANK)
    client.patch("/kbs/default", json={"keep_queries": True})
    return client


@pytest.fixture
def client(start, database_url):
    return keeping(start(database_url))


def ask(client, query, **options):
    return client.post("/match", json={"query": query, **options}).json()


def answer(client, query):
    found = client.post("/match", json={"query": query}, headers={"X-Record": "false"}).json()["match"]
    return found and found["id"]


def groups(client):
    return client.get("/kbs/default/inbox").json()["groups"]


def waiting(client):
    return [[one["query"] for one in group["queries"]] for group in groups(client)]


def act(client, action, queries, **more):
    return client.post("/kbs/default/inbox", json={"action": action, "queries": queries, **more})


def labelled(client):
    return {one["query"]: one["ids"] for one in client.get("/kbs/default/queries").json()["queries"]}


def test_unanswered_queries_are_grouped_and_one_action_makes_them_an_entry(client):
    client.post("/match/batch", json={"queries": [WEATHER, "i lost my card", *VOUCHERS]})
    assert waiting(client) == [[VOUCHERS[0], VOUCHERS[2]], [WEATHER]]
    assert [(group["count"], bool(group["candidates"])) for group in groups(client)] == [(3, True), (1, True)]
    assert client.get("/kbs/default/inbox?offset=1&limit=1").json()["groups"] == groups(client)[1:]

    entry = {"id": "gift", "questions": ["Do you sell gift vouchers?"], "answer": "Tap Gifts."}
    assert act(client, "entry", VOUCHERS, entry=entry).json() == {"revision": 3}
    assert (answer(client, VOUCHERS[0]), waiting(client), labelled(client)) == ("gift", [[WEATHER]], {})


def test_feedback_changes_nothing_until_it_is_accepted(client):
    request_id = ask(client, "I need some dosh")["request_id"]
    for right in ("overdraft", "loan"):
        assert client.post("/feedback", json={"request_id": request_id, "id": right}).status_code == 200
    assert groups(client)[0]["queries"][0]["feedback"] == [{"id": "loan", "count": 1}]
    assert (answer(client, "I need some dosh"), labelled(client)) == (None, {})

    queries = ["I need some dosh", "i need some DOSH!", "lend me a grand"]
    assert [act(client, "phrasings", queries, id="loan").json()["revision"] for _ in range(2)] == [3, 3]
    assert client.get("/kbs/default/entries/loan").json()["questions"][1:] == ["I need some dosh", "lend me a grand"]
    assert (answer(client, "I need some dosh"), labelled(client)) == ("loan", {"I need some dosh": ["loan"]})
    assert waiting(client) == []


def test_a_wrong_answer_is_ruled_out_and_a_right_one_is_labelled(client):
    client.patch("/kbs/default", json={"threshold": 0.3, "verifier": None})
    client.post("/feedback", json={"query": "i lost my card", "id": "card-lost"})
    client.post("/feedback", json={"query": READER, "id": None})
    found = [(group["confirmed"], group["queries"][0]["answered_id"]) for group in groups(client)]
    assert (waiting(client), found) == ([[READER], ["i lost my card"]], [(False, "card-lost"), (True, "card-lost")])

    assert act(client, "counter_examples", [READER], id="card-lost").json() == {"revision": 4}
    assert act(client, "label", ["i lost my card"], id="card-lost").json() == {"revision": 4}
    assert answer(client, READER) != answer(client, "i lost my card") == "card-lost"
    assert labelled(client) == {READER: [], "i lost my card": ["card-lost"]}

    act(client, "phrasings", [READER], id="card-lost")
    assert client.get("/kbs/default/entries/card-lost").json()["counter_examples"] == []


def test_a_group_describes_the_entries_that_feedback_names_while_they_exist(bank):
    keeping(bank)
    bank.post("/feedback", json={"query": WEATHER, "id": "loan"})
    assert [(one["id"], one["question"]) for one in groups(bank)[0]["named"]] == [
        ("loan", "Can I get a personal loan?")
    ]
    bank.delete("/kbs/default/entries/loan")
    assert groups(bank)[0]["named"] == []


def test_a_request_id_works_at_once_on_another_replica(client, start, database_url):
    other = start(database_url)
    results = client.post("/match/batch", json={"queries": ["i lost my card", READER]}).json()["results"]
    assert other.post("/feedback", json={"request_id": results[1]["request_id"], "id": None}).status_code == 200
    assert waiting(other) == [[READER]]


def test_a_dismissed_query_returns_only_with_feedback(start):
    client = keeping(start())
    ask(client, WEATHER)
    act(client, "dismiss", [WEATHER])
    ask(client, WEATHER.upper())
    assert waiting(client) == []
    client.post("/feedback", json={"query": WEATHER, "id": "contact"})
    assert len(waiting(client)) == 1


def test_a_match_key_gives_feedback_in_its_own_kb_alone(bank):
    key = bank.post("/keys", json={"name": "bot", "role": "match", "kb": "default"}).json()["key"]
    bank.put("/kbs/other")
    sent = ({"kb": kb, "query": WEATHER, "id": None} for kb in ("default", "other"))
    statuses = [bank.post("/feedback", json=one, headers={"Authorization": f"Bearer {key}"}) for one in sent]
    assert [response.status_code for response in statuses] == [200, 403]


def test_what_is_refused_leaves_the_inbox_as_it_was(client, monkeypatch):
    monkeypatch.setattr("faqmatch_api.http.routes.feedback._ROW_WAIT_SECONDS", 0)
    ask(client, WEATHER)
    entry, stored = {"questions": [WEATHER], "answer": "Rain."}, [WEATHER, "my card was stolen"]
    refused = [
        (client.post("/feedback", json={"request_id": "0" * 32, "id": None}), 404, "unknown_request"),
        (client.post("/feedback", json={"query": "a", "id": "nothing"}), 422, "unknown_entry"),
        (client.post("/feedback", json={"query": "a", "id": None, "kb": "other"}), 404, "unknown_kb"),
        (client.post("/feedback", json={"query": "a" * 20_001, "id": None}), 422, "text_too_long"),
        (client.post("/feedback", json={"query": "a\0", "id": None}), 422, "invalid_input"),
        (client.post("/feedback", json={"query": "a"}), 422, "invalid_input"),
        (client.post("/feedback", json={"id": None}), 422, "invalid_input"),
        (client.post("/feedback", json={"request_id": "\0", "id": None}), 422, "invalid_input"),
        (act(client, "phrasings", [WEATHER]), 422, "invalid_input"),
        (act(client, "dismiss", [WEATHER], entry=entry), 422, "invalid_input"),
        (act(client, "label", ["\0"]), 422, "invalid_input"),
        (act(client, "label", [WEATHER], id="nothing"), 422, "unknown_entry"),
        (act(client, "phrasings", [WEATHER], id="nothing"), 404, "unknown_entry"),
        (act(client, "phrasings", stored, id="loan"), 409, "stored_question"),
        (act(client, "counter_examples", stored, id="card-lost"), 409, "stored_question"),
        (act(client, "entry", [WEATHER], entry={**entry, "id": "loan"}), 409, "conflict"),
        (client.get(f"/kbs/default/traffic?days={10**30}"), 422, "invalid_input"),
        (client.get("/kbs/other/inbox"), 404, "unknown_kb"),
        (client.delete("/kbs/other/inbox"), 404, "unknown_kb"),
    ]
    assert [(response.status_code, response.json()["code"]) for response, *_ in refused] == [one[1:] for one in refused]
    assert (waiting(client), client.get("/kbs/default").json()["revision"]) == ([[WEATHER]], 2)


def test_traffic_is_counted_without_text_and_without_trials(start, database_url):
    one, other = start(database_url), start(database_url)
    one.post("/kbs/default/import", files=BANK)
    for client in (one, other):
        for query in ("i lost my card", WEATHER):
            request_id = ask(client, query, min_revision=1)["request_id"]
        assert answer(client, "I cannot log in") == "password"
        traffic = client.get("/kbs/default/traffic").json()
    assert [sum(hour[name] for hour in traffic["hours"]) for name in ("answer", "suggest", "none")] == [2, 0, 2]
    assert traffic["most_asked"] == [{"id": "card-lost", "question": "I have lost my card", "answered": 2}]
    assert traffic["never_asked_total"] == one.get("/kbs/default").json()["entries"] - 1
    assert waiting(one) == []
    assert one.post("/feedback", json={"request_id": request_id, "id": None}).json()["code"] == "queries_not_kept"


def test_labelled_queries_come_from_a_file(bank):
    def upload(text):
        return bank.post("/kbs/default/queries/import", files={"file": ("queries.csv", text)}).json()

    assert upload("query,id\nlost it,nothing\n")["code"] == "unknown_entry"
    assert upload("query,id\nlost it,card-lost\nhello,\n") == {"total": 2}
    assert labelled(bank) == {"lost it": ["card-lost"], "hello": []}


def test_a_labelled_query_that_has_become_a_phrasing_is_not_scored(bank):
    queries = [{"query": text, "ids": ["card-lost"]} for text in ("my card was nicked", "a thief has my card")]
    bank.post("/kbs/default/queries", json={"queries": queries})
    assert bank.post("/kbs/default/evaluate", json={}).json()["queries"] == 2
    bank.post("/kbs/default/inbox", json={"action": "phrasings", "id": "card-lost", "queries": ["My card was nicked!"]})
    assert bank.post("/kbs/default/evaluate", json={}).json()["queries"] == 1
