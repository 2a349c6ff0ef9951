"""The models that a snapshot is built and matched with."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from faqmatch_index.models import CrossEncoder, Encoder


class Option(NamedTuple):
    """An entry as an LLM is shown it."""

    questions: list[str]
    answer: str


class Verdict(NamedTuple):
    """The index of the option that comes closest, and the probability that it answers the query."""

    choice: int
    probability: float


class Judge(Protocol):
    def verdict(self, query: str, options: Sequence[Option], kb: str, calls_per_day: int) -> Verdict | None:
        """None if the call fails, or the knowledge base has made its calls for today."""


class Models(NamedTuple):
    encoder: Encoder
    cross_encoder: CrossEncoder | None = None
    verifier: CrossEncoder | None = None
    judge: Judge | None = None
    english: "Models | None" = None  # These are the ones for `KbSettings.english`.
