"""What the stages of a match hand to each other. A stage returns new values, and never changes those that it gets."""

from collections.abc import Iterable
from typing import NamedTuple

from faqmatch.matching.features import Features


class Verdict(NamedTuple):
    """The verifier's log odds that the query and a phrasing ask the same, and that they contradict each other.

    Only the English verifier has a probe for the first.
    """

    duplicate: float | None
    contradiction: float


class ScoredEntry(NamedTuple):
    """An entry on the shortlist, with the phrasing that stands for it."""

    features: Features
    position: int  # It indexes the features' arrays by entry.
    phrasing: int  # It indexes their arrays by phrasing.
    answer: int  # It is equal for entries with the same answer.
    score: float
    confidence: float = 0.0
    cross_encoder: float | None = None
    verdict: Verdict | None = None
    objection: str | None = None

    @property
    def slot(self) -> int:
        return int(self.features.shortlist.slots[self.position])

    @property
    def row(self) -> int:
        return self.features.row(self.phrasing)

    @property
    def cosine(self) -> float:
        return self.features.cosine(self.phrasing)

    @property
    def passage(self) -> int:
        """The number of the answer's passage that fits best, or -1 if it has none."""
        return int(self.features.passages[self.position])

    @property
    def duplicate(self) -> float | None:
        return self.verdict.duplicate if self.verdict else None

    def signal(self, name: str) -> float:
        return float(self.features.signal(name)[self.position])


class Ranking(NamedTuple):
    """The entries, best first. A `doubt` is a reason to give no answer, whatever the threshold."""

    entries: list[ScoredEntry]
    doubt: str | None = None
    is_exact: bool = False


def distinct_answers(entries: Iterable[ScoredEntry], count: int) -> list[ScoredEntry]:
    """The first entry of each of the first `count` answers."""
    first: dict[int, ScoredEntry] = {}
    for entry in entries:
        first.setdefault(entry.answer, entry)
        if len(first) == count:
            break
    return list(first.values())


def by_score(entries: Iterable[ScoredEntry]) -> list[ScoredEntry]:
    return sorted(entries, key=lambda entry: -entry.score)


def by_confidence(entries: Iterable[ScoredEntry]) -> list[ScoredEntry]:
    return sorted(entries, key=lambda entry: -entry.confidence)
