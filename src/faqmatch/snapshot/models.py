"""The models that a snapshot is built and matched with."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, Protocol

from faqmatch_index.models import CrossEncoder, Encoder


class Judge(Protocol):
    def choose(self, query: str, options: Sequence[tuple[str, str]]) -> int | Literal["none"] | None:
        """The index of the (question, answer) that answers the query, "none" if none does, or None on a failure."""


class Models(NamedTuple):
    encoder: Encoder
    cross_encoder: CrossEncoder | None = None
    verifier: CrossEncoder | None = None
    judge: Judge | None = None
    english: "Models | None" = None  # These are the ones for `KbSettings.english`.
