"""Which entry each row of a translated file translates.

Meaning decides, through the multilingual encoder. Ids and the order of the rows only break ties, because a row that is
missing shifts both. A row that stays unclear is left out, as a wrong pair would give customers a wrong answer.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import pairwise

import numpy as np

from faqmatch.arrays import Floats
from faqmatch.entries import Entry
from faqmatch.store.origins import Origin
from faqmatch_index.models import StoredVectors

# A pair's score is the mean of the cosines of its questions and of its answers.
_CLEAR = 0.68
_LEAD = 0.07  # A clear pair is this far ahead of any other pair with its row or its entry,
_SPREAD = 0.12  # and no further than this behind the typical pair of its file.
# Where an id or the order agrees, a pair needs only this score, and may be a little behind another.
_POSSIBLE = 0.56
_TIE = 0.03
_FEW = 8
_COMPARED_CHARS = 1_000
_ROWS_AT_ONCE = 256

_Places = Mapping[int, int]


def pair_translations(
    rows: Sequence[Entry],
    entries: Sequence[Entry],
    origins: Mapping[str, Origin],
    language: str,
    encode: Callable[[Sequence[str]], StoredVectors],
) -> dict[str, str]:
    """Map the ids of the rows that are clear to the ids of their entries."""
    vectors = encode([text[:_COMPARED_CHARS] for one in (*rows, *entries) for text in (one.title, one.answer)])
    theirs, ours = np.split(vectors.astype(np.float32).reshape(len(rows) + len(entries), -1) / 2**0.5, [len(rows)])
    nearest, of_rows, of_entries = _two_best(theirs, ours)
    found = {
        row: entry
        for row, entry in enumerate(nearest)
        if of_rows[row, 1] >= max(_CLEAR, of_rows[row, 0] + _LEAD, of_entries[entry, 0] + _LEAD)
    }
    typical = np.median(of_rows[list(found), 1]) if found else 0
    found = {row: entry for row, entry in found.items() if of_rows[row, 1] >= typical - _SPREAD}
    if 4 * len(found) < min(len(rows), len(entries)) > _FEW:
        return {}  # The file is about something else, and these few pairs are chance.
    places = {entry.id: place for place, entry in enumerate(entries)} | {"": -1}  # The first row follows none.
    own = [origins.get(entry.id) or Origin(entry.id) for entry in entries]
    below = {places[origin.follows]: entry for entry, origin in enumerate(own) if origin.follows in places}
    known = {one.translations[language].questions[0]: places[one.id] for one in entries if language in one.translations}
    suggested = [
        *((row, known[one.title]) for row, one in enumerate(rows) if one.title in known),
        *_by_neighbours([one.id for one in rows], [origin.row for origin in own], below, found),
    ]
    taken = set(found.values())
    for row, entry in suggested:
        needed = max(_POSSIBLE, of_rows[row, 1] - _TIE, of_entries[entry, 1] - _TIE)
        if row not in found and entry not in taken and theirs[row] @ ours[entry] >= needed:
            found[row] = entry
            taken.add(entry)
    return {rows[row].id: entries[entry].id for row, entry in sorted(found.items())}


def _two_best(rows: Floats, entries: Floats) -> tuple[list[int], Floats, Floats]:
    """Each row's best entry, and the second best and the best score of each row and of each entry."""
    nearest, of_rows, of_entries = [], [], np.full((len(entries), 2), -1.0)
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        scores = rows[start : start + _ROWS_AT_ONCE] @ entries.T
        nearest += scores.argmax(axis=1).tolist()
        of_rows.append(np.partition(np.pad(scores, ((0, 0), (0, 1)), constant_values=-1), -2)[:, -2:])
        of_entries = np.partition(np.hstack([of_entries, scores.T]), -2)[:, -2:]
    return nearest, np.vstack(of_rows), of_entries


def _by_neighbours(
    ids: Sequence[str], keys: Sequence[str], below: _Places, clear: _Places
) -> Iterator[tuple[int, int]]:
    """Suggest entries for each run of unclear rows, from the clear rows on either side of it.

    Ids count if both of those rows have their entry's id. The order counts if as many entries lie between theirs as
    rows do between them.
    """
    by_key, taken = {key: entry for entry, key in enumerate(keys)}, set(clear.values())
    for before, after in pairwise([-1, *sorted(clear), len(ids)]):
        run, between, entry = range(before + 1, after), list[int](), below.get(clear.get(before, -1))
        while entry is not None and entry not in taken and len(between) <= len(run):
            between.append(entry)
            entry = below.get(entry)
        if entry == clear.get(after) and len(between) == len(run):
            yield from zip(run, between, strict=True)
        if all(keys[clear[side]] == ids[side] for side in (before, after) if side in clear):
            yield from ((row, by_key[ids[row]]) for row in run if ids[row] in by_key)
