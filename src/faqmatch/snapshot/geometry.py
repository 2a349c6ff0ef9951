"""The whitened metric of a knowledge base, and what it gives for each phrasing and entry.

Whitening shrinks the directions in which the phrasings of one entry differ, as those carry wording and not meaning.
With M the inverse of that covariance, the whitened cosine is q·Mx / (|q|ₘ |x|ₘ), so only the lengths need storing.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from faqmatch.arrays import Floats, Ints
from faqmatch_index.models import StoredVectors, Vector

_WHITENING = 0.3
# A few phrasings say little about a covariance, so a small knowledge base is whitened less.
_PRIOR_DEGREES = 40
_ENTRIES_AT_ONCE = 2_048


@dataclass(frozen=True)
class Metric:
    """The matrix M. It is empty when it would be the identity, as it is when each entry has one phrasing."""

    matrix: Vector

    @classmethod
    def of(cls, phrasings: StoredVectors, bounds: Ints) -> Self:
        """`bounds` says where each entry's rows start in `phrasings`."""
        identity = np.eye(phrasings.shape[1], dtype=np.float32)
        scatter = np.zeros_like(identity)
        for rows, starts, sizes in _blocks(phrasings, bounds):
            means = np.add.reduceat(rows, starts) / sizes[:, None].astype(np.float32)
            residuals = (rows - means.repeat(sizes, axis=0))[(sizes > 1).repeat(sizes)]
            scatter += residuals.T @ residuals
        if scatter.trace() < 1e-6:
            return cls(np.empty((0, 0), dtype=np.float32))
        degrees = len(phrasings) - (len(bounds) - 1)
        share = _WHITENING * degrees / (degrees + _PRIOR_DEGREES)
        covariance: Floats = (1 - share) * identity + share * len(identity) / scatter.trace() * scatter
        return cls(np.linalg.inv(covariance).astype(np.float32))

    def lengths(self, rows: Vector) -> Vector:
        lengths: Vector = np.sqrt(np.einsum("ij,ij->i", self._times(rows), rows))
        return lengths

    def dual(self, query: Vector) -> Vector:
        """Mq / |q|ₘ. Its inner product with a vector of length 1 in the metric is their whitened cosine."""
        product = self._times(query)
        dual: Vector = product / np.sqrt(product @ query)
        return dual

    def _times(self, vectors: Vector) -> Vector:
        return vectors @ self.matrix if self.matrix.size else vectors


@dataclass(frozen=True)
class Geometry:
    """Most entries have one phrasing. Their centroid is that phrasing, so storing it would only double the memory."""

    lengths: Vector  # Each phrasing's length in the metric.
    centroids: StoredVectors  # The mean of an entry's several phrasings, scaled to length 1 in the metric.
    centroid_numbers: Ints  # Each entry's row in `centroids`, or -1.
    tightness: Vector  # The mean cosine between an entry's phrasings, counting each with itself too.

    @classmethod
    def of(cls, phrasings: StoredVectors, bounds: Ints, metric: Metric) -> Self:
        lengths, tightness = [np.empty(0, dtype=np.float32)], [np.empty(0, dtype=np.float32)]
        centroids = [phrasings[:0]]
        for rows, starts, sizes in _blocks(phrasings, bounds):
            lengths.append(metric.lengths(rows))
            sums = np.add.reduceat(rows / lengths[-1][:, None], starts)[sizes > 1]
            centroids.append((sums / metric.lengths(sums)[:, None]).astype(np.float16))
            tightness.append((np.square(np.add.reduceat(rows, starts)).sum(axis=1) / sizes**2).astype(np.float32))
        has_several = np.diff(bounds) > 1
        numbers = np.where(has_several, has_several.cumsum() - 1, -1)
        return cls(np.concatenate(lengths), np.concatenate(centroids), numbers, np.concatenate(tightness))


def _blocks(phrasings: StoredVectors, bounds: Ints) -> Iterator[tuple[Vector, Ints, Ints]]:
    """Some entries' rows, with each entry's first row and size. Blocks keep the copy in single precision small."""
    for first in range(0, len(bounds) - 1, _ENTRIES_AT_ONCE):
        part = bounds[first : first + _ENTRIES_AT_ONCE + 1]
        yield phrasings[part[0] : part[-1]].astype(np.float32), part[:-1] - part[0], np.diff(part)
