"""The numbers and codes in a text, each with its sign."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

# Each number has what stands before it: ("e", "104") for E104, ("-", "10") for -10 and ("<", "5") for < 5.
Numbers = frozenset[tuple[str, str]]

_NUMBER = re.compile(r"(?:([<>≤≥])=? ?|(?<![\w)])(-)|(?<![a-z])([a-z]*))(\d+(?:[.,]\d+)*)")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}\b)")


@lru_cache(maxsize=1_024)
def numbers_in(text: str) -> Numbers:
    folded = _THOUSANDS.sub("", unicodedata.normalize("NFKC", text).lower().replace("−", "-"))
    return frozenset(("".join(before), number) for *before, number in _NUMBER.findall(folded))


def has_other_number(asked: Numbers, phrasings: Iterable[str], passage: str) -> bool:
    """Whether an entry is about one number and the query about another. Where its phrasings vary, that is a detail."""
    stored = list(map(numbers_in, phrasings))
    return _lacks(asked, frozenset.intersection(*stored)) and _lacks(numbers_in(passage).union(*stored), asked)


def _lacks(numbers: Numbers, wanted: Numbers) -> bool:
    return not all(any(_are_same(one, other) for other in numbers) for one in wanted)


def _are_same(one: tuple[str, str], other: tuple[str, str]) -> bool:
    """A bare 104 may be E104, and a bare 5 may be "under 5". But A104 is not E104, and 10 is not -10."""
    signs = {one[0], other[0]}
    return one[1] == other[1] and (len(signs) == 1 or ("" in signs and "-" not in signs))
