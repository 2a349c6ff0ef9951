"""What an admin should know about new entries: that they look like others."""

from collections.abc import Collection, Iterator, Sequence
from itertools import compress, islice

import numpy as np
from pydantic import BaseModel

from faqmatch.formats import Problem
from faqmatch.kb.state import KbState
from faqmatch.snapshot.snapshot import Snapshot
from faqmatch.text import question_key
from faqmatch_index.models import Vector

_ALIKE = 0.92  # This is a cosine.
_NEIGHBOURS = 12
_CHECKED = 3_000
_REPORTED = 50


class LookAlike(BaseModel):
    """A stored phrasing that is very close to `question`."""

    question: str
    id: str
    phrasing: str
    similarity: float


def look_alikes(state: KbState, questions: Sequence[str], own_id: str | None) -> list[LookAlike]:
    """Find the other entries that have a phrasing very close to one of these questions."""
    snapshot, found = state.snapshot, {}
    for question in questions:
        for row, cosine in _close_rows(snapshot, snapshot.models.encoder.encode(question)):
            if (entry_id := snapshot.owner_id(row)) != own_id and entry_id not in found:
                found[entry_id] = LookAlike(
                    question=question, id=entry_id, phrasing=snapshot.question(row), similarity=cosine
                )
    return list(found.values())


def warnings_about(snapshot: Snapshot, entry_ids: Collection[str], of_the_file: Sequence[Problem]) -> list[Problem]:
    """Return the file's own warnings, and then those of look-alikes among these entries."""
    rows = sorted(islice((row for entry_id in entry_ids for row in snapshot.rows_of(entry_id)), _CHECKED + 1))
    alike = list(islice(_look_alike_warnings(snapshot, rows[:_CHECKED]), _REPORTED))
    if len(alike) == _REPORTED or len(rows) > _CHECKED:
        message = f"The search for look-alikes stops after {_REPORTED} pairs or {_CHECKED:,} new questions."
        remedy = "`faqmatch evaluate --report` shows which entries are confused in practice."
        alike.append(Problem(code="look_alikes_cut", message=message, remedy=remedy))
    return [*of_the_file, *alike]


def _close_rows(snapshot: Snapshot, vector: Vector) -> list[tuple[int, float]]:
    rows = snapshot.nearest(vector, _NEIGHBOURS)
    cosines = snapshot.weights.rescaled(snapshot.vectors(rows) @ vector).round(3).clip(max=1).tolist()
    return [(row, cosine) for row, cosine in zip(rows.tolist(), cosines, strict=True) if cosine >= _ALIKE]


def _look_alike_warnings(snapshot: Snapshot, rows: Sequence[int]) -> Iterator[Problem]:
    seen = set()
    # One search for all rows leaves few to look at. It also finds replaced phrasings, so it takes more neighbours.
    cosines = snapshot.weights.rescaled(snapshot.rival_cosines(np.array(rows, dtype=int), 2 * _NEIGHBOURS))
    for row in compress(rows, cosines.round(2) >= _ALIKE):
        for other, _ in _close_rows(snapshot, snapshot.vectors(np.array([row]))[0]):
            one, two = map(snapshot.shown, snapshot.owners(np.array([row, other])).tolist())
            first, second = snapshot.question(row), snapshot.question(other)
            is_repeated = question_key(first) == question_key(second)
            if one.answer != two.answer and (two.id, one.id) not in seen and not is_repeated:
                seen |= {(one.id, two.id), (two.id, one.id)}
                yield Problem(
                    code="look_alike",
                    message=f"{first[:120]!r} looks like {second[:120]!r}, which has another answer.",
                    remedy="Merge the entries, or word the questions so that the difference is plain.",
                )
