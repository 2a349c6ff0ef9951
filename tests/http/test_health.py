"""The health check, the order of the inbox, and phrasings that were learned in their masked form."""

from concurrent.futures import ThreadPoolExecutor
from unittest.mock import patch

import pytest
from tests.servers import wait_until

from faqmatch.curation import inbox
from faqmatch.curation.answer_sections import sections_of
from faqmatch.curation.similar_entries import similar_entries
from faqmatch.store.customer_queries import read_vectors
from faqmatch_index.models import CrossEncoder, Encoder

KB = "/kbs/default"


@pytest.fixture
def client(start):
    client = start()
    client.put(KB, json={"keep_queries": True})
    return client


def add(client, entry_id, *questions, answer=None, **more):
    entry = {"id": entry_id, "questions": questions, "answer": answer or f"About {entry_id}.", **more}
    client.post(f"{KB}/entries", json=entry).raise_for_status()


def findings(client):
    found = client.get(f"{KB}/health").json()["findings"]
    return [(one["kind"], *sorted(entry["id"] for entry in one["entries"])) for one in found]


def first_queries(client):
    return [group["queries"][0]["query"] for group in client.get(f"{KB}/inbox").json()["groups"]]


def test_an_empty_and_a_sound_faq_have_no_findings(client):
    assert findings(client) == []
    add(client, "loan", "Can I get a personal loan?", prompts=[{"text": "Rate", "id": "rate"}])
    add(client, "rate", "What does it cost?", context_only=True)
    add(client, "card", "I have lost my card", "My card was stolen")
    assert findings(client) == []


def test_one_answer_makes_duplicates_of_loosely_reworded_questions_unless_it_says_little(client):
    add(client, "refund", "How do I get a refund?", answer="Send it back within 30 days.")
    add(client, "money", "Can I have my money back?", answer="Send it back within 30 days.")
    add(client, "abroad", "Do you ship abroad?", answer="Yes.")
    add(client, "sunday", "Do you deliver on Sundays?", answer="Yes.")
    assert findings(client) == [("duplicate", "money", "refund")]


def test_the_findings_do_not_depend_on_how_many_phrasings_are_compared_at_once(bank):
    add(bank, "gone", "My card has gone missing", "Are you open on Sundays?", "I have lost my bank card")
    add(bank, "shut", "How can I close my account?")
    snapshot = bank.app.state.service.kbs.served("default").snapshot
    with patch("faqmatch.curation.similar_entries._ROWS_AT_ONCE", 7):
        in_small_blocks = similar_entries(snapshot)
    assert in_small_blocks[0] and in_small_blocks == similar_entries(snapshot)


def test_a_check_after_an_edit_verifies_no_pair_again(client):
    add(client, "close", "How do I close my account?")
    add(client, "shut", "How can I close my account?")
    before = findings(client)
    add(client, "card", "I have lost my card")
    with patch.object(CrossEncoder, "logits", None):
        assert findings(client) == before == [("conflict", "close", "shut")]


def test_unanswered_queries_are_encoded_before_the_inbox_is_read(client):
    add(client, "card", "I have lost my card")
    client.post("/match", json={"query": "do you sell walruses"})
    kbs = client.app.state.service.kbs

    def vectors():
        with kbs.store.reading("default") as stored:
            return read_vectors(stored, ["unanswered"], kbs.served("default").snapshot.models.encoder.fingerprint)

    wait_until(vectors)
    with patch.object(Encoder, "encode_many", None):
        assert first_queries(client) == ["do you sell walruses"]


def test_duplicates_conflicts_and_dead_ends_are_found_the_gravest_first(client):
    add(client, "open", "When are you open?", answer="From nine.")
    add(client, "hours", "At what times are you open?", answer="From nine.")
    add(client, "close", "How do I close my account?", prompts=[{"text": "Fee", "id": "fee"}])
    add(client, "shut", "How can I close my account?")
    add(client, "fee", "Is there a fee?", enabled=False)
    add(client, "orphan", "And on Sundays?", context_only=True)
    expected = [
        ("conflict", "close", "shut"),
        ("dead_prompt", "close", "fee"),
        ("unreachable", "orphan"),
        ("duplicate", "hours", "open"),
    ]
    assert findings(client) == expected
    page = client.get(f"{KB}/health", params={"offset": 3, "limit": 2}).json()
    assert ([one["kind"] for one in page["findings"]], page["total"]) == (["duplicate"], 4)


def test_an_unfilled_placeholder_is_found_but_not_one_in_code(client):
    add(client, "greet", "Who am I talking to?", answer="Hello {first_name}, I am the bot.")
    add(client, "api", "How do I fetch a user?", answer="Call `/users/{id}`.")
    (found,) = client.get(f"{KB}/health").json()["findings"]
    assert (found["kind"], found["entries"][0]["id"], found["placeholder"]) == ("placeholder", "greet", "{first_name}")


