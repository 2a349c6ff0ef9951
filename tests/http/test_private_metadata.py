"""Filters read private metadata, and nothing that a match key can call shows it."""

import pytest

ENTRY = {
    "questions": ["Can I cancel my order?"],
    "answer": "Yes, until it is packed.",
    "metadata": {"topic": ["orders"]},
    "private_metadata": {"Grumbles": ["we cancel if they shout"], "region": ["uk"], "source": ["backroom.xlsx"]},
}
QUERY = "can I cancel my order"


@pytest.fixture
def shop(start):
    client = start()
    client.put("/kbs/default", json={"verifier": None})
    client.put("/kbs/default/entries/7", json=ENTRY).raise_for_status()
    return client


def test_filters_read_it(shop):
    def matched(**options):
        return shop.post("/match", json={"query": QUERY, **options}).json()

    found = matched(filters={"region": "uk", "topic": "orders"})
    assert (found["match"]["metadata"], found.get("hint")) == (ENTRY["metadata"], None)
    assert matched(filters={"region": "ie"}, include_untagged=True)["candidates"] == []


def test_no_way_of_matching_shows_it(shop):
    azure = "/qnamaker/knowledgebases/default/generateAnswer"
    call = {"name": "match", "arguments": {"query": QUERY}}
    requests = [
        ("/match", {"query": QUERY, "explain": True}),
        ("/match/batch", {"queries": [QUERY, "cancel something"], "explain": True}),
        (azure, {"question": QUERY, "strictFilters": [{"name": "region", "value": "uk"}]}),
        (azure, {"qnaId": 7}),
        (
            "/language/:query-knowledgebases?projectName=default&deploymentName=production&api-version=2021-10-01",
            {"question": QUERY},
        ),
        ("/mcp", {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}),
    ]
    headers = {"Accept": "application/json, text/event-stream"}
    said = [shop.post(path, json=body, headers=headers).text for path, body in requests]
    assert all("until it is packed" in text for text in said), said
    said.append(shop.post("/match", json={"query": QUERY, "filters": {"grumbles": "x"}}).json()["hint"])
    assert not [text for text in said for secret in ("Grumbles", "shout", "backroom") if secret in text]


def test_no_hint_tells_a_right_guess_from_a_wrong_one(shop):
    coming = {"questions": ["Is there a sale?"], "valid_from": "2999-01-01", "private_metadata": {"region": ["mars"]}}
    shop.put("/kbs/default/entries/8", json=ENTRY | coming).raise_for_status()

    def hint(**filters):
        return shop.post("/match", json={"query": QUERY, "filters": filters}).json().get("hint")

    assert hint(region=["uk", "mars"]) is hint(region=["uk", "venus"]) is None
    assert hint(region="mars").replace("mars", "venus") == hint(region="venus")
    assert "'refunds'" in hint(topic=["orders", "refunds"])
