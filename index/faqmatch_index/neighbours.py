"""Nearest neighbours by inner product, with FAISS."""

from dataclasses import dataclass, replace
from typing import Any, Self

import faiss
import numpy as np
from numpy.typing import NDArray

from faqmatch_index.models import StoredVectors, Vector

EXACT_LIMIT = 10_000

Rows = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]

_PROBED_LISTS = 48
_TRAINING_ROWS_PER_LIST = 24
_CHUNK = 8_192


@dataclass(frozen=True)
class VectorTable:
    """Vectors by row. Extending it shares the bulk with the original, so an edit does not copy a large table."""

    bulk: NDArray[np.floating[Any]]
    recent: Vector

    @classmethod
    def of(cls, vectors: StoredVectors) -> Self:
        # Widening costs time on every read, and half precision saves little until a table is large.
        bulk = vectors.astype(np.float32) if len(vectors) <= EXACT_LIMIT else vectors
        return cls(bulk, np.empty((0, vectors.shape[1]), dtype=np.float32))

    def __len__(self) -> int:
        return len(self.bulk) + len(self.recent)

    def extended(self, vectors: NDArray[np.floating[Any]]) -> Self:
        return replace(self, recent=np.concatenate([self.recent, vectors], dtype=np.float32))

    def take(self, rows: Rows) -> Vector:
        if not len(self.recent):
            return self.bulk.take(rows, axis=0).astype(np.float32, copy=False)
        in_bulk = rows < len(self.bulk)
        vectors = np.empty((len(rows), self.bulk.shape[1]), dtype=np.float32)
        vectors[in_bulk] = self.bulk[rows[in_bulk]]
        vectors[~in_bulk] = self.recent[rows[~in_bulk] - len(self.bulk)]
        return vectors


@dataclass(frozen=True)
class VectorIndex:
    """Immutable, so any number of threads may search it. Exact up to EXACT_LIMIT rows, and approximate above."""

    table: VectorTable
    _lists: Any = None

    @classmethod
    def of(cls, vectors: StoredVectors) -> Self:
        return cls(VectorTable.of(vectors), _inverted_lists(vectors) if len(vectors) > EXACT_LIMIT else None)

    def extended(self, vectors: StoredVectors) -> Self:
        """An index with these rows after the present ones. They are searched exactly."""
        return replace(self, table=self.table.extended(vectors))

    def nearest(self, query: Vector, count: int, allowed: Mask | None = None) -> Rows:
        """Up to `count` of the allowed rows, nearest first."""
        bulk, recent = self.table.bulk, self.table.recent
        in_bulk, in_recent = (None, None) if allowed is None else (allowed[: len(bulk)], allowed[len(bulk) :])
        if self._lists is None:
            scores, rows = _search_exactly(bulk, query, count, in_bulk)
        else:
            scores, rows = self._search_lists(query, count, in_bulk)
        if len(recent):
            recent_scores, recent_rows = _search_exactly(recent, query, count, in_recent)
            best = np.argsort(-np.concatenate([scores, recent_scores]), kind="stable")[:count]
            return np.concatenate([rows, recent_rows + len(bulk)])[best]
        return rows

    def _search_lists(self, query: Vector, count: int, allowed: Mask | None) -> tuple[Vector, Rows]:
        parameters = faiss.SearchParametersIVF(nprobe=_PROBED_LISTS)
        if allowed is not None:
            # A narrow filter thins out every list, so as many more are probed to look at as many vectors.
            share = max(int(np.count_nonzero(allowed)), 1) / len(allowed)
            selector = faiss.IDSelectorBitmap(np.packbits(allowed, bitorder="little"))
            parameters = faiss.SearchParametersIVF(sel=selector, nprobe=round(_PROBED_LISTS / share))
        scores, rows = self._lists.search(query[None], count, params=parameters)
        return scores[rows >= 0], rows[rows >= 0]


def _search_exactly(
    vectors: NDArray[np.floating[Any]], query: Vector, count: int, allowed: Mask | None
) -> tuple[Vector, Rows]:
    if allowed is not None:
        rows = np.flatnonzero(allowed)
        scores, places = _search_exactly(vectors[rows], query, count, None)
        return scores, rows[places]
    if not len(vectors):
        return np.empty(0, dtype=np.float32), np.empty(0, dtype=np.intp)
    scores, rows = faiss.knn(query[None], vectors, min(count, len(vectors)), faiss.METRIC_INNER_PRODUCT)
    return scores[0], rows[0]


def _inverted_lists(vectors: StoredVectors) -> Any:
    """IVF over 8-bit codes. Unlike a graph it builds in seconds, and the same way on every replica."""
    rows, dimensions = vectors.shape
    lists = round(2 * rows**0.5)
    index = faiss.index_factory(dimensions, f"IVF{lists},SQ8", faiss.METRIC_INNER_PRODUCT)
    index.cp.niter = 6
    index.cp.min_points_per_centroid = 1
    sample = np.linspace(0, rows - 1, min(rows, lists * _TRAINING_ROWS_PER_LIST), dtype=np.intp)
    index.train(vectors[sample].astype(np.float32))
    for start in range(0, rows, _CHUNK):
        index.add(vectors[start : start + _CHUNK].astype(np.float32))
    return index
