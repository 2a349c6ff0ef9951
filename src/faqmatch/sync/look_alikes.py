"""The warnings about imported questions that look like those of an entry with another answer."""

from collections.abc import Collection, Iterator, Sequence
from itertools import compress, islice

import numpy as np

from faqmatch.formats import Problem
from faqmatch.kb.search import ALIKE, NEIGHBOURS, close_rows
from faqmatch.snapshot.snapshot import Snapshot
from faqmatch.text import question_key
from faqmatch.variants import are_variants

_CHECKED = 3_000
_REPORTED = 50


def look_alikes(snapshot: Snapshot, entry_ids: Collection[str]) -> list[Problem]:
    rows = sorted(islice((row for entry_id in entry_ids for row in snapshot.rows_of(entry_id)), _CHECKED + 1))
    found = list(islice(_look_alike_warnings(snapshot, rows[:_CHECKED]), _REPORTED))
    if len(found) == _REPORTED or len(rows) > _CHECKED:
        message = f"The search for look-alikes stops after {_REPORTED} pairs or {_CHECKED:,} new questions."
        remedy = "`faqmatch evaluate --report` shows which entries are confused in practice."
        found.append(Problem(code="look_alikes_cut", message=message, remedy=remedy))
    return found


def _look_alike_warnings(snapshot: Snapshot, rows: Sequence[int]) -> Iterator[Problem]:
    seen = set()
    # One search for all rows leaves few to look at. It also finds replaced phrasings, so it takes more neighbours.
    cosines = snapshot.weights.rescaled(snapshot.rival_cosines(np.array(rows, dtype=int), 2 * NEIGHBOURS))
    for row in compress(rows, cosines.round(2) >= ALIKE):
        for other, _ in close_rows(snapshot, snapshot.vectors(np.array([row]))[0]):
            one, two = map(snapshot.shown, snapshot.owners(np.array([row, other])).tolist())
            first, second = snapshot.question(row), snapshot.question(other)
            is_repeated = question_key(first) == question_key(second)
            if one.answer != two.answer and (two.id, one.id) not in seen and not is_repeated:
                seen |= {(one.id, two.id), (two.id, one.id)}
                if are_variants(snapshot.entries[one.id], snapshot.entries[two.id]):
                    continue
                yield Problem(
                    code="look_alike",
                    message=f"{first[:120]!r} looks like {second[:120]!r}, which has another answer.",
                    remedy="Merge the entries, or word the questions so that the difference is plain.",
                )
