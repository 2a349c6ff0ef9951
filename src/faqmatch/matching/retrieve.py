"""Retrieval: the few entries worth scoring, with a phrasing or a passage near the query, or with its rare words."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from faqmatch.arrays import Ints
from faqmatch.matching.query import Query
from faqmatch.snapshot.snapshot import Selection, Snapshot
from faqmatch_index.models import Vector

_SEARCHED = 64
_NEIGHBOURS = 48
_COMPARED = 24
# Without these caps, an entry with hundreds of phrasings would fill the list and leave no rival.
_NEIGHBOURS_PER_ENTRY = 8
_COMPARED_PER_ENTRY = 4
_FEWEST_ENTRIES = 3
# The encoder blurs names and codes, so a word that is in this few phrasings brings them in by itself.
_RARE = 3
_PASSAGES_SEARCHED = 4
_PRECISION = 1e6


class Shortlist(NamedTuple):
    """`rows` are the neighbours, nearest first, and the next three fields follow them.

    Some neighbours are also compared word by word. `compared` holds their positions in `rows`, entry by entry and each
    entry's nearest first. `slots` are those entries, and `starts` says where each begins in `compared`.
    """

    rows: Ints
    owners: Ints
    vectors: Vector
    cosines: Vector
    compared: Ints
    starts: Ints
    slots: Ints


def retrieve(snapshot: Snapshot, query: Query, selection: Selection, required: Sequence[int] = ()) -> Shortlist | None:
    """None when no entry is selected. The `required` rows are always on the shortlist."""
    rare = snapshot.rows_with_rare_terms(query.words, _RARE, selection)[:_RARE]
    named = {*required, *(row for rows in rare for row in rows)}
    nearest = _search(snapshot, query.vector, selection)
    by_passage = snapshot.slots_with_passages(query.vector, _PASSAGES_SEARCHED, query.words, _RARE, selection)
    if by_passage:
        leading = set(
            selection.answering(snapshot.owners(np.array(nearest[:_NEIGHBOURS_PER_ENTRY], dtype=int))).tolist()
        )
        named.update(_nearest_row(snapshot, query.vector, slot) for slot in by_passage if slot not in leading)
    found = sorted({*nearest, *named})
    if not found:
        return None
    rows = np.array(found)
    vectors, owners = snapshot.vectors(rows), selection.answering(snapshot.owners(rows))
    cosines, slots = vectors @ query.vector, owners.tolist()
    order = (cosines * -_PRECISION).round().argsort(kind="stable")  # Rounding lets a tie go to the first id.

    kept: list[int] = []
    seen: dict[int, int] = {}
    compared: dict[int, list[int]] = {}
    room = _COMPARED
    for position in order.tolist():
        slot = slots[position]
        seen[slot] = count = seen.get(slot, 0) + 1
        if (room > 0 and count <= _COMPARED_PER_ENTRY) or found[position] in named:
            compared.setdefault(slot, []).append(len(kept))
            room -= 1
        elif count > _NEIGHBOURS_PER_ENTRY or len(kept) >= _NEIGHBOURS:
            continue
        kept.append(position)
    chosen = np.array(kept)
    return Shortlist(
        rows[chosen],
        owners[chosen],
        vectors.take(chosen, 0),
        cosines[chosen],
        np.array([position for positions in compared.values() for position in positions]),
        np.array([0, *accumulate(map(len, compared.values()))][:-1]),
        np.array(list(compared)),
    )


def _nearest_row(snapshot: Snapshot, vector: Vector, slot: int) -> int:
    rows = snapshot.rows_at(slot)[:_SEARCHED]
    return rows[0] if len(rows) == 1 else rows[(snapshot.vectors(np.array(rows)) @ vector).argmax()]


def _search(snapshot: Snapshot, vector: Vector, selection: Selection) -> list[int]:
    rows = snapshot.nearest(vector, _SEARCHED, selection)
    slots = list(set(selection.answering(snapshot.owners(rows)).tolist()))
    found: list[int] = rows.tolist()
    if len(rows) == _SEARCHED and len(slots) < _FEWEST_ENTRIES:
        found += snapshot.nearest(vector, _SEARCHED, selection.without(slots)).tolist()
    return found
