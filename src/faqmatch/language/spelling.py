"""Typos: a word that neither the encoder nor the knowledge base knows becomes the KB's word one edit away."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from rapidfuzz.distance import OSA

from faqmatch.arrays import HashIndex, StringArray, hashes
from faqmatch.language.words import UNSPACED

_WORD = re.compile(rf"(?<![\w'’])[^\W\d_{UNSPACED}]{{3,30}}(?![\w'’])")
_SHORTEST_WITH_WRONG_LETTER = 6


@dataclass(frozen=True)
class Dictionary:
    """Words, the commonest first, indexed by symmetric deletion: two words one edit apart share a deletion."""

    words: StringArray
    deletions: HashIndex

    @classmethod
    def of(cls, texts: Iterable[str]) -> Self:
        words = [word for word, _ in Counter(w for text in texts for w in _WORD.findall(text.lower())).most_common()]
        numbers = [number for number, word in enumerate(words) for _ in range(len(word) + 1)]
        return cls(StringArray.of(words), HashIndex.of((one for word in words for one in _deletions(word)), numbers))

    def near(self, word: str) -> list[str]:
        """The words that are at most one edit away."""
        numbers = np.unique(self.deletions.all(hashes(_deletions(word)))).tolist()
        return [other for number in numbers if OSA.distance(word, other := self.words[number]) <= 1]


def corrected(text: str, dictionaries: Sequence[Dictionary], is_known: Callable[[str], bool]) -> str:
    """Of several words that are equally near, the commonest wins. One with a capital inside it is a name."""
    is_shouted = text.isupper() and len(text.split()) > 1

    def correction(found: re.Match[str]) -> str:
        word = found[0].lower()
        is_name = not is_shouted and not found[0][1:].islower()
        near = (
            []
            if is_name or is_known(word)
            else [other for dictionary in dictionaries for other in dictionary.near(word)]
        )
        near = [other for other in near if _is_likely_slip(word, other)]
        # A word of three letters is one edit from many others, and is often an acronym.
        return near[0] if near and word not in near and max(len(word), len(near[0])) > 3 else found[0]

    return _WORD.sub(correction, text)


def _is_likely_slip(typed: str, word: str) -> bool:
    """Names that are one edit apart tend to differ in their first letter, or in one letter of a few."""
    if sorted(typed) == sorted(word):
        return True
    return typed[0] == word[0] and (len(typed) != len(word) or len(word) >= _SHORTEST_WITH_WRONG_LETTER)


def _deletions(word: str) -> list[str]:
    """The word without each of its letters in turn, and then the whole word."""
    return [word[:position] + word[position + 1 :] for position in range(len(word) + 1)]
