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
    exported = taught.get(f"{KB}/export", params={"format": format, "learned": True}).content
    taught.post("/kbs/copy/import", files={"file": (f"kb.{format}", exported)}).raise_for_status()
    assert_matched_and_hidden(taught, "copy")


def test_an_entry_needs_a_question_that_may_be_shown(taught):
    refused = taught.put(f"{KB}/entries/card-lost", json={"questions": [MESSAGE], "answer": "Ring us."})
    assert refused.status_code == 422
    assert "learned" in refused.text


@pytest.mark.parametrize("format", ["csv", "json"])
def test_an_export_leaves_customers_words_out_and_reading_it_back_loses_none(taught, format):
    action = {"action": "counter_examples", "queries": ["Bob Ames lost his library card"], "id": "card-lost"}
    taught.post(f"{KB}/inbox", json=action).raise_for_status()
    exported = taught.get(f"{KB}/export", params={"format": format})
    assert exported.headers["X-Learned-Left-Out"] == "2"
    assert "Quigley" not in exported.text and "Ames" not in exported.text
    report = taught.post(f"{KB}/import?mode=replace", files={"file": (f"kb.{format}", exported.content)}).json()
    assert report["changed"] == 0


@pytest.mark.parametrize("is_marked", [False, True])
def test_a_title_that_differs_from_the_message_only_in_its_form_is_the_one_shown(bank, is_marked):
    message, title = "DO YOU SELL GIFT VOUCHERS?!?!", "Do you sell gift vouchers?"
    entry = {"id": "gift", "questions": [message, title], "answer": "Yes."} | (
        {"learned": [message]} if is_marked else {}
    )
    bank.post(f"{KB}/inbox", json={"action": "entry", "queries": [message], "entry": entry}).raise_for_status()
    assert bank.get(f"{KB}/entries/gift").json()["learned"] == [message]
    for query in (message, title, "any gift vouchers"):
        assert bank.post("/match", json={"query": query}).json()["candidates"][0]["question"] == title


def test_an_admins_own_question_is_not_learned(bank):
    action = {"action": "phrasings", "queries": ["My plastic has gone"], "id": "card-lost", "learned": False}
    bank.post(f"{KB}/inbox", json=action).raise_for_status()
    entry = bank.get(f"{KB}/entries/card-lost").json()
    assert ("My plastic has gone" in entry["questions"], entry["learned"]) == (True, [])
