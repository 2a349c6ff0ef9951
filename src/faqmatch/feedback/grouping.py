"""Queries grouped by meaning.

A group is one query and those close to it, never a chain of neighbours, which would drift from one subject to the
next. So whoever has read the first query knows what the others ask.
"""

import numpy as np

from faqmatch.arrays import Ints
from faqmatch.snapshot.snapshot import Snapshot
from faqmatch_index.models import StoredVectors

LARGEST_GROUP = 200

_CLOSE = 0.8  # a cosine; `python -m benchmarks.inbox DATA --choose` compares others
_ROWS_AT_ONCE = 512


def grouped(snapshot: Snapshot, stored: StoredVectors, counts: Ints, close: float = _CLOSE) -> list[list[int]]:
    """Rows, each asked `counts` times. The most asked group comes first, and in a group the most central row."""
    vectors = stored.astype(np.float32)
    close += snapshot.weights.cosine_floor * (1 - close)
    is_close = np.empty((len(vectors), len(vectors)), dtype=bool)
    for start in range(0, len(vectors), _ROWS_AT_ONCE):
        is_close[start : start + _ROWS_AT_ONCE] = vectors[start : start + _ROWS_AT_ONCE] @ vectors.T >= close
    np.fill_diagonal(is_close, val=True)

    reach = np.array([counts[row].sum() for row in is_close])  # the queries that each row's group would hold
    is_free = np.ones(len(vectors), dtype=bool)
    groups = []
    while is_free.any():
        seed = np.where(is_free, reach, -1).argmax()
        members = np.flatnonzero(is_close[seed] & is_free)
        members = members[np.argsort(-(vectors[members] @ vectors[seed]), kind="stable")[:LARGEST_GROUP]]
        centrality = vectors[members] @ (counts[members] @ vectors[members])
        groups.append(members[np.argsort(-centrality.round(5), kind="stable")].tolist())
        is_free[members] = False
        reach -= counts[members] @ is_close[members]
    return sorted(groups, key=lambda group: -counts[group].sum())
