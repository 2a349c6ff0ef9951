"""Queries in groups of one meaning, in the order in which labelling them teaches most.

This is greedy facility location. A query is served by the phrasing that is most like it, and the next group is the
one that improves that likeness most, over all the queries. So the order goes from subject to subject, and a query
that an earlier decision has helped sinks. A new phrasing also draws the queries of other subjects that are loosely
like it. So groups are tight, and a gain is divided by the crowd of queries around the group.
"""

import heapq

import numpy as np

from faqmatch.arrays import Floats, Ints, Mask
from faqmatch.snapshot.snapshot import Snapshot
from faqmatch_index.models import StoredVectors, Vector

LARGEST_GROUP = 200

_SAME_MEANING = 0.9  # This is a cosine.
_SHARPNESS = 10
_CROWD_SHARPNESS = 6
_ROWS_AT_ONCE = 256


def grouped(snapshot: Snapshot, stored: StoredVectors, counts: Ints, is_corrected: Mask) -> list[list[int]]:
    """Group rows that were each asked `counts` times. The most central row of a group comes first.

    Where feedback says that the answer was wrong, the phrasing that is most like the query does not serve it.
    """
    vectors = stored.astype(np.float32)
    likeness = np.empty((len(vectors), len(vectors)), dtype=np.float32)
    crowds = np.empty(len(vectors))
    for start in range(0, len(vectors), _ROWS_AT_ONCE):
        block = slice(start, start + _ROWS_AT_ONCE)
        cosines = snapshot.weights.rescaled(vectors[block] @ vectors.T)
        likeness[block], crowds[block] = _likeness(cosines), _likeness(cosines, _CROWD_SHARPNESS).sum(axis=1)
    np.fill_diagonal(likeness, 1)
    served = np.where(is_corrected, 0, [_likeness_to_entries(snapshot, vector) for vector in vectors])
    waiting = counts.astype(float)

    def priority(row: int) -> tuple[float, int]:
        gains = (likeness[row] - served).clip(min=0)
        # A query's first asking counts only with feedback, or else every stray message would lead, as it has no crowd.
        gain = gains @ waiting - (0 if is_corrected[row] else gains[row])
        return -round(float(gain / crowds[row]), 6), row

    # A gain only falls as groups are taken, so a row that still leads after it is computed again is the best.
    queue, groups = sorted(map(priority, range(len(vectors)))), []
    while queue:
        _, row = heapq.heappop(queue)
        if not waiting[row]:
            continue
        if queue and (current := priority(row)) > queue[0]:
            heapq.heappush(queue, current)
            continue
        close = np.flatnonzero((likeness[row] >= _likeness(np.array(_SAME_MEANING))) & (waiting > 0))
        members = sorted(close.tolist(), key=lambda one: (one != row, -likeness[row, one]))[:LARGEST_GROUP]
        groups.append(members)
        waiting[members] = 0
        served = np.maximum(served, likeness[members].max(axis=0))
    return groups


def _likeness(cosines: Floats, sharpness: float = _SHARPNESS) -> Floats:
    """It falls quickly with the cosine, because a phrasing helps only the queries that are close to it."""
    likeness: Floats = np.exp(sharpness * (cosines - 1))
    return likeness


def _likeness_to_entries(snapshot: Snapshot, vector: Vector) -> float:
    cosines = snapshot.vectors(snapshot.nearest(vector, 1)) @ vector
    return float(_likeness(snapshot.weights.rescaled(cosines)).max(initial=0))
