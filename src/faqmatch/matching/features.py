"""Features: what speaks for each entry on the shortlist."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from faqmatch.arrays import Floats, Hashes, Ints, Mask
from faqmatch.evidence import SIGNALS
from faqmatch.language.numbers import has_other_number, numbers_in
from faqmatch.matching.query import Query
from faqmatch.matching.retrieve import Shortlist
from faqmatch.snapshot.snapshot import Snapshot
from faqmatch.soft_cardinality.lexicon import Comparison
from faqmatch.soft_cardinality.measures import paper_average
from faqmatch_index.models import Vector

_KERNEL_SHARPNESS = 2
_RIDGE = 0.1
# A generated near miss counts against its entry once it is nearly as close to the query as the entry is.
_NEAR_MISS_MARGIN = 0.1
# The weights offset the lift that so many generated questions give an entry. One with fewer gets less of both.
_USUAL_GENERATED = 8
# An entry whose answer is too short to encode gets the cosines that answers usually have, relative to their questions.
_USUAL_PASSAGE_SHARE = 0.75
_USUAL_SUMMARY_SHARE = 0.9


class Features(NamedTuple):
    """Arrays by entry follow `shortlist.slots`, and those by phrasing follow `shortlist.compared`."""

    query: Query
    shortlist: Shortlist
    signals: Floats  # It has a row for each entry, and a column for each of SIGNALS.
    answers: Hashes  # By entry. They are equal for entries with the same answer.
    passages: Ints  # By entry, the number of the passage that fits best, or -1.
    words: Comparison  # By phrasing.
    soft_cardinality: Floats  # By phrasing, the average of the paper's three scores.
    unknown_words: float  # The share of the query's key words that the knowledge base lacks.

    def signal(self, name: str) -> Floats:
        return self.signals[:, SIGNALS.index(name)]

    def phrasings(self, entry: int) -> range:
        """An entry's positions in the arrays by phrasing, nearest first."""
        starts = self.shortlist.starts
        return range(starts[entry], starts[entry + 1] if entry + 1 < len(starts) else len(self.soft_cardinality))

    def row(self, phrasing: int) -> int:
        return int(self.shortlist.rows[self.shortlist.compared[phrasing]])

    def rows(self, entry: int) -> list[int]:
        """The rows of an entry's phrasings, nearest first."""
        return list(map(self.row, self.phrasings(entry)))

    def vector(self, phrasing: int) -> Vector:
        vector: Vector = self.shortlist.vectors[self.shortlist.compared[phrasing]]
        return vector

    def cosine(self, phrasing: int) -> float:
        return float(self.shortlist.cosines[self.shortlist.compared[phrasing]])


def features_of(
    snapshot: Snapshot, query: Query, shortlist: Shortlist, expected: Sequence[int] | None = None
) -> Features:
    """If the query points back to the turn before, `expected` are the slots that are known to fit that turn."""
    rescaled, starts, slots = snapshot.weights.rescaled, shortlist.starts, shortlist.slots
    rows, answers = shortlist.rows[shortlist.compared], snapshot.answer_hashes(slots)
    # What is known of the phrasings comes from the variant that the nearest one was taught to.
    taught = snapshot.owners(rows[starts])
    dual, centroids = snapshot.statistics.metric.dual(query.vector), snapshot.centroids(taught)
    whitened = (shortlist.vectors @ dual)[shortlist.compared] / snapshot.lengths(rows)
    votes = _ridge_votes(rescaled(shortlist.vectors @ shortlist.vectors.T), rescaled(shortlist.cosines))
    words = snapshot.compare(query.words, rows)
    soft_cardinality = paper_average(words.scores.T)
    asked = np.maximum.reduceat(words.present, starts) > 0
    to_questions = rescaled((centroids @ query.vector) / np.linalg.norm(centroids, axis=1))
    of_answers, passages, in_answers = _answer_signals(snapshot, query, shortlist, asked, to_questions)
    cosines = rescaled(shortlist.cosines[shortlist.compared[starts]])
    near_misses = rescaled(snapshot.near_miss_cosines(taught, query.vector))
    signals = {
        "nearest": rescaled(np.maximum.reduceat(whitened, starts)),
        "centroid": rescaled(centroids @ dual),
        "vote": (answers[:, None] == snapshot.answer_hashes(shortlist.owners)) @ votes,
        "soft_cardinality": np.maximum.reduceat(soft_cardinality, starts),
        "coverage": _coverage(query, asked),
        "cosine": cosines,
        "generated": np.minimum(snapshot.generated_counts(taught) / _USUAL_GENERATED, 1),
        "near_miss": (near_misses - cosines + _NEAR_MISS_MARGIN).clip(min=0),
        "other_number": _other_numbers(snapshot, query, shortlist, passages) * cosines,
        "few_phrasings": 1 / snapshot.phrasing_counts(taught),
        "tightness": rescaled(snapshot.tightness(taught)),
        "out_of_context": np.zeros(len(slots)) if expected is None else ~np.isin(slots, expected),
        **of_answers,
    }
    table = np.array([signals[name] for name in SIGNALS]).T
    unknown_words = _unknown_words(query, asked.any(axis=0) | in_answers)
    return Features(query, shortlist, table, answers, passages, words, soft_cardinality, unknown_words)


