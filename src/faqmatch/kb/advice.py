"""What an admin should know about new entries: that they look like others."""

from collections.abc import Collection, Iterator, Sequence
from itertools import islice

import numpy as np
from pydantic import BaseModel

from faqmatch.formats import Problem
from faqmatch.matching.snapshot import Snapshot
from faqmatch.text import question_key
from faqmatch_index.models import Vector

_ALIKE = 0.92  # a cosine
_NEIGHBOURS = 12
_CHECKED = 3_000
_REPORTED = 50


class LookAlike(BaseModel):
    """A stored phrasing that is very close to `question`."""

    question: str
    id: str
    phrasing: str
    similarity: float


def look_alikes(snapshot: Snapshot, questions: Sequence[str], own_id: str | None) -> list[LookAlike]:
    """For questions that are about to be saved: the closest phrasing of each other entry that is very close."""
    roster, found = snapshot.roster, {}
    for question in questions:
        for row, cosine in _close_rows(snapshot, snapshot.models.encoder.encode(snapshot.thesaurus.rewrite(question))):
            if (entry_id := roster.entries[roster.owners[row]].id) != own_id and entry_id not in found:
                found[entry_id] = LookAlike(
                    question=question, id=entry_id, phrasing=roster.questions[row], similarity=cosine
                )
    return list(found.values())


def warnings_about(snapshot: Snapshot, entry_ids: Collection[str], of_the_file: Sequence[Problem]) -> list[Problem]:
    """About these entries, which the snapshot holds: the gravest first."""
    roster = snapshot.roster
    rows = np.flatnonzero(np.isin(roster.owners, [roster.slots[one] for one in entry_ids if one in roster.slots]))
    alike = list(islice(_look_alike_warnings(snapshot, rows[:_CHECKED].tolist()), _REPORTED))
    if len(alike) == _REPORTED or len(rows) > _CHECKED:
        message = f"The search for look-alikes stops after {_REPORTED} pairs or {_CHECKED:,} new questions."
        remedy = "`faqmatch evaluate --report` shows which entries are confused in practice."
        alike.append(Problem(code="look_alikes_cut", message=message, remedy=remedy))
    return [*of_the_file, *alike]


def _close_rows(snapshot: Snapshot, vector: Vector) -> list[tuple[int, float]]:
    rows = snapshot.index.nearest(vector, _NEIGHBOURS, snapshot.roster.live)
    cosines = snapshot.weights.rescaled(snapshot.index.table.take(rows) @ vector).round(3).clip(max=1).tolist()
    return [(row, cosine) for row, cosine in zip(rows.tolist(), cosines, strict=True) if cosine >= _ALIKE]


def _look_alike_warnings(snapshot: Snapshot, rows: Sequence[int]) -> Iterator[Problem]:
    roster, seen = snapshot.roster, set()
    for row in rows:
        for other, _ in _close_rows(snapshot, snapshot.index.table.take(np.array([row]))[0]):
            one, two = (roster.entries[roster.owners[each]] for each in (row, other))
            first, second = roster.questions[row], roster.questions[other]
            is_repeated = question_key(first) == question_key(second)
            if one.answer != two.answer and (two.id, one.id) not in seen and not is_repeated:
                seen |= {(one.id, two.id), (two.id, one.id)}
                yield Problem(
                    code="look_alike",
                    message=f"{first[:120]!r} of entry {one.id!r} looks like {second[:120]!r} of entry {two.id!r}.",
                    remedy="Merge the entries, or word the questions so that the difference is plain.",
                )