def test_entries_are_compared_once_for_each_revision(client):
    add(client, "close", "How do I close my account?")
    add(client, "shut", "How can I close my account?")
    with patch("faqmatch.curation.health.similar_entries", wraps=similar_entries) as compare:
        assert findings(client) == findings(client) == [("conflict", "close", "shut")]
        client.delete(f"{KB}/entries/shut").raise_for_status()
        assert findings(client) == []
    assert compare.call_count == 2


def test_one_kbs_comparison_does_not_hold_up_anothers(client):
    add(client, "close", "How do I close my account?")
    client.put("/kbs/other").raise_for_status()
    client.put("/kbs/other/entries/a", json={"questions": ["Where can I park?"], "answer": "Here."}).raise_for_status()

    def compare_the_other_meanwhile(snapshot):
        if snapshot.kb == "default":
            assert pool.submit(client.get, "/kbs/other/health").result(30).json()["total"] == 0
        return similar_entries(snapshot)

    with ThreadPoolExecutor(1) as pool, patch("faqmatch.curation.health.similar_entries", compare_the_other_meanwhile):
        assert findings(client) == []


def test_a_phrasing_that_belongs_to_another_entry_can_be_moved(client):
    add(client, "loan", "Can I get a personal loan?", "I have lost my bank card somewhere")
    add(client, "card", "I have lost my card", "My card is missing")
    add(client, "hours", "When are you open?")
    (found,) = client.get(f"{KB}/health").json()["findings"]
    assert (found["questions"][0], found["movable"]) == ("I have lost my bank card somewhere", True)
    assert [entry["id"] for entry in found["entries"]] == ["loan", "card"]


@pytest.mark.parametrize(
    ("answer", "questions"),
    [
        ("Yes, you can.\n\n**What does it cost?**\nIt costs five pounds a month.", ["What does it cost?"]),
        (
            "Yes. How long does it take? It takes about three days. Can I cancel it? Yes, at any time you like.",
            ["How long does it take?", "Can I cancel it?"],
        ),
        ("Freeze it in the app. Need more help? Ring us at any time of day.", []),
        ("## Steps\nOpen the app and tap on Cards.\n## Notes\nIt takes about three days.", []),
    ],
)
def test_an_answer_is_split_only_where_it_asks_new_questions(answer, questions):
    assert [section.question for section in sections_of("Can I?", answer)[1:]] == questions


def test_the_inbox_puts_first_what_teaches_most(client):
    add(client, "card", "I have lost my card")
    add(client, "hours", "When are you open?")
    rain, bread, covered = "is it going to rain", "how do I bake bread", "do you sell gold"
    client.post("/match/batch", json={"queries": [covered] * 5 + [rain] * 4 + [bread]})
    for _ in range(2):
        client.post("/feedback", json={"query": "I have lost my card!", "id": None})
    assert first_queries(client) == [covered, rain, "I have lost my card!", bread]

    add(client, "gold", covered)
    assert first_queries(client)[:2] == [rain, "I have lost my card!"]
    answered = {one["queries"][0]["query"]: one["answered_now"] for one in client.get(f"{KB}/inbox").json()["groups"]}
    assert (answered[bread], answered[covered]) == (False, True)


def test_a_large_group_costs_the_inbox_only_a_few_matches(client):
    add(client, "hours", "When are you open?")
    asked = [f"do you sell gold coins and gold bars{' please' * count}" for count in range(12)]
    client.post("/match/batch", json={"queries": asked})
    add(client, "gold", *asked)
    with patch.object(inbox, "match_again", wraps=inbox.match_again) as matches:
        groups = client.get(f"{KB}/inbox?limit=1").json()["groups"]
    assert (len(groups[0]["queries"]) > 5, groups[0]["answered_now"], matches.call_count) == (True, True, 5)


def test_a_subject_that_several_ask_about_comes_before_a_stray_message(client):
    add(client, "hours", "When are you open?")
    parking = ["is there parking for visitors", "where can I park my car", "do you have a car park"]
    client.post("/match/batch", json={"queries": ["how do I bake bread", *parking]})
    assert first_queries(client)[0] in parking


def test_a_masked_phrasing_answers_its_message_but_not_one_about_a_stored_code(client):
    def answer(query):
        found = client.post("/match", json={"query": query}).json()["match"]
        return found and found["id"]

    add(client, "status", "Where is my order?")
    add(client, "disk", "What is error 100200300 about?")
    learned = ["[email] ref [number] any news", "what does error [number] mean"]
    client.post(f"{KB}/inbox", json={"action": "phrasings", "id": "status", "queries": learned})
    assert answer("ann@example.com ref 4929 1234 5678 any news") == "status"
    assert answer("what does error 100200300 mean") != "status"
