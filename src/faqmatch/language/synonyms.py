"""An admin's synonyms: the knowledge base and the query are both rewritten to one term of each group."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from faqmatch.language.words import UNSPACED

_LETTER = rf"[^\W_{UNSPACED}]"


def _folded(term: str) -> str:
    return " ".join(term.lower().split())


class Thesaurus:
    """The term that a group is rewritten to is the one with most `uses`, or else the longest."""

    def __init__(self, groups: Sequence[Sequence[str]], stop_words: frozenset[str], uses: Mapping[str, int]) -> None:
        # "IT" as an acronym must not catch every "it".
        self._cased = {_folded(term): term for group in groups for term in group if _folded(term) in stop_words}
        self._terms = {_folded(term): term for group in groups for term in group}
        spellings = (r"\s+".join(map(re.escape, term.split())) for term in sorted(self._terms, key=len, reverse=True))
        self._pattern = re.compile(rf"(?<!{_LETTER})({'|'.join(spellings)})(s?)(?!{_LETTER})", re.IGNORECASE)
        self._preferred: dict[str | None, str] = {}
        for group in _joined(groups):
            best = max(sorted(group), key=lambda term: (uses.get(term, 0), len(term)))
            self._preferred |= dict.fromkeys(group - {best}, self._terms[best])

    def uses_in(self, texts: Iterable[str]) -> dict[str, int]:
        found = (found for text in texts for found in self._pattern.finditer(text)) if self._terms else ()
        return dict(Counter(filter(None, map(self._term, found))))

    def rewrite(self, text: str) -> str:
        return self._pattern.sub(self._replacement, text) if self._preferred else text

    def _replacement(self, found: re.Match[str]) -> str:
        preferred = self._preferred.get(self._term(found))
        return preferred + found[2] if preferred else found[0]

    def _term(self, found: re.Match[str]) -> str | None:
        term = _folded(found[1])
        return term if self._cased.get(term, found[0]) == found[0] else None


def _joined(groups: Sequence[Sequence[str]]) -> set[frozenset[str]]:
    """Groups that share a term are one group."""
    group_of: dict[str, frozenset[str]] = {}
    for terms in (frozenset(map(_folded, group)) for group in groups):
        whole = terms.union(*(group_of.get(term, ()) for term in terms))
        group_of |= dict.fromkeys(whole, whole)
    return set(group_of.values())
