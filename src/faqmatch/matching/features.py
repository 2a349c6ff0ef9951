"""Features: what speaks for each entry on the shortlist."""

from typing import NamedTuple

import numpy as np

from faqmatch.arrays import Floats, Hashes
from faqmatch.matching.query import Query
from faqmatch.matching.retrieve import Shortlist
from faqmatch.snapshot.snapshot import Snapshot
from faqmatch.soft_cardinality.lexicon import Comparison
from faqmatch.soft_cardinality.measures import paper_average
from faqmatch.weights import SIGNALS
from faqmatch_index.models import Vector

_KERNEL_SHARPNESS = 2
_RIDGE = 0.1
# An answer that is too short to encode gets the cosine that answers usually have, relative to their questions.
_USUAL_ANSWER_SHARE = 0.75


class Features(NamedTuple):
    """Arrays by entry follow `shortlist.slots`, and those by phrasing follow `shortlist.compared`."""

    query: Query
    shortlist: Shortlist
    signals: Floats  # It has a row for each of SIGNALS, and a column for each entry.
    answers: Hashes  # By entry. They are equal for entries with the same answer.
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
    to_answer = snapshot.passage_cosines(slots, query.vector)
    usual = _USUAL_ANSWER_SHARE * (centroids @ query.vector) / np.linalg.norm(centroids, axis=1)
    words, weights = snapshot.compare(query.words, rows), query.words.weights
    soft_cardinality = paper_average(words.scores.T)
    signals = {
        "nearest": rescaled(np.maximum.reduceat(whitened, starts)),
        "centroid": rescaled(centroids @ dual),
        "vote": (answers[:, None] == snapshot.answer_hashes(shortlist.owners)) @ votes,
        "answer": rescaled(np.where(np.isnan(to_answer), usual, to_answer)),
        "soft_cardinality": np.maximum.reduceat(soft_cardinality, starts),
        "coverage": np.maximum.reduceat(words.present, starts) @ weights / (weights.sum() or 1),
    }
    return Features(query, shortlist, np.array([signals[name] for name in SIGNALS]), answers, words, soft_cardinality)


def _ridge_votes(between_phrasings: Floats, to_query: Floats) -> Floats:
    """Kernel ridge regression on the neighbours' cosines, so that phrasings that say the same share one vote."""
    kernel = np.exp(_KERNEL_SHARPNESS * (between_phrasings - 1))
    kernel.flat[:: len(kernel) + 1] += _RIDGE
    votes: Floats = np.linalg.solve(kernel, np.exp(_KERNEL_SHARPNESS * (to_query - 1)))
    return votes
