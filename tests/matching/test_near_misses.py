"""Near misses, with the verifier and with the guards that a KB without one has in its place."""

import csv
from pathlib import Path

import pytest

from faqmatch import Entry, Matcher
from faqmatch.kb_settings import SMALL_ENCODER

with Path(__file__).with_name("shop_queries.csv").open(newline="") as file:
    CASES = [tuple(row.values()) for row in csv.DictReader(file)]


NEAR_MISSES = [(query, kind) for query, right, kind in CASES if not right]
GUARDED = {"encoder": SMALL_ENCODER, "verifier": None}
BOTH = pytest.mark.parametrize("settings", [{}, GUARDED], ids=["verifier", "guards"])


@pytest.fixture(scope="module")
def verified():
    return Matcher.from_file(Path(__file__).with_name("shop_kb.csv"))


@pytest.fixture(scope="module")
def guarded():
    return Matcher.from_file(Path(__file__).with_name("shop_kb.csv"), **GUARDED)


@pytest.mark.parametrize(("query", "right"), [(query, right) for query, right, _ in CASES if right])
def test_a_rewording_a_typo_or_a_greeting_is_answered(verified, guarded, query, right):
    for result in (verified.match(query), guarded.match(query)):
        assert (result.outcome, result.candidates[0].id) == ("answer", right)


def test_the_verifier_lets_at_most_one_near_miss_through(verified):
    assert len([query for query, _ in NEAR_MISSES if verified.match(query).match]) <= 1


@pytest.mark.parametrize(("query", "reason"), NEAR_MISSES)
def test_the_guards_hold_a_near_miss_back_at_any_threshold(guarded, query, reason):
    result = guarded.match(query, threshold=0)
    assert (result.match, result.reason) == (None, reason)


@pytest.mark.parametrize(
    ("stored", "query"),
    [
        ("I authorised this transfer", "I didn't authorize this transfer"),
        ("I have lost my card", "I have not lost my card"),
        ("What should I do if my card is lost or stolen?", "I have not lost my card"),
        ("Is there parking for visitors?", "Is there parking for staff?"),
        ("Do I need a visa for China?", "Do I need a visa for Japan?"),
    ],
)
def test_a_contradiction_is_not_answered_at_any_threshold(matcher_of, stored, query):
    result = matcher_of({"stored": stored, "eat": "Where can I eat?"}).match(query, threshold=0)
    assert (result.match, result.reason) == (None, "contradiction")


@pytest.mark.parametrize("query", ["close my savings account", "How do I close my savings account?"])
def test_a_swapped_key_word_is_another_subject_unless_the_answer_tells_of_it(matcher_of, query):
    def result(answer):
        close = Entry("close", ("How do I close my current account?",), answer)
        return matcher_of({"eat": "Where can I eat?"}, close).match(query)

    assert result("Visit a branch with your passport.").reason == "other_subject"
    assert result("Visit a branch with your passport. The same goes for savings.").match.id == "close"


@BOTH
@pytest.mark.parametrize(
    ("one", "other", "query"),
    [
        ("How do I turn on reminders?", "How do I turn off reminders?", "enable reminders"),
        ("What does fault F12 mean?", "What does fault F21 mean?", "it shows fault f12"),
        ("How do I convert PDF to Word?", "How do I convert Word to PDF?", "turn a pdf into word"),
        ("I did not get the letter", "I got the letter", "I never got the letter"),
    ],
)
def test_of_two_twins_the_one_that_agrees_is_answered(matcher_of, settings, one, other, query):
    result = matcher_of({"one": one, "other": other, "third": "Where can I park?"}, **settings).match(query)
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
    questions = {"stored": stored, "park": "Where can I park?"}
    assert matcher_of(questions).match(query).reason == "contradiction"
    assert matcher_of(questions, **GUARDED).match(query).reason == reason


def test_a_tie_is_the_reason_also_where_nothing_fits(matcher_of):
    result = matcher_of({"one": "Where can I park?", "other": "Where can I park?"}).match("who won the final?")
    assert (result.outcome, result.reason) == ("none", "tie")


@BOTH
def test_asking_to_buy_is_not_the_opposite_of_asking_whether_they_sell(matcher_of, settings):
    gold = Entry("gold", ("Do you sell gold?",), "We have coins and bars at every branch.")
    assert matcher_of({}, gold, **settings).match("can I buy gold from you").outcome == "answer"


def test_a_number_is_a_detail_where_an_entrys_own_phrasings_vary(matcher_of):
    table = Entry("table", ("Book a table for 2 people", "Book a table for 6 people"), "Call us.")
    assert matcher_of({}, table, **GUARDED).match("book a table for 4 people").outcome == "answer"


def test_two_questions_give_both_entries(verified):
    for message in ("Where can I track my parcel? Do you take PayPal?", "where is my parcel and can I pay by paypal"):
        result = verified.match(message)
        assert (result.outcome, result.reason) == ("suggest", "several_questions")
        assert {candidate.id for candidate in result.candidates[:2]} == {"track", "paypal"}
        assert sum(candidate.confidence for candidate in result.candidates) <= 1
