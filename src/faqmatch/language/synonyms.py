"""An admin's synonyms, which give a query other wordings. Stored texts are never rewritten."""

import re
from collections.abc import Callable, Sequence

from faqmatch.language.words import UNSPACED

_LETTER = rf"[^\W_{UNSPACED}]"
_MOST_WORDINGS = 3


def _folded(term: str) -> str:
    return " ".join(term.lower().split())


class Thesaurus:
    def __init__(self, groups: Sequence[Sequence[str]], stop_words: frozenset[str]) -> None:
        # "IT" as an acronym must not catch every "it".
        self._cased = {_folded(term): term for group in groups for term in group if _folded(term) in stop_words}
        self._terms = {_folded(term): term for group in groups for term in group}
        self._groups = _joined(groups)
        spellings = (r"\s+".join(map(re.escape, term.split())) for term in sorted(self._terms, key=len, reverse=True))
        self._pattern = re.compile(rf"(?<!{_LETTER})({'|'.join(spellings)})(s?)(?!{_LETTER})", re.IGNORECASE)

    def wordings(self, text: str, is_used: Callable[[str], bool]) -> list[str]:
        """The text with its terms replaced by those of their synonyms that pass `is_used`."""
        found = [one for one in self._pattern.finditer(text) if self._term(one)] if self._terms else []
        choices = {term: self._others(term, is_used) for term in set(map(self._term, found))}
        # A term that is in use may also stay, while the others in the text are replaced.
        kept = {term: [] if is_used(self._terms[term]) else others for term, others in choices.items()}
        turns = range(min(max(map(len, choices.values()), default=0), _MOST_WORDINGS))
        wordings = [self._replaced(text, one, turn) for turn in turns for one in (kept, choices)]
        return [one for one in dict.fromkeys(wordings) if one != text][:_MOST_WORDINGS]

    def unified(self, text: str) -> str:
        """The text with each term replaced by the longest of its group, for comparing two texts."""
        return (
            self._replaced(text, {term: group[:1] for term, group in self._groups.items()}, 0) if self._terms else text
        )

    def _others(self, term: str, is_used: Callable[[str], bool]) -> list[str]:
        return [other for other in self._groups[term] if other != term and is_used(self._terms[other])]

    def _replaced(self, text: str, choices: dict[str, list[str]], turn: int) -> str:
        def replacement(found: re.Match[str]) -> str:
            own = choices.get(self._term(found))
            return self._terms[own[turn % len(own)]] + found[2] if own else found[0]

        return self._pattern.sub(replacement, text)

    def _term(self, found: re.Match[str]) -> str:
        """The term that was found, or nothing if its letter case is wrong."""
        term = _folded(found[1])
        return term if term in self._terms and self._cased.get(term, found[0]) == found[0] else ""


def _joined(groups: Sequence[Sequence[str]]) -> dict[str, list[str]]:
    """Each term's group, the longest term first. Groups that share a term are one group."""
    group_of: dict[str, list[str]] = {}
    for terms in (set(map(_folded, group)) for group in groups):
        whole = terms.union(*(group_of.get(term, ()) for term in terms))
        group_of |= dict.fromkeys(whole, sorted(whole, key=lambda term: (-len(term), term)))
    return group_of
