"""Prompts, follow-ups, several questions in one message, and small talk."""

from pathlib import Path

import pytest
from tests.servers import FIXTURES

from faqmatch import Entry, Matcher
from faqmatch.entries import Prompt
from faqmatch.language.questions import points_back, questions_in
from faqmatch.language.words import analyser_for
from faqmatch.results import SMALL_TALK_REASONS

CARDS = {
    "order": "How do I order a new card?",
    "card-time": "How long does a new card take to arrive?",
    "transfer": "How do I make an international transfer?",
    "transfer-time": "How long does an international transfer take?",
    "business": "How do I order a card for a business account?",
    "statement": "Where can I download a statement?",
    "hours": "When is the branch open?",
    "address": "How do I change my address?",
}
LOANS = Entry("loans", ("Do you offer loans?",), "We do.", prompts=(Prompt(text="Price", id="price"),))
PRICE = Entry("price", ("What does it cost?",), "A loan costs 50 to set up.", context_only=True)


@pytest.fixture(scope="module")
def cards(matcher_of):
    return matcher_of(CARDS, LOANS, PRICE)


def answer(result):
    return result.match and result.match.id


@pytest.mark.parametrize(
    "context", [{"previous_id": "loans"}, {"previous_id": "deleted", "previous_query": "do you offer a loan"}]
)
def test_a_context_only_entry_answers_after_an_entry_with_a_prompt_to_it(cards, context):
    assert answer(cards.match("how much does it cost", context=context)) == "price"
    clicked = cards.match("Price", context=context)
    assert (answer(clicked), clicked.reason, clicked.match.confidence) == ("price", "prompt", 1)


@pytest.mark.parametrize("context", [None, {"previous_id": "order"}, {"previous_id": "deleted"}])
def test_a_context_only_entry_is_no_candidate_otherwise(cards, context):
    for query in ("What does it cost?", "Price"):
        assert "price" not in [one.id for one in cards.match(query, context=context, top_k=50).candidates]


def test_an_answer_offers_its_prompts(cards):
    assert cards.match("Do you offer loans?").match.prompts == [Prompt(text="Price", id="price")]


@pytest.mark.parametrize(
    ("previous", "query", "expected"),
    [
        ("order", "how long does that take?", "card-time"),
        ("transfer", "how long does that take?", "transfer-time"),
        ("order", "and for a business account?", "business"),
        ("address", "how long does that take?", None),
        ("order", "is it raining?", None),
        ("order", "why?", None),
    ],
)
def test_a_follow_up_is_read_with_the_turn_before(cards, previous, query, expected):
    assert answer(cards.match(query, context={"previous_id": previous})) == expected
    assert answer(cards.match(query, context={"previous_query": CARDS[previous]})) == expected


def test_a_short_follow_up_with_no_pronoun_is_first_looked_up_in_the_last_answer():
    course = "Our beginners' course runs on Tuesdays at 7 pm, and its price is 60 for four weeks."
    gym = Matcher(
        [
            Entry("course", ("Do you run a course for beginners?",), course),
            Entry("hours", ("What time do you open?",), "We open at 9 am on every day of the week."),
            Entry("pass", ("What is the price of a day pass?",), "A day pass costs 12, and shoes are included."),
        ]
    )
    asked = ("what time?", "what's the price?", "day pass price")
    given = [answer(gym.match(query, context={"previous_id": "course"})) for query in asked]
    assert given == ["course", "course", "pass"]


@pytest.fixture(scope="module")
def bank():
    return Matcher.from_file(Path(__file__).parents[2] / "examples" / "bank.csv")


@pytest.mark.parametrize("previous", ["statement", "cheque"])
def test_a_reply_that_asks_nothing_is_no_follow_up(bank, previous):
    for reply in ("thanks", "thanks for that", "ok", "Jo Smith"):
        assert answer(bank.match(reply, context={"previous_id": previous})) is None, reply
    assert bank.match("thanks", context={"previous_id": previous}).reason == "thanks"


