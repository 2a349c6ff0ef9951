"""What speaks for each entry on the shortlist."""

from typing import NamedTuple

import numpy as np

from faqmatch.matching.query import Query
from faqmatch.matching.shortlist import Shortlist
from faqmatch.matching.snapshot import Snapshot
from faqmatch.matching.weights import SIGNALS
from faqmatch.soft_cardinality.corpus import RowSource
from faqmatch.soft_cardinality.formulas import Floats, Ints
from faqmatch.soft_cardinality.lexicon import Comparison
from faqmatch.soft_cardinality.measures import paper_average
from faqmatch_index.models import Vector

_KERNEL_SHARPNESS = 2
_RIDGE = 0.1


class Evidence(NamedTuple):
    """Arrays by entry follow `near.slots`, and those by phrasing follow `near.compared`."""

    near: Shortlist
    signals: Floats  # a row for each of SIGNALS, a column an entry
    answers: Ints  # equal for entries with the same answer
    words: Comparison  # by phrasing
    soft: Floats  # the paper's average, by phrasing

    def signal(self, name: str) -> Floats:
        row: Floats = self.signals[SIGNALS.index(name)]
        return row

    def phrasings(self, entry: int) -> range:
        """An entry's places in the arrays by phrasing, nearest first."""
        starts = self.near.starts
        return range(starts[entry], starts[entry + 1] if entry + 1 < len(starts) else len(self.soft))

    def row(self, phrasing: int) -> int:
        return int(self.near.rows[self.near.compared[phrasing]])

    def vector(self, phrasing: int) -> Vector:
        vector: Vector = self.near.vectors[self.near.compared[phrasing]]
        return vector

    def cosine(self, phrasing: int) -> float:
        return float(self.near.cosines[self.near.compared[phrasing]])


def weigh(snapshot: Snapshot, query: Query, near: Shortlist, similarity_rows: RowSource) -> Evidence:
    geometry, roster, rescaled = snapshot.geometry, snapshot.roster, snapshot.weights.rescaled
    rows, answers = near.rows[near.compared], roster.answer_hashes[near.slots]
    dual = geometry.dual(query.vector)
    whitened = (near.vectors @ dual)[near.compared] / geometry.lengths[rows]
    votes = _ridge_votes(rescaled(near.vectors @ near.vectors.T), rescaled(near.cosines))
    words = snapshot.lexicon.compare(query.terms, rows, similarity_rows)
    soft = paper_average(words.scores)
    signals = {
        "nearest": rescaled(np.maximum.reduceat(whitened, near.starts)),
        "centroid": rescaled(geometry.centroids.take(near.slots) @ dual),
        "vote": (answers[:, None] == roster.answer_hashes[roster.owners[near.rows]]) @ votes,
        "answer": rescaled(geometry.answers.take(near.slots) @ query.vector),
        "soft_cardinality": np.maximum.reduceat(soft, near.starts),
        "coverage": np.maximum.reduceat(words.present, near.starts) @ words.weights / (words.weights.sum() or 1),
    }
    return Evidence(near, np.array([signals[name] for name in SIGNALS]), answers, words, soft)


def _ridge_votes(between_phrasings: Floats, to_query: Floats) -> Floats:
    """Kernel ridge regression on the neighbours' cosines: phrasings that say the same thing share one vote."""
    kernel = np.exp(_KERNEL_SHARPNESS * (between_phrasings - 1))
    kernel.flat[:: len(kernel) + 1] += _RIDGE
    votes: Floats = np.linalg.solve(kernel, np.exp(_KERNEL_SHARPNESS * (to_query - 1)))
    return votes
