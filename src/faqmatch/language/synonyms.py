"""An admin's synonyms, which give a query other wordings. Stored texts are never rewritten."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from faqmatch.language.words import UNSPACED

_LETTER = rf"[^\W_{UNSPACED}]"
_TERM_START = re.compile(rf"(?<!{_LETTER})\S")
_TERM_END = re.compile(rf"\S(?!{_LETTER})")
_MOST_WORDINGS = 3


def _folded(term: str) -> str:
    return " ".join(term.lower().split())


class _Occurrence(NamedTuple):
    term: str
    start: int
    end: int  # It is before the "s" of a plural.


class Thesaurus:
    """Terms are found by bisection, so the time for a text hardly grows with their number."""

    def __init__(self, groups: Sequence[Sequence[str]], stop_words: frozenset[str]) -> None:
        self._terms = {_folded(term): term for group in groups for term in group}
        # "IT" as an acronym must not catch every "it".
        self._cased = {folded: term for folded, term in self._terms.items() if folded in stop_words}
        self._sorted = sorted(self._terms)
        self._groups = _joined(groups)

    def wordings(self, text: str, is_used: Callable[[str], bool]) -> list[str]:
        """The text with its terms replaced by those of their synonyms that pass `is_used`."""
        found = list(self._occurrences(text))
        if not found:
            return []
        longest = {one.term: self._groups[one.term][0] for one in found}
        used = {first: self._first_used(self._groups[first], is_used) for first in set(longest.values())}
        choices = {term: [other for other in used[first] if other != term] for term, first in longest.items()}
        # A term that is in use may also stay, while the others in the text are replaced.
        kept = {term: [] if is_used(self._terms[term]) else others for term, others in choices.items()}
        turns = range(min(max(map(len, choices.values())), _MOST_WORDINGS))
        wordings = [self._replaced(text, found, one, turn) for turn in turns for one in (kept, choices)]
        return [one for one in dict.fromkeys(wordings) if one != text][:_MOST_WORDINGS]

    def unified(self, text: str) -> str:
        """The text with each term replaced by the longest of its group, for comparing two texts."""
        return self._replaced(text, list(self._occurrences(text)), self._groups, 0)

    def _first_used(self, group: Sequence[str], is_used: Callable[[str], bool]) -> list[str]:
        """One more than there are wordings, because the text's own term may be among them."""
        return list(islice((term for term in group if is_used(self._terms[term])), _MOST_WORDINGS + 1))

    def _replaced(self, text: str, found: Sequence[_Occurrence], choices: Mapping[str, list[str]], turn: int) -> str:
        pieces: list[str] = []
        done = 0
        for term, start, end in found:
            if own := choices[term]:
                pieces += text[done:start], self._terms[own[turn % len(own)]]
                done = end
        return "".join(pieces) + text[done:]

    def _occurrences(self, text: str) -> Iterator[_Occurrence]:
        if not self._terms:
            return
        ends, done = [found.end() for found in _TERM_END.finditer(text)], 0
        for start in (found.start() for found in _TERM_START.finditer(text)):
            if start >= done and (end := self._longest_term_end(text, start, ends)):
                term, done = _folded(text[start:end]), end
                if term not in self._cased or (text[start:end] == self._cased[term] and end in ends):
                    yield _Occurrence(term, start, end)

    def _longest_term_end(self, text: str, start: int, ends: Sequence[int]) -> int | None:
        longest = None
        for place in range(bisect_right(ends, start), len(ends)):
            folded = _folded(text[start : ends[place]])
            if folded in self._terms:
                longest = ends[place]
            elif folded.endswith("s") and folded[:-1] in self._terms:
                longest = ends[place] - 1
            following = bisect_left(self._sorted, folded)
            if following == len(self._sorted) or not self._sorted[following].startswith(folded):
                break
        return longest


def _joined(groups: Sequence[Sequence[str]]) -> dict[str, list[str]]:
    """Each term's group, the longest term first. Groups that share a term are one group."""
    group_of: dict[str, list[str]] = {}
    for terms in groups:
        own = [group_of.setdefault(term, [term])[0] for term in map(_folded, terms)]
        # The smaller groups move into the largest, so that a long chain of groups stays quick.
        parts = sorted((group_of[first] for first in dict.fromkeys(own)), key=len, reverse=True)
        for part in parts[1:]:
            parts[0] += part
            group_of |= dict.fromkeys(part, parts[0])
    for group in {group[0]: group for group in group_of.values()}.values():
        group.sort(key=lambda term: (-len(term), term))
    return group_of
