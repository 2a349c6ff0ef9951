"""Features: what speaks for each entry on the shortlist."""

from typing import NamedTuple

import numpy as np

from faqmatch.arrays import Floats, Hashes, Ints, Mask
from faqmatch.matching.query import Query
from faqmatch.matching.retrieve import Shortlist
from faqmatch.snapshot.snapshot import Snapshot
from faqmatch.soft_cardinality.lexicon import Comparison
from faqmatch.soft_cardinality.measures import paper_average
from faqmatch.weights import SIGNALS
from faqmatch_index.models import Vector

_KERNEL_SHARPNESS = 2
_RIDGE = 0.1
# An entry whose answer is too short to encode gets the cosines that answers usually have, relative to their questions.
_USUAL_PASSAGE_SHARE = 0.75
_USUAL_SUMMARY_SHARE = 0.9


class Features(NamedTuple):
    """Arrays by entry follow `shortlist.slots`, and those by phrasing follow `shortlist.compared`."""

    query: Query
    shortlist: Shortlist
    signals: Floats  # It has a row for each of SIGNALS, and a column for each entry.
    answers: Hashes  # By entry. They are equal for entries with the same answer.
    passages: Ints  # By entry, the number of the passage that fits best, or -1.
    words: Comparison  # By phrasing.
    soft_cardinality: Floats  # By phrasing, the average of the paper's three scores.

    def signal(self, name: str) -> Floats:
        row: Floats = self.signals[SIGNALS.index(name)]
        return row

    def phrasings(self, entry: int) -> range:
        """An entry's positions in the arrays by phrasing, nearest first."""
        starts = self.shortlist.starts
        return range(starts[entry], starts[entry + 1] if entry + 1 < len(starts) else len(self.soft_cardinality))

    def row(self, phrasing: int) -> int:
        return int(self.shortlist.rows[self.shortlist.compared[phrasing]])

    def vector(self, phrasing: int) -> Vector:
        vector: Vector = self.shortlist.vectors[self.shortlist.compared[phrasing]]
        return vector

    def cosine(self, phrasing: int) -> float:
        return float(self.shortlist.cosines[self.shortlist.compared[phrasing]])


def features_of(snapshot: Snapshot, query: Query, shortlist: Shortlist) -> Features:
    rescaled, starts, slots = snapshot.weights.rescaled, shortlist.starts, shortlist.slots
    rows, answers = shortlist.rows[shortlist.compared], snapshot.answer_hashes(slots)
    dual, centroids = snapshot.statistics.metric.dual(query.vector), snapshot.centroids(slots)
    whitened = (shortlist.vectors @ dual)[shortlist.compared] / snapshot.lengths(rows)
    votes = _ridge_votes(rescaled(shortlist.vectors @ shortlist.vectors.T), rescaled(shortlist.cosines))
    words = snapshot.compare(query.words, rows)
    soft_cardinality = paper_average(words.scores.T)
    asked = np.maximum.reduceat(words.present, starts) > 0
    to_questions = rescaled((centroids @ query.vector) / np.linalg.norm(centroids, axis=1))
    of_answers, passages = _answer_signals(snapshot, query, shortlist, asked, to_questions)
    signals = {
        "nearest": rescaled(np.maximum.reduceat(whitened, starts)),
        "centroid": rescaled(centroids @ dual),
        "vote": (answers[:, None] == snapshot.answer_hashes(shortlist.owners)) @ votes,
        "soft_cardinality": np.maximum.reduceat(soft_cardinality, starts),
        "coverage": _coverage(query, asked),
        **of_answers,
    }
    table = np.array([signals[name] for name in SIGNALS])
    return Features(query, shortlist, table, answers, passages, words, soft_cardinality)


def _answer_signals(
    snapshot: Snapshot, query: Query, shortlist: Shortlist, asked: Mask, to_questions: Floats
) -> tuple[dict[str, Floats], Ints]:
    """The signals that come from the answers, and each entry's best passage.

    `asked` tells, for each entry and each term of the query, whether the entry's questions hold the term.
    """
    rescaled = snapshot.weights.rescaled
    counts, summaries, cosines, present = snapshot.compare_passages(shortlist.slots, query.vector, query.words)
    owners, cosines = np.arange(len(counts)).repeat(counts), rescaled(cosines)
    coverage = _coverage(query, present | asked[owners])
    # A word that a passage has and no question has is a sign that the query is about a detail of that answer.
    only = _coverage(query, present & ~asked.any(axis=0))
    starts, has_passages = (counts.cumsum() - counts)[counts > 0], counts > 0

    def best(values: Floats, otherwise: Floats) -> Floats:
        found = otherwise.astype(float)
        found[has_passages] = np.maximum.reduceat(values, starts)
        return found

    passages = np.full(len(counts), -1)
    passages[has_passages] = np.lexsort((-(cosines + coverage), owners))[starts] - starts
    closest = best(cosines, _USUAL_PASSAGE_SHARE * to_questions)
    signals = {
        "summary": np.where(has_passages, rescaled(summaries), _USUAL_SUMMARY_SHARE * to_questions),
        "passage": closest,
        "passage_lead": (closest - rescaled(shortlist.cosines).max()).clip(min=0) * has_passages,
        "passage_coverage": best(coverage, _coverage(query, asked)),
        "passage_only": best(only, np.zeros(len(counts))),
    }
    return signals, passages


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
