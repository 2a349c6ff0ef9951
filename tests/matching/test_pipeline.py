import random
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tests.servers import FIXTURES

from faqmatch import Entry, FaqmatchError, Matcher
from faqmatch.service.files import read_faq
from faqmatch_index import neighbours
from faqmatch_index.models import Encoder

RANKERS = ["blend", "soft_cardinality"]
BANK = read_faq(FIXTURES / "bank.csv").entries
QUERIES = [
    "my card is gone",
    "how do I pay someone abroad",
    "card",
    "bake a cake",
    "Where is my IBAN? Can I get a loan?",
]
UNRELATED = ["what's the weather", "who won the game", "play some music", "how do I boil an egg", "qwzx", "???", "yes"]


def dumped(result):
    return result.model_dump(exclude={"request_id"})


def test_a_match_encodes_each_text_once_and_keeps_none_for_the_next(matcher_of):
    matcher = matcher_of({"card": "I have lost my card"}, verifier=None)
    with patch.object(Encoder, "_embed", autospec=True, side_effect=Encoder._embed) as embed:
        matcher.match("that did not help")
        matcher.match("that did not help")
    assert [call.args[1] for call in embed.call_args_list].count("that did not help") == 2


@pytest.mark.parametrize("ranker", RANKERS)
@pytest.mark.parametrize("question", ["How do I reset my PIN?", "Why?", "What is it?", "如何重置密码？", "👍"])
@pytest.mark.parametrize("others", [0, 40])
def test_a_stored_question_is_answered_however_it_is_typed(ranker, question, others):
    matcher = Matcher([Entry("it", (question,), "Yes."), *BANK[:others]], ranker=ranker, threshold=1)
    for typed in (question, f"  {question.upper().replace(' ', '  ').rstrip('?？')} "):
        result = matcher.match(typed)
        assert (result.outcome, result.reason, result.match.id) == ("answer", "exact_match", "it")


@pytest.mark.parametrize("ranker", RANKERS)
@pytest.mark.parametrize("count", [2, 100])
def test_one_question_with_different_answers_is_a_suggestion(matcher_of, ranker, count):
    matcher = matcher_of({f"{number:03}": "What documents do I need?" for number in range(count)}, ranker=ranker)
    for query in ("what documents do i need", "which documents are needed"):
        result = matcher.match(query, threshold=0)
        assert (result.outcome, result.reason) == ("suggest", "tie")
        assert [candidate.id for candidate in result.candidates[:2]] == ["000", "001"]


def test_many_entries_that_fit_well_are_a_suggestion(matcher_of):
    matcher = matcher_of({str(number): f"How do I reset the model K{number} router?" for number in range(100, 180)})
    assert [matcher.match(query).outcome for query in ("how do I reset my router", "router")] == ["suggest"] * 2


@pytest.mark.parametrize("ranker", RANKERS)
def test_entries_with_one_answer_do_not_tie(ranker):
    twins = [Entry(name, ("Where can I park my car?",), "Behind.") for name in "ab"]
    matcher = Matcher([*twins, *BANK[:5]], ranker=ranker)
    assert [matcher.match(query).match.id for query in ("where can i park my car", "where to park a car")] == ["a", "a"]


@pytest.mark.parametrize("ranker", RANKERS)
def test_a_result_depends_neither_on_the_order_of_rows_nor_on_top_k(ranker):
    shuffled = [Entry(e.id, e.questions[::-1], e.answer, e.metadata) for e in random.Random(0).sample(BANK, len(BANK))]
    one, other = Matcher(BANK, ranker=ranker), Matcher(shuffled, ranker=ranker)
    for query in QUERIES:
        few, all_of_them = dumped(one.match(query)), dumped(other.match(query, top_k=50))
        ids = {candidate["id"] for candidate in all_of_them["candidates"]}
        assert len(ids) == len(BANK) or few["outcome"] == "suggest"
        assert few == {**all_of_them, "candidates": all_of_them["candidates"][:3]}


@pytest.fixture(scope="module", params=RANKERS)
def bank_matcher(request):
    return Matcher(BANK, ranker=request.param)


@settings(max_examples=150)
@given(
    st.text(min_size=1)
    | st.lists(st.sampled_from(["my", "card", "not", "from", "to", "?", "hi", "3.0", "savings", "and", "how"])).map(
        " ".join
    )
)
def test_any_text_gives_ordered_confidences_or_a_clear_error(bank_matcher, text):
    if not text.strip() or "\0" in text:
        with pytest.raises(FaqmatchError, match=r"blank|NUL"):
            bank_matcher.match(text)
        return
    result = bank_matcher.match(text, top_k=50, explain=True)
    confidences = [candidate.confidence for candidate in result.candidates]
    assert confidences == sorted(confidences, reverse=True) and 0 <= confidences[-1] <= confidences[0] <= 1
    assert sum(confidences) <= 1 or not result.calibrated
    assert all(0 <= candidate.scores.soft_cardinality <= 1 for candidate in result.candidates)


@pytest.mark.parametrize("ranker", RANKERS)
@pytest.mark.parametrize("size", [1, 3, 10, 41])
def test_unrelated_queries_get_no_answer_in_a_kb_of_any_size(ranker, size):
    matcher = Matcher(BANK[:size], ranker=ranker)
    assert [query for query in UNRELATED if matcher.match(query).outcome != "none"] == []


def test_filters_apply_before_the_search():
    regions = {"uk": {"region": "uk"}, "eu": {"region": ["de", "fr"]}, "any": {}}
    matcher = Matcher([Entry(name, ("What are the fees?",), name, tags) for name, tags in regions.items()])

    def found(**options):
        return [candidate.id for candidate in matcher.match("what are the fees", **options).candidates]

    assert matcher.match("what are the fees", filters={"region": "fr"}).match.id == "eu"
    assert found(filters={"region": ["uk", "de"]}) == ["eu", "uk"]
    assert found(filters={"region": "uk"}, include_untagged=True) == ["uk"]
    assert found(filters={"region": "us"}, include_untagged=True) == ["any"]
    assert found(filters={"region": "uk", "plan": "gold"}) == found(filters={"region": "us"}) == []


def test_an_entry_with_300_phrasings_leaves_the_others_their_queries():
    words = ["card", "new card", "debit card", "bank card", "plastic card"], range(60)
    big = Entry("big", tuple(f"question {n} about my {thing}" for thing in words[0] for n in words[1]), "General.")
    matcher = Matcher([big, *BANK])
    assert [matcher.match(query).match.id for query in ("i lost my debit card", "activating a new card")] == [
        "card-lost",
        "card-activate",
    ]


def test_approximate_search_gives_the_same_answers_on_the_example(monkeypatch):
    exact = Matcher(BANK)
    monkeypatch.setattr(neighbours, "EXACT_LIMIT", 10)
    approximate = Matcher(BANK)
    assert [approximate.match(q).candidates[0].id for q in QUERIES] == [
        exact.match(q).candidates[0].id for q in QUERIES
    ]


def test_bad_arguments_name_their_cause():
    for call, cause in (
        (lambda: Matcher.from_file("no-such-file.csv"), "cannot be read"),
        (lambda: Matcher(BANK, ranker="best"), "ranker"),
        (lambda: Matcher([BANK[0], Entry(BANK[0].id, ("Other?",), "Other.")]), "Two entries"),
        (lambda: Matcher([]).match("hello", top_k=0), "top_k"),
        (lambda: Matcher([]).match("a" * 20_001), "20,000"),
    ):
        with pytest.raises(FaqmatchError, match=cause):
            call()
