"""Which of the entries that share a question answers an audience, and whose phrasings it takes over."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from faqmatch.arrays import Floats, Hashes, Ints, Mask, bounds_of, hashes, positions_in, ranges
from faqmatch.snapshot.segment import Segment


class Choice(NamedTuple):
    heirs: Ints  # By slot, the variant that answers in its place, or else the slot itself.
    overridden: Mask  # By slot, whether its heir is dated or fits the filters better, and is not merely the default.
    lent_rows: Ints  # These phrasings count for their owner's heir.
    winners: Mask  # By member. Several of one group are tied.
    is_tied: Mask  # By slot.


@dataclass(frozen=True)
class Variants:
    """A group is a question that entries with different audiences share, and a member is one entry in one group."""

    slot_count: int
    slots: Ints  # By member, as are the next three. Members are in the order of their groups.
    groups: Ints
    is_dated: Mask
    starts: Floats
    bounds: Ints  # Where each group's members begin.
    rows: Ints  # The rows that hold a group's question.
    row_groups: Ints
    tag_members: Ints  # By tag, as are the next two. A tag is one key of one member, with its values.
    tag_keys: Hashes
    tag_numbers: Ints  # Equal tags within one group have the same number.
    row_bounds: Ints  # By slot.

    @classmethod
    def of(cls, segments: Sequence[Segment], enabled: Mask) -> Self | None:
        """None if no entry has a variant."""
        if not any(len(segment.tag_keys) or np.isfinite(segment.periods).any() for segment in segments):
            return None

        def joined(name: str) -> NDArray[Any]:
            return np.concatenate([getattr(segment, name) for segment in segments])

        def joined_bounds(name: str) -> Ints:
            return np.concatenate([[0], *(np.diff(getattr(segment, name)) for segment in segments)]).cumsum()

        row_bounds = joined_bounds("row_bounds")
        questions, rows = _repeated_questions(segments)
        owners = row_bounds.searchsorted(rows, "right") - 1
        # A follow-up is never a variant of an entry that answers anyone.
        groups = _numbered(questions + joined("is_context_only")[owners])
        is_kept = enabled[owners]
        audiences = np.unique(_numbered(joined("audiences")[owners[is_kept]]) * len(rows) + groups[is_kept])
        is_kept &= np.bincount(audiences % max(len(rows), 1), minlength=len(rows))[groups] > 1
        if not is_kept.any():
            return None
        row_groups = _numbered(groups[is_kept])
        groups, slots = np.divmod(np.unique(row_groups * len(enabled) + owners[is_kept]), len(enabled))
        positions, counts = positions_in(joined_bounds("tag_bounds"), slots)
        members, periods = np.arange(len(slots)).repeat(counts), joined("periods")[slots]
        return cls(
            len(enabled),
            slots,
            groups,
            np.isfinite(periods).any(axis=1),
            periods[:, 0],
            bounds_of(np.bincount(groups).tolist()),
            rows[is_kept],
            row_groups,
            members,
            joined("tag_keys")[positions],
            _numbered(_numbered(joined("tag_values")[positions]) * len(slots) + groups[members]),
            row_bounds,
        )

    def choose(self, valid: Mask, keys: Collection[str]) -> Choice:
        """`valid` are the slots that pass the date and the filters, and `keys` are the filters' keys."""
        is_asked = np.isin(self.tag_keys, hashes(key.casefold() for key in keys))
        fitting = self._by_member(is_asked)
        winners = self._winners(valid[self.slots], is_asked, fitting)
        # A group with no valid member has no winner, and gets -1.
        winner_of = np.maximum.reduceat(np.where(winners, self.slots, -1), self.bounds[:-1])
        heirs = self._heirs(valid, winners, winner_of)
        rank = np.zeros(self.slot_count, dtype=int)
        rank[self.slots] = _numbered(
            (self.is_dated * (fitting.max() + 1) + fitting) * len(fitting) + _numbered(self.starts)
        )
        lent, _ = positions_in(self.row_bounds, np.flatnonzero(heirs != np.arange(self.slot_count)))
        # A question that the winner has itself would otherwise count twice.
        is_held = (heirs[winner_of] == winner_of)[self.row_groups]
        is_tied = np.zeros(self.slot_count, dtype=bool)
        is_tied[self.slots[winners & (np.bincount(self.groups, winners) > 1)[self.groups]]] = True
        return Choice(heirs, rank[heirs] > rank, np.setdiff1d(lent, self.rows[is_held]), winners, is_tied)

    def tied_with(self, slot: int, choice: Choice) -> list[tuple[int, Ints]]:
        """For each group that the slot wins together with others, a row with its question, and all its winners."""
        tied = []
        for group in self.groups[(self.slots == slot) & choice.winners].tolist():
            own = slice(*self.bounds[group : group + 2])
            if len(winners := self.slots[own][choice.winners[own]]) > 1:
                tied.append((self.rows.item((self.row_groups == group).argmax()), winners))
        return tied

    def _winners(self, is_valid: Mask, is_asked: Mask, fitting: Ints) -> Mask:
        """The most filtered keys win, and then the default. A dated member that is meant for the audience beats both.

        The default has no further tag but those that all its rivals share.
        """
        top = self._best(is_valid, fitting)
        holders = np.bincount(self.tag_numbers, top[self.tag_members])[self.tag_numbers]
        is_shared = holders == np.bincount(self.groups, top)[self.groups[self.tag_members]]
        is_general = self._by_member(~(is_asked | is_shared)) == 0
        overriding = is_valid & is_general & self.is_dated
        winners = self._best(self._best(top, is_general) | overriding, overriding)
        return self._best(self._best(winners, fitting), np.where(overriding, self.starts, 0))

    def _heirs(self, valid: Mask, winners: Mask, winner_of: Ints) -> Ints:
        """A winner may lose another group, so heirs are passed on. An entry that would have two stays as it is."""
        has_lost = ~winners & (winner_of[self.groups] >= 0)
        losers, beaten_by = self.slots[has_lost], winner_of[self.groups[has_lost]]
        heirs = np.where(valid, np.arange(self.slot_count), -1)
        heirs[losers] = -1
        while (is_open := (heirs[losers] < 0) & (heirs[beaten_by] >= 0)).any():
            waiting, offered = losers[is_open], heirs[beaten_by[is_open]]
            heirs[waiting] = offered
            torn = waiting[heirs[waiting] != offered]
            heirs[torn] = torn
        return np.where(heirs < 0, np.arange(self.slot_count), heirs)

    def _best(self, among: Mask, values: NDArray[Any]) -> Mask:
        highest = np.maximum.reduceat(np.where(among, values, -np.inf), self.bounds[:-1])
        best: Mask = among & (values == highest[self.groups])
        return best

    def _by_member(self, tags: Mask) -> Ints:
        return np.bincount(self.tag_members[tags], minlength=len(self.slots))


def _repeated_questions(segments: Sequence[Segment]) -> tuple[Hashes, Ints]:
    """The hash and the row of each question that may be in several rows."""
    base, *others = (segment.question_keys.keys[:-1] for segment in segments)
    wanted = np.unique(np.concatenate([base[1:][base[1:] == base[:-1]], *others]))
    questions, rows, first_row = [], [], 0
    for segment in segments:
        index = segment.question_keys
        starts = index.keys.searchsorted(wanted)
        found = ranges(starts, index.keys.searchsorted(wanted, "right") - starts)
        found = found[segment.is_original[index.numbers[found]]]
        questions.append(index.keys[found])
        rows.append(index.numbers[found] + first_row)
        first_row += len(segment.owners)
    return np.concatenate(questions), np.concatenate(rows)


def _numbered(values: NDArray[Any]) -> Ints:
    """Numbers from 0 that are equal, and ordered, as the values are."""
    return np.unique(values, return_inverse=True)[1]
