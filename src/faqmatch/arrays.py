"""Lists, strings and lookup tables as flat NumPy arrays, which can be saved and memory-mapped."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Hashes = NDArray[np.uint64]

_PAIRS_AT_ONCE = 100_000


def hashes(texts: Iterable[str]) -> Hashes:
    """Unlike `hash()`, these are the same in every process."""
    return np.fromiter(map(xxh3_64_intdigest, map(str.encode, texts)), dtype=np.uint64)


def bounds_of(sizes: Iterable[int]) -> Ints:
    """Where each of several consecutive runs starts, and where the last one ends."""
    return np.fromiter(chain([0], sizes), dtype=np.int64).cumsum()


def ranges(starts: Ints, sizes: Ints) -> Ints:
    """`range(start, start + size)` for each start and size, end to end."""
    ends = sizes.cumsum()
    joined: Ints = np.arange(ends[-1] if len(ends) else 0) + (starts - ends + sizes).repeat(sizes)
    return joined


def positions_in(bounds: Ints, runs: Ints) -> tuple[Ints, Ints]:
    """The positions of these runs, end to end, and the size of each run."""
    starts = bounds[runs]
    sizes = bounds[runs + 1] - starts
    return ranges(starts, sizes), sizes


@dataclass(frozen=True)
class RaggedArray:
    """Lists of numbers. List `i` is `items[bounds[i] : bounds[i + 1]]`, and a position is an index into `items`."""

    items: Ints
    bounds: Ints

    @classmethod
    def of(cls, lists: Iterable[Sequence[int]]) -> Self:
        listed = list(lists)
        return cls(np.fromiter(chain.from_iterable(listed), dtype=np.int32), bounds_of(map(len, listed)))

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def __getitem__(self, number: int) -> Ints:
        return self.items[self.bounds.item(number) : self.bounds.item(number + 1)]

    def owners(self) -> Ints:
        """The number of the list that each position belongs to."""
        return np.arange(len(self), dtype=np.int32).repeat(np.diff(self.bounds))

    def only(self, is_kept: Mask) -> Self:
        """The same lists with only the marked positions."""
        return type(self)(self.items[is_kept], np.concatenate([[0], is_kept.cumsum()])[self.bounds])

    def inverted(self, distinct_items: int) -> Self:
        """For each item, the lists that hold it."""
        bounds = np.concatenate([[0], np.bincount(self.items, minlength=distinct_items).cumsum()])
        return type(self)(self.owners()[np.argsort(self.items, kind="stable")], bounds)

    def pairs(self) -> Iterator[tuple[Ints, Ints]]:
        """Every two positions of one list, once, in chunks of bounded size."""
        positions = np.arange(len(self.items))
        later = self.bounds[1:].repeat(np.diff(self.bounds)) - positions - 1
        cuts = np.searchsorted(later.cumsum(), np.arange(_PAIRS_AT_ONCE, later.sum(), _PAIRS_AT_ONCE))
        for start, end in pairwise([0, *cuts, len(positions)]):
            yield positions[start:end].repeat(later[start:end]), ranges(positions[start:end] + 1, later[start:end])


@dataclass(frozen=True)
class StringArray:
    """Strings as one run of UTF-8 bytes."""

    data: NDArray[np.uint8]
    bounds: Ints

    @classmethod
    def of(cls, texts: Iterable[str]) -> Self:
        encoded = [text.encode() for text in texts]
        return cls(np.frombuffer(b"".join(encoded), dtype=np.uint8), bounds_of(map(len, encoded)))

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def __getitem__(self, number: int) -> str:
        return str(self.data[self.bounds.item(number) : self.bounds.item(number + 1)].data, "utf-8")

    def __iter__(self) -> Iterator[str]:
        return map(self.__getitem__, range(len(self)))


@dataclass(frozen=True)
class HashIndex:
    """Finds numbers by the 64-bit hash of a text. One hash may have several numbers."""

    keys: Hashes
    numbers: Ints

    @classmethod
    def of(cls, texts: Iterable[str], numbers: Sequence[int] | None = None) -> Self:
        """By default a text's number is its position."""
        keys = hashes(texts)
        order = keys.argsort(kind="stable")
        values = order if numbers is None else np.array(numbers)[order]
        # The last key is the largest possible one, so that a search never runs off the end.
        return cls(np.append(keys[order], ~np.uint64(0)), np.append(values, -1).astype(np.int32))

    def __len__(self) -> int:
        return len(self.keys) - 1

    def get(self, text: str) -> int | None:
        key, keys = xxh3_64_intdigest(text.encode()), self.keys.data
        position = bisect_left(keys, key)
        return self.numbers.item(position) if keys[position] == key else None

    def first(self, keys: Hashes) -> Ints:
        """The first number of each hash, or -1 where it has none."""
        positions = self.keys.searchsorted(keys)
        return np.where(self.keys[positions] == keys, self.numbers[positions], -1)

    def all(self, keys: Hashes) -> Ints:
        """Every number of these hashes."""
        starts = self.keys.searchsorted(keys)
        return self.numbers[ranges(starts, self.keys.searchsorted(keys, "right") - starts)]

    def all_of(self, text: str) -> Ints:
        """Every number of one text, at a fraction of what `all` costs."""
        key, keys = xxh3_64_intdigest(text.encode()), self.keys.data
        return self.numbers[bisect_left(keys, key) : bisect_right(keys, key)]
