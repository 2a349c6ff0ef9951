"""What the text of an answer adds, and what an admin's synonyms and counter-examples may not take away."""

import pytest
from tests.servers import EXAMPLES, FIXTURES

from faqmatch import Entry, Matcher
from faqmatch.service.files import read_faq, read_labelled_queries

OTHERS = {"eat": "Where can I eat?", "dog": "Are dogs welcome?", "lost": "I have lost my ticket"}
SUNDAYS = "On Sundays and public holidays there is no charge for parking."
PARAGRAPHS = [
    "The car park is behind the main building, and you reach it from Mill Lane. The barrier opens when you drive up.",
    "There are two hundred spaces on three floors. Vehicles that are higher than two metres must stay outside.",
    "Bicycles and motorbikes have a covered area beside the entrance, which a camera watches day and night.",
    "Electric cars can use the six plugs on the ground floor. Please bring your own cable.",
    SUNDAYS,
]
PARKING = Entry("parking", ("Where can I park?",), "\n\n".join(PARAGRAPHS))


def test_a_detail_deep_in_an_answer_is_found_and_returned_as_its_passage(matcher_of):
    best = matcher_of(OTHERS, PARKING).match("Is there a charge for that on Sundays?").match
    assert (best.id, best.passage, best.answer) == ("parking", SUNDAYS, PARKING.answer)


def test_the_question_in_a_long_email_is_found(matcher_of):
    email = (
        "Dear team,\nMy sister and her dog came to stay last week, and we all had lunch at your lovely cafe. We want "
        "to come again for her birthday. Where can we leave the car?\nKind regards, Sam"
    )
    result = matcher_of(OTHERS, PARKING).match(email, explain=True)
    assert (result.explain["read_as"], result.candidates[0].id) == ("Where can we leave the car?", "parking")


def test_a_story_that_an_entry_tells_too_is_matched_as_a_whole(matcher_of):
    stories = {
        "baby": "My baby is two months old, and has had a high fever since last night. What medicine can I give?",
        "medicine": "What medicine can I give?",
    }
    story = "Our baby, who is just two months old, has been running a high fever since yesterday evening."
    assert matcher_of({**OTHERS, **stories}).match(f"{story} Which medicine should I give?").match.id == "baby"


def test_the_answers_decide_between_entries_with_one_question(matcher_of):
    loan = Entry("loan", ("What documents do I need?",), "For a mortgage, bring three payslips and the contract.")
    visa = Entry("visa", ("What documents do I need?",), "For a visa, bring your passport and a photograph.")
    matcher = matcher_of(OTHERS, loan, visa)
    assert [matcher.match(f"what documents do I need for a {one}?").match.id for one in ("mortgage", "visa")] == [
        "loan",
        "visa",
    ]
    assert matcher.match("which documents are needed").reason == "tie"


def test_suggestions_are_distinct_and_not_junk(matcher_of):
    twins = [Entry(name, ("What are the fees for the red card?",), "One per cent.") for name in "ab"]
    blue = Entry("blue", ("What are the fees for the blue card?",), "Two per cent.")
    result = matcher_of(OTHERS, *twins, blue).match("what are the card fees?", top_k=10)
    assert result.outcome == "suggest"
    assert sorted(one.answer for one in result.candidates) == ["One per cent.", "Two per cent."]


def test_a_bare_word_that_names_part_of_a_subject_is_only_suggested(matcher_of):
    matcher = matcher_of({**OTHERS, "cancel": "Cancellation charges"})
    assert (matcher.match("charges").outcome, matcher.match("cancellation charge").outcome) == ("suggest", "answer")


def test_a_synonym_never_loses_an_answer():
    entries = read_faq(FIXTURES / "bank.csv").entries
    plain = Matcher(entries)
    taught = Matcher(entries, synonyms=[["card", "zyxplastic"], ["ATM", "cash machine"], ["pay", "account", "money"]])
    labelled = read_labelled_queries(EXAMPLES / "bank.queries.csv")
    answered = [one.query for one in labelled if plain.match(one.query).match]
    assert len(answered) > 20
    assert [query for query in answered if not taught.match(query).match] == []
    assert taught.match("I have lost my zyxplastic").match.id == "card-lost"


def test_an_acronym_that_is_also_a_stop_word_counts_only_in_capitals(matcher_of):
    matcher = matcher_of({"desk": "How do I contact the service desk?"}, synonyms=[["IT", "service desk"]])
    read = [matcher.match(f"how do I contact {word}", explain=True).explain["read_as"] for word in ("IT", "it")]
    assert read == ["how do I contact service desk", "how do I contact it"]


@pytest.mark.parametrize("ranker", ["blend", "soft_cardinality"])
def test_a_counter_example_holds_off_itself_and_its_rewordings_alone(matcher_of, ranker):
    question, wrong = "How do I cancel my card?", ["How do I cancel my card payment?", "cancel a payment on my card"]
    before = matcher_of({**OTHERS, "card": question}, ranker=ranker)
    after = matcher_of(OTHERS, Entry("card", (question,), "card", counter_examples=(wrong[0],)), ranker=ranker)
    assert [before.match(query, threshold=0.2).outcome for query in wrong] == ["answer", "answer"]
    assert [after.match(query, threshold=0.2).match for query in wrong] == [None, None]
    for query in ("I want to cancel my card", "how do I cancel my credit card", "cancel card"):
        assert after.match(query, threshold=0.2).match.id == "card"


def test_explain_pairs_spellings_and_not_unrelated_words(matcher_of):
    explained = matcher_of({"pay": "Can I use Google Pay?"}).match("can I use apple pay", explain=True).explain
    pairs = {pair["query"]: pair["phrasing"] for pair in explained["candidates"][0]["words"]}
    assert pairs == {"use": "use", "apple": None, "pay": "pay"}


def test_a_word_that_differs_in_its_first_letter_is_no_typo(matcher_of):
    matcher = matcher_of({"lost": "Ich habe meine Karte verloren"}, language="de")
    read = [matcher.match(query, explain=True).explain["read_as"] for query in ("ich warte noch", "Krate verloren")]
    assert read == ["ich warte noch", "karte verloren"]


def test_a_contraction_without_its_apostrophe_is_no_typo(matcher_of):
    assert matcher_of({**OTHERS, "login": "I cannot log in"}).match("i cant log in").match.id == "login"


def test_a_batch_gives_what_single_matches_give(matcher_of):
    matcher, queries = matcher_of(OTHERS, PARKING), ["can I bring a dog", "who won the final?"]
    assert [one.candidates for one in matcher.match_many(queries, top_k=2)] == [
        matcher.match(query, top_k=2).candidates for query in queries
    ]


def test_a_counter_example_holds_with_its_greeting(matcher_of):
    message = "Hello, I want to close an account. Thank you very much, kind regards"
    entry = Entry("close", ("How do I close an account?",), "close", counter_examples=(message,))
    assert matcher_of(OTHERS, entry, verifier=None).match(message, threshold=0.2).match is None


def test_a_learned_message_that_was_cut_short_is_no_exact_match_for_another(matcher_of):
    form = "This message was sent through the contact form of our website. " * 9
    entry = Entry("card", ("I have lost my card", form[:500]), "card", learned=(form[:500],))
    assert matcher_of(OTHERS, entry, verifier=None).match(f"{form}Where can I eat?").reason != "exact_match"
