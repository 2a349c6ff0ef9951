"""What an admin should know about new entries: that they look like others, or do not suit the encoder."""

from collections.abc import Collection, Iterator, Sequence
from itertools import islice

import numpy as np
from pydantic import BaseModel

from faqmatch.formats import Problem
from faqmatch.kb_settings import ENGLISH_ENCODER
from faqmatch.matching.snapshot import Snapshot
from faqmatch.text import question_key
from faqmatch_index.models import Vector

_ALIKE = 0.92  # a cosine
_NEIGHBOURS = 12
_CHECKED = 3_000
_REPORTED = 50
_SAMPLED = 200
_FEWEST_WORDS = 12
_ENGLISH_WORDS = 0.6
_UNKNOWN_PIECES = 0.2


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
    return [*encoder_warnings(snapshot, [roster.questions[row] for row in rows.tolist()]), *of_the_file, *alike]


def encoder_warnings(snapshot: Snapshot, questions: Sequence[str]) -> list[Problem]:
    if not _is_foreign(snapshot, questions[:: len(questions) // _SAMPLED + 1]):
        return []
    message = f"The questions do not seem to be in a language that {snapshot.models.encoder.spec.name} reads."
    remedy = 'Set the language: PATCH /kbs/{kb} with {"language": "de"}, or --language de on the command line.'
    return [Problem(code="unsuitable_encoder", message=message, remedy=remedy)]


def _close_rows(snapshot: Snapshot, vector: Vector) -> list[tuple[int, float]]:
    rows = snapshot.index.nearest(vector, _NEIGHBOURS, snapshot.roster.live)
    cosines = snapshot.weights.rescaled(snapshot.index.table.take(rows) @ vector).round(3).clip(max=1).tolist()
    return [(row, cosine) for row, cosine in zip(rows.tolist(), cosines, strict=True) if cosine >= _ALIKE]


def _look_alike_warnings(snapshot: Snapshot, rows: Sequence[int]) -> Iterator[Problem]:
    roster, seen = snapshot.roster, set()
    new = set(rows)
    for row in rows:
        for other, _ in _close_rows(snapshot, snapshot.index.table.take(np.array([row]))[0]):
            one, two = (roster.entries[roster.owners[each]] for each in (row, other))
            first, second = roster.questions[row], roster.questions[other]
            is_reported_by_reader = other in new and question_key(first) == question_key(second)
            if one.answer != two.answer and (two.id, one.id) not in seen and not is_reported_by_reader:
                seen |= {(one.id, two.id), (two.id, one.id)}
                yield Problem(
                    code="look_alike",
                    message=f"{first[:120]!r} of entry {one.id!r} looks like {second[:120]!r} of entry {two.id!r}.",
                    remedy="Merge the entries, or word the questions so that the difference is plain.",
                )


def _is_foreign(snapshot: Snapshot, questions: Sequence[str]) -> bool:
    """An encoder has one piece for most words of a language that it knows."""
    encoder = snapshot.models.encoder
    words = [word for text in questions for word in snapshot.lexicon.analyser.words(text[:200]) if word.isalpha()]
    if len(words) < _FEWEST_WORDS:
        return False
    pieces = [encoder.pieces(word) for word in words]
    if encoder.spec.name == ENGLISH_ENCODER:
        known = sum(len(own) == 1 and word.isascii() for word, own in zip(words, pieces, strict=True))
        return known < _ENGLISH_WORDS * len(words)
    return sum("[UNK]" in own or "<unk>" in own for own in pieces) > _UNKNOWN_PIECES * len(words)