def _answer_signals(
    snapshot: Snapshot, query: Query, shortlist: Shortlist, asked: Mask, to_questions: Floats
) -> tuple[dict[str, Floats], Ints, Mask]:
    """The signals that come from the answers, each entry's best passage, and the query's terms that any passage has.

    `asked` tells, for each entry and each term of the query, whether the entry's questions hold the term.
    """
    rescaled = snapshot.weights.rescaled
    counts, summaries, cosines, present = snapshot.compare_passages(shortlist.slots, query.vector, query.words)
    signals = {
        "summary": _USUAL_SUMMARY_SHARE * to_questions,
        "passage": _USUAL_PASSAGE_SHARE * to_questions,
        **{name: np.zeros(len(counts)) for name in ("passage_lead", "passage_coverage", "passage_only")},
        "has_passages": np.sign(counts).astype(float),
        # A long article has more chances of a passage that fits by accident.
        "passage_count": np.log(counts.clip(min=1)),
    }
    passages = np.full(len(counts), -1)
    if len(cosines):
        owners, cosines = np.arange(len(counts)).repeat(counts), rescaled(cosines)
        indexed, starts = counts.nonzero()[0], (counts.cumsum() - counts)[counts > 0]
        coverage = _coverage(query, present & ~asked[owners])
        # A word that a passage has and no question has is a sign that the query is about a detail of that answer.
        only = _coverage(query, present & ~asked.any(axis=0))
        lead = (cosines - rescaled(shortlist.cosines.max())).clip(min=0)
        by_passage = {"passage": cosines, "passage_lead": lead, "passage_coverage": coverage, "passage_only": only}
        for name, values in by_passage.items():
            signals[name][indexed] = np.maximum.reduceat(values, starts)
        signals["summary"][indexed] = rescaled(summaries[indexed])
        passages[indexed] = np.lexsort((-(cosines + coverage), owners))[starts] - starts
    return signals, passages, np.logical_or.reduce(present)


def _other_numbers(snapshot: Snapshot, query: Query, shortlist: Shortlist, passages: Ints) -> Floats:
    """An encoder blurs numbers and their signs, so it cannot tell fault E104 from fault E105."""
    found = np.zeros(len(passages))
    if asked := numbers_in(query.typed):
        for position, rows in enumerate(np.split(shortlist.rows[shortlist.compared], shortlist.starts[1:])):
            slot, number = shortlist.slots.item(position), passages.item(position)
            passage = snapshot.passage(slot, number).text if number >= 0 else ""
            found[position] = has_other_number(asked, map(snapshot.question, rows.tolist()), passage)
    return found


def _unknown_words(query: Query, on_shortlist: Mask) -> float:
    """The word statistics lag behind edits, so a word that the shortlist holds also counts as known."""
    words = query.words
    weights = words.weights[words.is_stem]
    return float(weights @ ((words.numbers < 0) & ~on_shortlist[words.is_stem]) / (weights.sum() or 1))


def _coverage(query: Query, present: Mask) -> Floats:
    """For each row of `present`, the share of the query's terms that it marks, weighted by their rarity."""
    shares: Floats = present @ query.words.weights / (query.words.weights.sum() or 1)
    return shares


def _ridge_votes(between_phrasings: Floats, to_query: Floats) -> Floats:
    """Kernel ridge regression on the neighbours' cosines, so that phrasings that say the same share one vote."""
    kernel = np.exp(_KERNEL_SHARPNESS * (between_phrasings - 1))
    kernel.flat[:: len(kernel) + 1] += _RIDGE
    votes: Floats = np.linalg.solve(kernel, np.exp(_KERNEL_SHARPNESS * (to_query - 1)))
    return votes
