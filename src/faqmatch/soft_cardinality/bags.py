"""Many small sets of numbers in two flat arrays."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

from faqmatch.soft_cardinality.formulas import Ints

_PAIRS_AT_ONCE = 100_000


def _spans(starts: Ints, lengths: Ints) -> Ints:
    """range(start, start + length) for each, end to end."""
    ends = lengths.cumsum()
    spans: Ints = np.arange(ends[-1] if len(ends) else 0) + (starts - ends + lengths).repeat(lengths)
    return spans


@dataclass(frozen=True)
class Bags:
    """Bag `i` is `items[bounds[i] : bounds[i + 1]]`. A place is an index into `items`."""

    items: Ints
    bounds: Ints

    @classmethod
    def of(cls, bags: Iterable[Sequence[int]]) -> Self:
        listed = list(bags)
        bounds = np.cumsum([0, *map(len, listed)])
        return cls(np.fromiter(chain.from_iterable(listed), dtype=np.int32, count=bounds[-1]), bounds)

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def __getitem__(self, bag: int) -> Ints:
        return self.items[self.bounds.item(bag) : self.bounds.item(bag + 1)]

    def __add__(self, other: Self) -> Self:
        bounds = np.concatenate([self.bounds, other.bounds[1:] + len(self.items)])
        return type(self)(np.concatenate([self.items, other.items]), bounds)

    def owners(self) -> Ints:
        """The bag of each place."""
        return np.arange(len(self), dtype=np.int32).repeat(np.diff(self.bounds))

    def places(self, bags: Ints) -> tuple[Ints, Ints]:
        """The places of these bags, end to end, and the size of each bag."""
        starts = self.bounds[bags]
        sizes = self.bounds[1:][bags] - starts
        return _spans(starts, sizes), sizes

    def only(self, is_kept: NDArray[np.bool_]) -> Self:
        """The same bags with only these places."""
        return type(self)(self.items[is_kept], np.concatenate([[0], is_kept.cumsum()])[self.bounds])

    def inverted(self, distinct_items: int) -> Self:
        """For each item, the bags that hold it."""
        bounds = np.concatenate([[0], np.bincount(self.items, minlength=distinct_items).cumsum()])
        return type(self)(self.owners()[np.argsort(self.items, kind="stable")], bounds)

    def pairs(self) -> Iterator[tuple[Ints, Ints]]:
        """Every two places of one bag, once, in chunks of bounded size."""
        places = np.arange(len(self.items))
        later = self.bounds[1:].repeat(np.diff(self.bounds)) - places - 1
        cuts = np.searchsorted(later.cumsum(), np.arange(_PAIRS_AT_ONCE, later.sum(), _PAIRS_AT_ONCE))
        for start, end in pairwise([0, *cuts, len(places)]):
            yield places[start:end].repeat(later[start:end]), _spans(places[start:end] + 1, later[start:end])