@pytest.mark.parametrize("ending", ["Kind regards,\nJo Smith", "It is urgent.", "Sent from my iPhone"])
def test_a_remark_or_a_signature_after_a_question_is_no_second_question(bank, ending):
    result = bank.match(f"Could you tell me how I get a bank statement?\n\n{ending}")
    assert (answer(result), result.parts) == ("statement", [])


def test_a_message_that_stands_alone_is_answered_alike_in_any_context():
    bank = Matcher.from_file(FIXTURES / "bank.csv")
    queries = ["is it possible to open a joint account", "I forgot my PIN", "overdraft", "who won the football?"]
    for query in queries:
        alone = bank.match(query)
        for previous in ("card-lost", "loan", "deleted"):
            assert bank.match(query, context={"previous_id": previous}).match == alone.match, (query, previous)


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Where do I get a statement? And when is the branch open?", ["statement", "hours"]),
        ("Hi! how do I order a card and how long does it take", ["order", "card-time"]),
        ("How can I change my address? Do you sell bicycles?", ["address", None]),
        ("1. where do I get a statement 2. when is the branch open", ["statement", "hours"]),
        ("where do I get a statement\nwhen is the branch open", ["statement", "hours"]),
        ("Do you offer loans? What does it cost?", ["loans", "price"]),
        ("How can I change my address? I also need a bicycle.", ["address", None]),
        ("How are you? How can I change my address?", []),
        ("I need a new card. What should I do?", []),
        ("How can I change my address? Can you help?", []),
    ],
)
def test_each_question_in_a_message_gets_its_own_result(cards, message, expected):
    parts = cards.match(message).parts
    assert list(map(answer, parts)) == expected
    assert all(part.query in message for part in parts)


def test_a_wish_for_a_person_is_kept_as_a_part(cards):
    parts = cards.match("How can I change my address? Can I talk to a human?").parts
    assert [(answer(part), part.outcome == "none" and part.reason) for part in parts] == [
        ("address", False),
        (None, "wants_person"),
    ]


@pytest.mark.parametrize(
    ("language", "message", "count"),
    [
        ("de", "Wo ist meine IBAN und wann haben Sie geöffnet?", 2),
        ("es", "¿Dónde está mi IBAN y cuándo abren?", 2),
        ("zh", "我的卡在哪里？你们几点开门？", 2),
        ("en", "Can I pay by card and cheque??", 1),
    ],
)
def test_where_a_second_question_starts(language, message, count):
    assert len(questions_in(message, language)) == count


SMALL_TALK = {
    "greeting": ["Hi!", "good afternoon", "hello there"],
    "thanks": ["thanks a lot", "Thank you so much, that's great", "thanks, that fixed things", "no, thanks a lot"],
    "goodbye": ["thanks, bye", "bye bye"],
    "wants_person": ["let me talk to a human", "can I speak with a real person please"],
    "not_helpful": ["that did not help", "thanks, but that is not what I asked"],
    "below_threshold": ["who won the football?", "how do I become a cashier?"],
}
IN_OTHER_LANGUAGES = {
    "greeting": ["Guten Tag", "buenos días", "こんにちは"],
    "thanks": ["vielen Dank", "obrigado", "спасибо"],
    "goodbye": ["auf Wiedersehen"],
    "wants_person": ["ich möchte mit einem Menschen sprechen", "quiero hablar con una persona"],
}


def reasons(matcher, examples):
    return {reason: [one for one in own if matcher.match(one).reason == reason] for reason, own in examples.items()}


def test_small_talk_has_its_own_reasons(cards):
    assert reasons(cards, SMALL_TALK) == SMALL_TALK
    assert cards.match("hi", context={"previous_id": "order"}).outcome == "none"


def test_a_script_that_an_english_encoder_cannot_read_is_no_small_talk(cards):
    for message in ("我的卡丢了", "如何退货", "Я потерял свою карту", "บัตรหาย", "😡"):
        assert cards.match(message).reason in ("below_threshold", "too_vague"), message


