"""A knowledge base's vectors beyond its phrasings: the whitened metric, and each entry's centroid and answer.

Whitening shrinks the directions in which the phrasings of one entry differ, as those carry wording, not meaning.
With M the inverse of that covariance, the whitened cosine is q·Mx / (|q|ₘ |x|ₘ), so only lengths need storing.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from faqmatch.soft_cardinality.formulas import Floats, Ints
from faqmatch_index.models import StoredVectors, Vector
from faqmatch_index.neighbours import VectorTable

_WHITENING = 0.3
# A few phrasings say little about a covariance, and would shrink their few directions to nothing.
_PRIOR_DEGREES = 40
# An answer too short to encode ("Yes.") is given the cosine that answers usually have, relative to their questions.
_USUAL_ANSWER_SHARE = 0.75
_ENTRIES_AT_ONCE = 2_048


@dataclass(frozen=True)
class Geometry:
    metric: Vector
    lengths: Vector  # of each phrasing, in the metric
    centroids: VectorTable  # of length 1 in the metric
    answers: VectorTable
    tightness: Vector  # the mean cosine between an entry's phrasings, each with itself too

    @classmethod
    def of(cls, phrasings: StoredVectors, sizes: Ints, answers: StoredVectors, has_answer: Ints) -> Self:
        """`sizes` counts each entry's rows in `phrasings`. `answers` has a row for each entry in `has_answer`."""
        metric = _whitening_metric(phrasings, sizes)
        lengths, centroids, all_answers, tightness = _summarise(metric, phrasings, sizes, answers, has_answer)
        return cls(metric, lengths, VectorTable.of(centroids), VectorTable.of(all_answers), tightness)

    def extended(self, phrasings: StoredVectors, sizes: Ints, answers: StoredVectors, has_answer: Ints) -> Self:
        """With more entries, in the same metric."""
        lengths, centroids, all_answers, tightness = _summarise(self.metric, phrasings, sizes, answers, has_answer)
        return replace(
            self,
            lengths=np.concatenate([self.lengths, lengths]),
            centroids=self.centroids.extended(centroids),
            answers=self.answers.extended(all_answers),
            tightness=np.concatenate([self.tightness, tightness]),
        )

    def dual(self, query: Vector) -> Vector:
        """Mq / |q|ₘ: its inner product with a vector of length 1 in the metric is their whitened cosine."""
        product = self.metric @ query
        dual: Vector = product / np.sqrt(product @ query)
        return dual


def _blocks(phrasings: StoredVectors, sizes: Ints) -> Iterator[tuple[slice, Vector, Ints]]:
    """Some entries at a time, so that a large KB is never widened whole: their slots, rows, and first rows."""
    bounds = np.concatenate([[0], sizes.cumsum()])
    for first in range(0, len(sizes), _ENTRIES_AT_ONCE):
        part = bounds[first : first + _ENTRIES_AT_ONCE + 1]
        rows = phrasings[part[0] : part[-1]].astype(np.float32)
        yield slice(first, first + _ENTRIES_AT_ONCE), rows, part[:-1] - part[0]


def _whitening_metric(phrasings: StoredVectors, sizes: Ints) -> Vector:
    identity = np.eye(phrasings.shape[1], dtype=np.float32)
    scatter = np.zeros_like(identity)
    for slots, rows, starts in _blocks(phrasings, sizes):
        counts = sizes[slots]
        means = np.add.reduceat(rows, starts) / counts[:, None].astype(np.float32)
        residuals = (rows - means.repeat(counts, axis=0))[(counts > 1).repeat(counts)]
        scatter += residuals.T @ residuals
    if scatter.trace() < 1e-6:
        return identity
    degrees = len(phrasings) - len(sizes)
    share = _WHITENING * degrees / (degrees + _PRIOR_DEGREES)
    covariance: Floats = (1 - share) * identity + share * len(identity) / scatter.trace() * scatter
    return np.linalg.inv(covariance).astype(np.float32)


def _summarise(
    metric: Vector, phrasings: StoredVectors, sizes: Ints, answers: StoredVectors, has_answer: Ints
) -> tuple[Vector, StoredVectors, StoredVectors, Vector]:
    def length(rows: Vector) -> Vector:
        lengths: Vector = np.sqrt(np.einsum("ij,ij->i", rows @ metric, rows))
        return lengths

    lengths, tightness = [np.empty(0, dtype=np.float32)], np.empty(len(sizes), dtype=np.float32)
    centroids, all_answers = (np.empty((len(sizes), len(metric)), dtype=np.float16) for _ in range(2))
    for slots, rows, starts in _blocks(phrasings, sizes):
        lengths.append(length(rows))
        sums = np.add.reduceat(rows / lengths[-1][:, None], starts)
        centroids[slots] = sums / length(sums)[:, None]
        all_answers[slots] = _USUAL_ANSWER_SHARE * sums / np.linalg.norm(sums, axis=1, keepdims=True)
        tightness[slots] = np.square(np.add.reduceat(rows, starts)).sum(axis=1) / sizes[slots] ** 2
    all_answers[has_answer] = answers
    return np.concatenate(lengths), centroids, all_answers, tightness
