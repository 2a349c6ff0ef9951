"""Pairs of entries that ask the same, or that the matcher takes for each other."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, combinations_with_replacement, groupby
from typing import Literal, NamedTuple

import numpy as np

from faqmatch.matching.query import message_of
from faqmatch.matching.ranking import Runtime
from faqmatch.matching.stages import rank_question
from faqmatch.snapshot.snapshot import Snapshot
from faqmatch.text import question_key
from faqmatch_index.memo import Outputs, each_input_once

# Every phrasing is compared with every other, and each suspect pair costs a match, so both are capped.
_MOST_PHRASINGS = 20_000
_MOST_SUSPECTS = 100
_ROWS_AT_ONCE = 512

# These are cosines between two phrasings.
_SAME_QUESTION = 0.92
_RELATED = 0.7
_SAME_SUBJECT = 0.4

# An answer shorter than this, such as "Yes, you can.", fits many different questions.
_TELLING_ANSWER_LETTERS = 12

# An admin checks again after each fix, and the suspects are then nearly all the same.
_OUTPUTS: Outputs = {}
_MOST_OUTPUTS = 10 * _MOST_SUSPECTS


class Pair(NamedTuple):
    kind: Literal["conflict", "duplicate", "confused"]
    ids: tuple[str, str]
    questions: tuple[str, str]


class _Neighbours(NamedTuple):
    """A phrasing, and the closest one of another entry. A stray is closer to that than to its own entry's others."""

    cosine: float
    row: int
    other: int
    is_stray: bool


def similar_entries(snapshot: Snapshot) -> tuple[list[Pair], int]:
    """Return the pairs, the closest first, and the number of phrasings that a cap left unchecked.

    Entries that answer only as follow-ups are left out, because the context tells them apart.
    """
    if len(_OUTPUTS) > _MOST_OUTPUTS:
        _OUTPUTS.clear()
    slots = np.flatnonzero(snapshot.standalone.slots).tolist()
    rows = [row for slot in slots for row in snapshot.rows_at(slot) if not snapshot.phrasing(row).is_generated]
    checked, found, suspects = rows[:_MOST_PHRASINGS], dict[frozenset[str], Pair](), 0
    close = [*_neighbours(snapshot, checked, _RELATED), *_with_the_same_answer(snapshot, checked)]
    for near in sorted(close, key=lambda one: (-one.cosine, one.row)):
        ids = snapshot.owner_id(near.row), snapshot.owner_id(near.other)
        if frozenset(ids) in found:
            continue
        questions = snapshot.question(near.row), snapshot.question(near.other)
        if _are_same(*(snapshot.entries[entry_id].answer for entry_id in ids)):
            found[frozenset(ids)] = Pair("duplicate", ids, questions)
        elif _are_same(*questions):
            found[frozenset(ids)] = Pair("conflict", ids, questions)
        elif near.is_stray or near.cosine >= _SAME_QUESTION:
            suspects += 1
            if suspects <= _MOST_SUSPECTS and _is_mistaken(snapshot, near):
                kind: Literal["conflict", "confused"] = "conflict" if near.cosine >= _SAME_QUESTION else "confused"
                found[frozenset(ids)] = Pair(kind, ids, questions)
    return list(found.values()), max(0, len(rows) - _MOST_PHRASINGS) + max(0, suspects - _MOST_SUSPECTS)


def _with_the_same_answer(snapshot: Snapshot, rows: list[int]) -> Iterator[_Neighbours]:
    """These are compared apart, because an entry with another answer may be closer to each of them."""
    by_answer = defaultdict(list)
    for entry_id, own in groupby(rows, snapshot.owner_id):
        by_answer[question_key(snapshot.entries[entry_id].answer)].append(list(own))
    for answer, entries in by_answer.items():
        if len(entries) > 1:
            least = _SAME_SUBJECT if len(answer) >= _TELLING_ANSWER_LETTERS else _RELATED
            yield from _neighbours(snapshot, list(chain(*entries)), least)


def _neighbours(snapshot: Snapshot, row_list: list[int], least: float) -> Iterator[_Neighbours]:
    if not row_list:
        return
    rows = np.array(row_list)
    vectors, owners = snapshot.vectors(rows), snapshot.owners(rows)
    own, best, closest = np.full(len(rows), -1.0), np.full(len(rows), -1.0), np.zeros(len(rows), dtype=int)
    # A cosine is the same in both directions, so each square of the table is computed once and read both ways.
    blocks = [slice(start, start + _ROWS_AT_ONCE) for start in range(0, len(rows), _ROWS_AT_ONCE)]
    for first, second in combinations_with_replacement(blocks, 2):
        cosines = vectors[first] @ vectors[second].T
        if first == second:
            np.fill_diagonal(cosines, -1)
        is_own = owners[first, None] == owners[second]
        for block, others, table, mask in ((first, second, cosines, is_own), (second, first, cosines.T, is_own.T)):
            if mask.any():
                own[block] = np.maximum(own[block], table.max(axis=1, where=mask, initial=-1))
                table = np.where(mask, -1, table)
            better = np.flatnonzero(table.max(axis=1) > best[block])
            best[block][better] = table[better].max(axis=1)
            closest[block][better] = table[better].argmax(axis=1) + others.start
    rescaled = snapshot.weights.rescaled(best)
    for one in np.flatnonzero(rescaled >= least):
        yield _Neighbours(round(rescaled.item(one), 4), rows.item(one), rows.item(closest[one]), best[one] > own[one])


@each_input_once(_OUTPUTS)
def _is_mistaken(snapshot: Snapshot, near: _Neighbours) -> bool:
    """Whether the phrasing gets the other entry's answer when its own entry is left out."""
    own, other = snapshot.owners(np.array([near.row, near.other])).tolist()
    message = message_of(snapshot, snapshot.question(near.row))
    ranking = rank_question(snapshot, message, None, snapshot.standalone.without([own]), Runtime())
    return bool(ranking.answer_slot(snapshot.settings.threshold_in_use) == other)


def _are_same(one: str, other: str) -> bool:
    return question_key(one) == question_key(other)
