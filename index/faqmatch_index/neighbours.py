"""Nearest neighbours by inner product, with FAISS."""

from dataclasses import dataclass
from functools import cached_property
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
_ROWS_AT_ONCE = 8_192
# From this many queries on, one matrix product is several times faster than a scan for each.
_QUERIES_FOR_A_PRODUCT = 100


@dataclass(frozen=True)
class VectorIndex:
    """Vectors in half precision, searched exactly up to EXACT_LIMIT rows and approximately above.

    FAISS reads `data` in place, so the array may be memory-mapped. Any number of threads may search at once.
    """

    data: NDArray[np.uint8]

    @classmethod
    def of(cls, vectors: StoredVectors) -> Self:
        if len(vectors) > EXACT_LIMIT:
            index = _trained_inverted_lists(vectors)
        else:
            index = faiss.index_factory(vectors.shape[1], "SQfp16", faiss.METRIC_INNER_PRODUCT)
        for start in range(0, len(vectors), _ROWS_AT_ONCE):
            index.add(vectors[start : start + _ROWS_AT_ONCE].astype(np.float32))
        return cls(faiss.serialize_index(index))

    @cached_property
    def _index(self) -> Any:
        return faiss.read_index(faiss.ZeroCopyIOReader(faiss.swig_ptr(self.data), self.data.size))

    def take(self, rows: Rows) -> Vector:
        vectors: Vector = self._index.reconstruct_batch(rows)
        return vectors

    def nearest(self, query: Vector, count: int, allowed: Mask | None = None) -> tuple[Vector, Rows]:
        """The inner products and the numbers of up to `count` allowed rows, nearest first."""
        parameters = None if allowed is None else self._restricted_to(allowed)
        scores, rows = self._index.search(query[None], count, params=parameters)
        found = rows >= 0 if rows.item(-1) < 0 else 0  # FAISS pads its one row of results with -1.
        return scores[found], rows[found]

    def nearest_to_each(self, queries: Vector, count: int) -> tuple[Vector, Rows]:
        """Like `nearest`, with a row for each query. Where there are too few rows, the number is -1."""
        found: tuple[Vector, Rows]
        if len(queries) < _QUERIES_FOR_A_PRODUCT or isinstance(self._index, faiss.IndexIVF):
            found = self._index.search(queries, count)
        else:
            found = faiss.knn(queries, self._index.reconstruct_n(), count, faiss.METRIC_INNER_PRODUCT)
        return found

    def _restricted_to(self, allowed: Mask) -> Any:
        selector = faiss.IDSelectorBitmap(np.packbits(allowed, bitorder="little"))
        if not isinstance(self._index, faiss.IndexIVF):
            return faiss.SearchParameters(sel=selector)
        # A narrow filter thins out every list, so more lists are probed to look at the same number of vectors.
        share = max(int(np.count_nonzero(allowed)), 1) / len(allowed)
        return faiss.SearchParametersIVF(sel=selector, nprobe=round(_PROBED_LISTS / share))


def _trained_inverted_lists(vectors: StoredVectors) -> Any:
    """Unlike a graph index, inverted lists build in seconds, and in the same way on every replica."""
    rows, dimensions = vectors.shape
    lists = round(2 * rows**0.5)
    index = faiss.index_factory(dimensions, f"IVF{lists},SQfp16", faiss.METRIC_INNER_PRODUCT)
    index.by_residual = False  # The lists then hold the vectors themselves, so no second copy is needed.
    index.nprobe = _PROBED_LISTS
    index.cp.niter = 6
    index.cp.min_points_per_centroid = 1
    sample = np.linspace(0, rows - 1, min(rows, lists * _TRAINING_ROWS_PER_LIST), dtype=np.intp)
    index.train(vectors[sample].astype(np.float32))
    index.make_direct_map()
    return index
