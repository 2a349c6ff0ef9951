"""Each signal has a case that it exists for, in which the right entry loses ground when its weight is zero."""

from dataclasses import replace

import pytest

from faqmatch import Entry
from faqmatch.kb_settings import ENGLISH_ENCODER, MULTILINGUAL_ENCODER, SMALL_ENCODER, KbSettings
from faqmatch.matching.pipeline import match
from faqmatch.results import MatchOptions
from faqmatch.service.matcher import snapshot_of
from faqmatch.weights import SIGNALS

ENTRIES = [
    Entry("lost", ("I have lost my card", "My card was stolen", "My wallet is missing"), "#1"),
    Entry("order", ("How do I order a card?",), "#2"),
    Entry("swift", ("What is the SWIFT code?",), "#3"),
    Entry("sort", ("What is the sort code?",), "#4"),
    Entry(
        "visit", ("Visiting us",), "Our branch has a ramp for wheelchairs.\n\nGuide dogs are welcome at the counter."
    ),
    Entry("loan", ("Can I get a loan?",), "We lend up to ten thousand pounds to customers with a regular income."),
]
BY_QUESTIONS = "my card and wallet are gone", "lost", "order"
BY_WORDS = "swift code please", "swift", "sort"
BY_ANSWER = "can I bring my guide dog?", "visit", "loan"
CASES = {
    "nearest": BY_QUESTIONS,
    "centroid": BY_QUESTIONS,
    "vote": BY_QUESTIONS,
    "soft_cardinality": BY_WORDS,
    "coverage": BY_WORDS,
    "summary": ("is the branch accessible by wheelchair?", "visit", "loan"),
    "passage": BY_ANSWER,
    "passage_lead": BY_ANSWER,
    "passage_coverage": BY_ANSWER,
    "passage_only": BY_ANSWER,
}
# This encoder keeps the signals of release 0.1.0, so that stored thresholds keep their meaning.
OF_FIRST_RELEASE = ("nearest", "centroid", "vote", "soft_cardinality", "coverage", "passage")


def lead(snapshot, query, right, rival):
    explained = match(snapshot, query, MatchOptions(top_k=len(ENTRIES), explain=True, threshold=0)).explain
    scores = {candidate["id"]: candidate["score"] for candidate in explained["candidates"]}
    return scores[right] - scores[rival]


@pytest.mark.parametrize(
    ("encoder", "signals"),
    [(ENGLISH_ENCODER, SIGNALS), (MULTILINGUAL_ENCODER, SIGNALS), (SMALL_ENCODER, OF_FIRST_RELEASE)],
)
def test_each_signal_widens_the_lead_of_the_right_entry(encoder, signals):
    snapshot = snapshot_of(ENTRIES, KbSettings(encoder=encoder, verifier=None))

    def gain(signal):
        without = replace(snapshot.weights, rank={**snapshot.weights.rank, signal: 0})
        return lead(snapshot, *CASES[signal]) - lead(replace(snapshot, weights=without), *CASES[signal])

    assert [signal for signal in signals if gain(signal) < 0.1] == []
