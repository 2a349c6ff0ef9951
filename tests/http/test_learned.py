"""A question that a customer wrote is matched, and never shown to another customer."""

import pytest

from faqmatch.kb import state

KB = "/kbs/default"
MESSAGE = "Annabelle Quigley here, some lout pinched my plastic"


@pytest.fixture
def taught(bank):
    bank.patch(KB, json={"keep_queries": True})
    bank.post("/match", json={"query": MESSAGE})
    bank.post(f"{KB}/inbox", json={"action": "phrasings", "queries": [MESSAGE], "id": "card-lost"}).raise_for_status()
    return bank


def assert_matched_and_hidden(client, kb="default"):
    for query in ("some lout pinched my plastic", "a lout pinched my plastic, Quigly here", "Anabelle lout plastic"):
        response = client.post("/match", json={"query": query, "kb": kb, "explain": True, "top_k": 50})
        assert response.json()["candidates"][0]["id"] == "card-lost"
        assert "annabel" not in response.text.lower()
        assert "quigley" not in response.text.lower()


def test_an_accepted_message_is_matched_and_not_shown(taught):
    assert taught.get(f"{KB}/entries/card-lost").json()["learned"] == [MESSAGE]
    assert_matched_and_hidden(taught)


def test_a_client_that_does_not_know_the_mark_leaves_it(taught):
    entry = taught.get(f"{KB}/entries/card-lost").json()
    taught.put(f"{KB}/entries/card-lost", json={"questions": entry["questions"][::-1], "answer": "Ring us."})
    assert_matched_and_hidden(taught)


def test_a_question_that_is_marked_later_is_hidden_in_a_large_kb_too(bank, monkeypatch):
    entry = {"questions": ["I have lost my card", MESSAGE], "answer": "Ring us."}
    bank.put(f"{KB}/entries/card-lost", json=entry)
    monkeypatch.setattr(state, "REBUILT_UP_TO", 10)
    bank.put(f"{KB}/entries/card-lost", json=entry | {"learned": [MESSAGE]})
    assert_matched_and_hidden(bank)


@pytest.mark.parametrize("format", ["csv", "xlsx", "json"])
def test_an_export_keeps_the_mark(taught, format):
    exported = taught.get(f"{KB}/export", params={"format": format}).content
    taught.post("/kbs/copy/import", files={"file": (f"kb.{format}", exported)}).raise_for_status()
    assert_matched_and_hidden(taught, "copy")


def test_an_entry_needs_a_question_that_may_be_shown(taught):
    refused = taught.put(f"{KB}/entries/card-lost", json={"questions": [MESSAGE], "answer": "Ring us."})
    assert refused.status_code == 422
    assert "learned" in refused.text
