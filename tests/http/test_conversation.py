"""Context over HTTP, and what of a conversation reaches the inbox."""

AFTER_OPENING = {"previous_id": "account-open"}


def test_a_batch_takes_a_context(bank):
    request = {"queries": ["how do I close it?", "I forgot my PIN"], "context": AFTER_OPENING}
    results = bank.post("/match/batch", json=request).json()["results"]
    assert [result["match"]["id"] for result in results] == ["account-close", "pin-forgotten"]
    assert [result["reason"] == "follow_up" for result in results] == [True, False]


def test_the_inbox_gets_no_follow_up_no_small_talk_and_no_message_whose_parts_were_answered(bank):
    bank.patch("/kbs/default", json={"keep_queries": True})
    messages = ["can I do that on the moon?", "how do I close it?", "hello", "thanks, bye", "do you sell gold bars?"]
    results = bank.post("/match/batch", json={"queries": messages, "context": AFTER_OPENING}).json()["results"]
    bank.post("/match", json={"query": "How do I change my PIN? And how do I get a bank statement?"})
    bank.post("/feedback", json={"request_id": results[0]["request_id"], "id": "card-abroad"}).raise_for_status()
    groups = bank.get("/kbs/default/inbox").json()["groups"]
    assert [one["query"] for group in groups for one in group["queries"]] == ["do you sell gold bars?"]
