import csv
from pathlib import Path

import pytest

from faqmatch import Entry

with Path(__file__).with_name("shop_queries.csv").open(newline="") as file:
    CASES = [tuple(row.values()) for row in csv.DictReader(file)]


@pytest.mark.parametrize(("query", "right"), [(query, right) for query, right, _ in CASES if right])
def test_a_rewording_a_typo_or_a_greeting_is_answered(shop, query, right):
    result = shop.match(query)
    assert (result.outcome, result.candidates[0].id) == ("answer", right)


@pytest.mark.parametrize(("query", "reason"), [(query, kind) for query, right, kind in CASES if not right])
def test_a_near_miss_is_not_answered_at_any_threshold(shop, query, reason):
    result = shop.match(query, threshold=0)
    assert (result.match, result.reason) == (None, reason)


@pytest.mark.parametrize(
    ("one", "other", "query"),
    [
        ("How do I turn on reminders?", "How do I turn off reminders?", "enable reminders"),
        ("What does fault F12 mean?", "What does fault F21 mean?", "it shows fault f12"),
        ("How do I convert PDF to Word?", "How do I convert Word to PDF?", "turn a pdf into word"),
        ("I did not get the letter", "I got the letter", "I never got the letter"),
    ],
)
def test_of_two_twins_the_one_that_agrees_is_answered(matcher_of, one, other, query):
    result = matcher_of({"one": one, "other": other, "third": "Where can I park?"}).match(query)
    assert (result.outcome, result.candidates[0].id) == ("answer", "one")


@pytest.mark.parametrize(
    ("stored", "query", "reason"),
    [
        ("Which tickets are refundable?", "Which tickets are non-refundable?", "negation"),
        ("Can a child under 12 fly alone?", "Can a child over 12 fly alone?", "opposite_word"),
        ("Where is Terminal 2?", "where is terminal one", "other_number"),
    ],
)
def test_a_small_word_can_make_another_question(matcher_of, stored, query, reason):
    assert matcher_of({"stored": stored, "park": "Where can I park?"}).match(query).reason == reason


def test_a_tie_is_the_reason_also_where_nothing_fits(matcher_of):
    result = matcher_of({"one": "Where can I park?", "other": "Where can I park?"}).match("who won the final?")
    assert (result.outcome, result.reason) == ("none", "tie")


def test_asking_to_buy_is_not_the_opposite_of_asking_whether_they_sell(matcher_of):
    assert matcher_of({"gold": "Do you sell gold?"}).match("can I buy gold from you").outcome == "answer"


def test_a_number_is_a_detail_where_an_entrys_own_phrasings_vary(matcher_of):
    table = Entry("table", ("Book a table for 2 people", "Book a table for 6 people"), "Call us.")
    assert matcher_of({}, table).match("book a table for 4 people").outcome == "answer"


def test_two_questions_give_both_entries(shop):
    for message in ("Where can I track my parcel? Do you take PayPal?", "where is my parcel and can I pay by paypal"):
        result = shop.match(message)
        assert (result.outcome, result.reason) == ("suggest", "several_questions")
        assert {candidate.id for candidate in result.candidates[:2]} == {"track", "paypal"}
        assert sum(candidate.confidence for candidate in result.candidates) <= 1


@pytest.mark.parametrize("ranker", ["blend", "soft_cardinality"])
def test_a_counter_example_holds_off_itself_and_its_rewordings(matcher_of, ranker):
    question, others = "How do I cancel my card?", {"park": "Where can I park?", "dog": "Are dogs welcome?"}
    wrong = ["How do I cancel my card payment?", "cancel a payment on my card"]
    before = matcher_of({**others, "card": question}, ranker=ranker)
    after = matcher_of(others, Entry("card", (question,), "card", counter_examples=(wrong[0],)), ranker=ranker)
    assert [before.match(query, threshold=0.4).outcome for query in wrong] == ["answer", "answer"]
    assert [after.match(query, threshold=0.4).match for query in wrong] == [None, None]
    assert after.match("I want to cancel my card", threshold=0.4).match.id == "card"


def test_an_acronym_that_is_also_a_stop_word_counts_only_in_capitals(matcher_of):
    matcher = matcher_of({"desk": "How do I contact the service desk?"}, synonyms=[["IT", "service desk"]])
    assert matcher.match("IT said it is down", explain=True).explain["read_as"] == "service desk said it is down"
