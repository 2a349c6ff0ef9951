"""Queries that resemble an entry. The verifier is a model, so each kind has a floor and no single case is pinned."""

import csv
from pathlib import Path

import pytest

from faqmatch import Entry, Matcher

with Path(__file__).with_name("shop_queries.csv").open(newline="") as file:
    SHOP = [(row["query"], row["id"]) for row in csv.DictReader(file)]

GYM = {
    "alerts": ("How do I set up text alerts?", "Choose Alerts in the Brightside Gym app, and enter your number."),
    "opens": ("What time does the pool open?", "The pool opens at six on weekdays."),
    "upgrade": ("Can I change from Basic to Premium?", "Yes, you can upgrade at the desk on any day."),
    "premium": ("How much is the Premium pass?", "The Premium pass costs 49 a month."),
    "app": ("How do I install the app on an iPhone?", "Get Brightside Gym from the App Store."),
    "password": ("How do I change my password?", "Open Profile in the Brightside Gym app, and choose Password."),
    "saturday": ("Is the sauna open on Saturdays?", "Yes, from nine to one."),
    "hacked": ("What should I do about unauthorised use of my account?", "Change your password, and tell the desk."),
    "pets": ("Can I bring a pet?", "No animals may come in, except guide dogs."),
    "run": ("Do outdoor classes run at 5 degrees?", "Yes, that is warm enough."),
    "locker": ("What does a locker for bags > 10 kg cost?", "It costs three a day."),
    "join": ("How do I join?", "1. Fill in the form.\n2. Show your passport at the desk.\n3. Collect your pass."),
}
NEAR_MISSES = [
    "how can i get rid of the text alerts",
    "when does the pool shut",
    "can i go from premium down to basic",
    "how much is the Premium Family pass",
    "how do i get the app on my android phone",
    "How do I change my Gmail password?",
    "is the sauna open sundays",
    "my spotify account was hacked",
    "can i bring a friend",
    "how do I cancel my membership",
]
REWORDINGS = {
    "i want to get an sms when something changes": "alerts",
    "how early can i go for a swim": "opens",
    "i'm on basic and would like the better plan": "upgrade",
    "premium price per month": "premium",
    "where do i download it for ios": "app",
    "i want a new password": "password",
    "sauna on saturday?": "saturday",
    "I think somebody hacked my account": "hacked",
    "is my poodle allowed inside": "pets",
    "i'd like to become a member": "join",
}


@pytest.fixture(scope="module")
def shop():
    return Matcher.from_file(Path(__file__).with_name("shop_kb.csv"))


@pytest.fixture(scope="module")
def gym():
    return Matcher(Entry(name, (question,), answer) for name, (question, answer) in GYM.items())


def answers(matcher, queries):
    return {
        query: result.match and result.match.id
        for query, result in zip(queries, matcher.match_many(queries), strict=True)
    }


def test_few_near_misses_are_answered(shop, gym):
    """Most differ from their entry in one word. A few are so near the threshold that int8 rounding decides them."""
    given = answers(shop, [query for query, right in SHOP if not right]) | answers(gym, NEAR_MISSES)
    assert len([query for query, answer in given.items() if answer]) <= 0.3 * len(given), given


def test_most_rewordings_are_answered_and_none_wrongly(shop, gym):
    wanted = {query: right for query, right in SHOP if right} | REWORDINGS
    given = answers(shop, [query for query, right in SHOP if right]) | answers(gym, list(REWORDINGS))
    assert [query for query, answer in given.items() if answer not in (None, wanted[query])] == []
    assert len([query for query, answer in given.items() if not answer]) <= 0.15 * len(given), given


@pytest.mark.parametrize(
    "query",
    ["Do outdoor classes run at -5 degrees?", "What does a locker for bags < 10 kg cost?", "number 2", "step 3"],
)
def test_another_sign_or_a_bare_number_gets_no_answer(gym, query):
    assert gym.match(query).match is None


def test_a_name_that_is_one_letter_from_another_gets_no_answer(matcher_of):
    backup = Entry("backup", ("How do I back up a MySQL database?",), "Run mysqldump every night, and keep its files.")
    connect = Entry("connect", ("How do I connect to MySQL?",), "Use port 3306 with your user name and password.")
    matcher = matcher_of({"eat": "Where can I eat?"}, backup, connect)
    for query in (
        "How do I back up a MSSQL database?",
        "how do i back up a mssql database",
        "how do i connect to mssql",
    ):
        assert matcher.match(query).match is None, query
    assert matcher.match("how do i back up a myqsl database").match.id == "backup"


@pytest.mark.parametrize("verifier", ["local", None])
def test_another_code_gets_no_answer(matcher_of, verifier):
    matcher = matcher_of({"fault": "What does fault E104 mean?", "eat": "Where can I eat?"}, verifier=verifier)
    assert (matcher.match("What does fault E105 mean?").match, matcher.match("what is fault e104").match.id) == (
        None,
        "fault",
    )


def test_of_two_twins_the_one_that_agrees_is_answered(matcher_of):
    twins = [
        ("How do I turn on reminders?", "How do I turn off reminders?", "enable reminders"),
        ("What does fault F12 mean?", "What does fault F21 mean?", "it shows fault f12"),
        ("How do I convert PDF to Word?", "How do I convert Word to PDF?", "turn a pdf into word"),
        ("I did not get the letter", "I got the letter", "I never got the letter"),
    ]
    given = [
        answers(matcher_of({"one": one, "other": other, "third": "Where can I park?"}), [query])[query]
        for one, other, query in twins
    ]
    assert given.count("one") >= 3 and set(given) <= {"one", None}, given


def test_a_tie_is_the_reason_also_where_nothing_fits(matcher_of):
    result = matcher_of({"one": "Where can I park?", "other": "Where can I park?"}).match("who won the final?")
    assert (result.outcome, result.reason) == ("none", "tie")


def test_several_fit_only_where_several_are_shown(shop):
    for query, _ in SHOP:
        result = shop.match(query, threshold=1)
        assert result.reason != "several_fit" or len(result.candidates) > 1, query


def test_two_questions_give_both_entries(shop):
    for message in ("Where can I track my parcel? Do you take PayPal?", "where is my parcel and can I pay by paypal"):
        result = shop.match(message)
        assert (result.outcome, result.reason) == ("suggest", "several_questions")
        assert {candidate.id for candidate in result.candidates[:2]} == {"track", "paypal"}
        assert sum(candidate.confidence for candidate in result.candidates) <= 1