def test_small_talk_in_other_languages(matcher_of):
    cards = matcher_of(CARDS, languages=["de", "es"])
    assert reasons(cards, IN_OTHER_LANGUAGES) == IN_OTHER_LANGUAGES
    question = "comment changer mon adresse ?"
    assert cards.match(f"Bonjour, {question}").candidates == cards.match(question).candidates


def test_an_entry_that_fits_comes_before_small_talk(matcher_of):
    matcher = matcher_of({**CARDS, "contact": "How can I talk to a human?"})
    assert answer(matcher.match("let me talk to a human")) == "contact"


def test_a_wish_for_a_person_stands_beside_any_outcome(matcher_of):
    matcher = matcher_of({**CARDS, "visit": "Verify in person"})
    messages = [
        "get me a real person NOW",
        "I need to speak to a human about changing my address",
        "can I verify in person",
    ]
    results = matcher.match_many(messages)
    assert [result.wants_person for result in results] == [True, True, False]
    assert (results[0].reason, results[1].candidates[0].id, answer(results[2])) == ("wants_person", "address", "visit")


def test_a_follow_up_is_looked_up_in_the_last_answer(matcher_of):
    courier = Entry(
        "courier", ("Can I get my card by courier?",), "Yes, tick Express. It costs 12 pounds, and comes the next day."
    )
    result = matcher_of(CARDS, courier).match("how much does that cost?", context={"previous_id": "courier"})
    assert (answer(result), result.reason) == ("courier", "follow_up")


@pytest.mark.parametrize("repeats", [1, 150])
@pytest.mark.parametrize("ending", ["", "\n\nKind regards,\nSam"])
def test_a_request_with_no_question_mark_is_found_after_a_long_story(cards, repeats, ending):
    story = "We spent the whole summer at my sister's farm. The weather was lovely, and the children learned to ride. "
    result = cards.match(f"Dear team,\n{story * repeats}Please tell me how to change my address.{ending}")
    assert (answer(result), result.parts) == ("address", [])


def test_a_greeting_before_a_question_changes_nothing(cards):
    question = "where do I get my statement?"
    assert cards.match(f"Good morning! {question}").candidates == cards.match(question).candidates


def test_a_filter_that_fits_no_entry_gets_a_hint(matcher_of):
    matcher = matcher_of({}, Entry("a", ("When are you open?",), "Always.", metadata={"region": ["uk"]}))
    hints = [
        matcher.match("opening hours", filters=filters).hint
        for filters in ({"region": "uk"}, {"Region": "uk"}, {"country": "uk"}, {"region": "ie"})
    ]
    assert hints[0] is None
    assert "Did you mean 'region'?" in hints[1]
    assert "'country'" in hints[2]
    assert "values" in hints[3]


def test_a_pleasantry_is_cut_from_its_own_place(cards):
    assert (
        cards.match("Are you open on Thanksgiving? Thanks", explain=True).explain["read_as"].endswith("Thanksgiving?")
    )


def test_a_complaint_of_several_sentences_is_still_one(cards):
    assert cards.match("That did not help. That is useless. Wrong answer.").reason == "not_helpful"


def test_a_german_article_is_no_pronoun():
    asked = ["Wo finde ich das Formular?", "Gibt es Parkplätze?", "Was kostet das?", "Wie ändere ich sie?"]
    assert [points_back(text, analyser_for("de")) for text in asked] == [False, False, True, True]


def test_a_word_or_two_on_an_unknown_subject_is_no_small_talk(cards):
    queries = ["third", "fourth", "written", "router", "giraffe", "blue widgets", "Lisbon", "torque wrench", "zyx"]
    assert [query for query in queries if cards.match(query).reason in SMALL_TALK_REASONS] == []


def test_a_vague_word_is_suggested_in_any_context(cards):
    assert {cards.match("transfer", context=one).outcome for one in (None, {"previous_id": "hours"})} == {"suggest"}
