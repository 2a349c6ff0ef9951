"""The few entries worth scoring: those with a phrasing near the query, or with one of its rare words."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from faqmatch.matching.query import Query
from faqmatch.matching.snapshot import Snapshot
from faqmatch.soft_cardinality.formulas import Ints
from faqmatch_index.models import Vector
from faqmatch_index.neighbours import Mask

_SEARCHED = 64
_NEIGHBOURS = 48
_COMPARED = 24
# Without these caps an entry with hundreds of phrasings would fill the list and leave no rival.
_NEIGHBOURS_PER_ENTRY = 8
_COMPARED_PER_ENTRY = 4
_FEWEST_ENTRIES = 3
# The encoder blurs names and codes, so a word that is in this few phrasings brings them in by itself.
_RARE = 3
_PRECISION = 1e6


class Shortlist(NamedTuple):
    """`rows` are the neighbours, nearest first. The entries are those of the rows that are `compared` word by word."""

    rows: Ints
    vectors: Vector
    cosines: Vector
    compared: Ints  # places in `rows`, an entry after another, each entry's nearest first
    starts: Ints  # where each entry begins in `compared`
    slots: Ints


def shortlist(snapshot: Snapshot, query: Query, allowed: Mask | None, stored: Sequence[int] = ()) -> Shortlist | None:
    """None when no entry is allowed. The `stored` rows are always on it."""
    named = {*stored, *_rows_with_rare_words(snapshot, query, allowed)}
    found = sorted({*_search(snapshot, query.vector, allowed), *named})
    if not found:
        return None
    rows = np.array(found)
    vectors, slots = snapshot.index.table.take(rows), snapshot.roster.owners[rows].tolist()
    cosines = vectors @ query.vector
    order = (cosines * -_PRECISION).round().argsort(kind="stable")  # ties go by row, and so by id

    kept: list[int] = []
    seen: dict[int, int] = {}
    compared: dict[int, list[int]] = {}
    room = _COMPARED
    for place in order.tolist():
        slot = slots[place]
        seen[slot] = count = seen.get(slot, 0) + 1
        if (room > 0 and count <= _COMPARED_PER_ENTRY) or found[place] in named:
            compared.setdefault(slot, []).append(len(kept))
            room -= 1
        elif count > _NEIGHBOURS_PER_ENTRY or len(kept) >= _NEIGHBOURS:
            continue
        kept.append(place)
    chosen = np.array(kept)
    return Shortlist(
        rows[chosen],
        vectors.take(chosen, 0),
        cosines[chosen],
        np.array([place for places in compared.values() for place in places]),
        np.array([0, *accumulate(map(len, compared.values()))][:-1]),
        np.array(list(compared)),
    )


def without_entries(snapshot: Snapshot, allowed: Mask | None, slots: Sequence[int] | Ints) -> Mask:
    keep = np.ones(len(snapshot.roster.entries), dtype=bool)
    keep[slots] = False
    return keep[snapshot.roster.owners] if allowed is None else keep[snapshot.roster.owners] & allowed


def _search(snapshot: Snapshot, vector: Vector, allowed: Mask | None) -> list[int]:
    rows = snapshot.index.nearest(vector, _SEARCHED, allowed)
    slots = list(set(snapshot.roster.owners[rows].tolist()))
    found: list[int] = rows.tolist()
    if len(rows) == _SEARCHED and len(slots) < _FEWEST_ENTRIES:
        found += snapshot.index.nearest(vector, _SEARCHED, without_entries(snapshot, allowed, slots)).tolist()
    return found


def _rows_with_rare_words(snapshot: Snapshot, query: Query, allowed: Mask | None) -> list[int]:
    postings, numbers = snapshot.rows_of_term, snapshot.lexicon.vocabulary.numbers
    terms = len(postings)
    known = [number for term in query.terms if (number := numbers.get(term, terms)) < terms]
    rare = [rows for number in known if len(rows := postings[number]) <= _RARE]
    return [row for rows in rare[:_RARE] for row in rows.tolist() if allowed is None or allowed[row]]
