"""Typos: a word that neither the encoder nor the knowledge base knows becomes the KB's word one edit away."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Self

from rapidfuzz.distance import OSA
from rapidfuzz.process import extractOne

from faqmatch.language.words import UNSPACED

_WORD = re.compile(rf"(?<![\w'’])[^\W\d_{UNSPACED}]{{3,30}}(?![\w'’])")


@dataclass(frozen=True)
class Speller:
    """Immutable. Of several words equally near, the commonest wins."""

    _words: frozenset[str] = frozenset()
    _near_length: dict[int, list[str]] = field(default_factory=dict)

    def extended(self, texts: Iterable[str]) -> Self:
        counts = Counter(word for text in texts for word in _WORD.findall(text.lower()) if word not in self._words)
        if not counts:
            return self
        near_length = {length: list(words) for length, words in self._near_length.items()}
        for word, _ in counts.most_common():
            for length in range(len(word) - 1, len(word) + 2):
                near_length.setdefault(length, []).append(word)
        return type(self)(self._words.union(counts), near_length)

    def correct(self, text: str, is_known: Callable[[str], bool]) -> str:
        def corrected(found: re.Match[str]) -> str:
            word = found[0].lower()
            if word in self._words or is_known(word):
                return found[0]
            nearest = extractOne(word, self._near_length.get(len(word), ()), scorer=OSA.distance, score_cutoff=1)
            # Three letters are one edit from many words, and are often an acronym.
            return nearest[0] if nearest and max(len(word), len(nearest[0])) > 3 else found[0]

        return _WORD.sub(corrected, text)
