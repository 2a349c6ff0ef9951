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
    lost_rows: Ints  # These hold a shared question that another entry wins.
    takers: Ints  # For each of those, the slot that answers it.
    winners: Mask  # By member. Several of one group are tied.
    is_tied: Mask  # By slot.


@dataclass(frozen=True)
class Variants:
    """A group is a question that entries with different audiences share, and a member is one entry in one group."""

    slot_count: int
    slots: Ints  # By member, as are the next four. Members are in the order of their groups.
    groups: Ints
    is_title: Mask  # Whether the group's question is the entry's first.
    is_dated: Mask
    starts: Floats
    bounds: Ints  # Where each group's members begin.
    rows: Ints  # The rows that hold a group's question.
    row_members: Ints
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
        rows = rows[is_kept]
        pairs, row_members = np.unique(_numbered(groups[is_kept]) * len(enabled) + owners[is_kept], return_inverse=True)
        groups, slots = np.divmod(pairs, len(enabled))
        positions, counts = positions_in(joined_bounds("tag_bounds"), slots)
        members, periods = np.arange(len(slots)).repeat(counts), joined("periods")[slots]
        return cls(
            len(enabled),
            slots,
            groups,
            np.bincount(row_members, joined("is_title")[rows]) > 0,
            np.isfinite(periods).any(axis=1),
            periods[:, 0],
            bounds_of(np.bincount(groups).tolist()),
            rows,
            row_members,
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
        ranks = _numbered((self.is_dated * (fitting.max() + 1) + fitting) * len(fitting) + _numbered(self.starts))
        # By member, a winner of its group. In a group with no valid member, that is the member itself.
        members = np.arange(len(self.slots))
        victors = np.maximum.reduceat(np.where(winners, members, -1), self.bounds[:-1])[self.groups]
        victors = np.where(winners | (victors < 0), members, victors)
        has_lost = victors != members
        # Unrelated entries may share a phrasing such as "help", so giving way takes two of these three signs.
        is_ruled_against = ~valid[self.slots] | (ranks[victors] > ranks)
        gives_way = has_lost & (np.sum([self.is_title, self.is_title[victors], is_ruled_against], axis=0) >= 2)
        heirs = _heirs(valid, self.slots[gives_way], self.slots[victors[gives_way]])

        rank, is_tied = np.zeros(self.slot_count, dtype=int), np.zeros(self.slot_count, dtype=bool)
        rank[self.slots] = ranks
        is_tied[self.slots[winners & (np.bincount(self.groups, winners) > 1)[self.groups]]] = True
        lent, _ = positions_in(self.row_bounds, np.flatnonzero(heirs != np.arange(self.slot_count)))
        is_lost = has_lost[self.row_members]
        takers = heirs[self.slots[victors[self.row_members[is_lost]]]]
        return Choice(heirs, rank[heirs] > rank, lent, self.rows[is_lost], takers, winners, is_tied)

    def tied_with(self, slot: int, row: int, choice: Choice) -> list[tuple[int, Ints]]:
        """For each question that the slot wins together with others, a row that holds it, and those winners.

        `row` is the phrasing that was matched. Unless that is the shared question, only entries of that title tie.
        """
        tied = []
        for member in np.flatnonzero((self.slots == slot) & choice.winners).tolist():
            in_group = self.groups == self.groups[member]
            rows = self.rows[in_group[self.row_members]]
            is_alike = (row in rows) | (self.is_title & self.is_title[member])
            if len(winners := self.slots[in_group & choice.winners & is_alike]) > 1:
                tied.append((rows.item(0), winners))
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

    def _best(self, among: Mask, values: NDArray[Any]) -> Mask:
        highest = np.maximum.reduceat(np.where(among, values, -np.inf), self.bounds[:-1])
        best: Mask = among & (values == highest[self.groups])
        return best

    def _by_member(self, tags: Mask) -> Ints:
        return np.bincount(self.tag_members[tags], minlength=len(self.slots))


def _heirs(valid: Mask, losers: Ints, beaten_by: Ints) -> Ints:
    """A winner may lose another group, so heirs are passed on. An entry that would have two stays as it is."""
    slots = np.arange(len(valid))
    heirs = np.where(valid, slots, -1)
    heirs[losers] = -1
    while (is_open := (heirs[losers] < 0) & (heirs[beaten_by] >= 0)).any():
        waiting, offered = losers[is_open], heirs[beaten_by[is_open]]
        heirs[waiting] = offered
        torn = waiting[heirs[waiting] != offered]
        heirs[torn] = torn
    return np.where(heirs < 0, slots, heirs)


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
