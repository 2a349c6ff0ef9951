"""The record of a training run: its data, settings and scores, and whether it helped."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

from faqmatch.formats import Pair
from faqmatch.text import question_key
from faqmatch.training.metrics import Interval, percent_table
from faqmatch_index.model_folder import Kind

CARD = "card.json"
_TRAINED_PAIRS = "trained-pairs.txt"

Verdict = Literal["helped", "unclear", "did not help", "worse"]

_SENTENCES: dict[Verdict, str] = {
    "helped": "Training helped: {change}.",
    "unclear": "Training did not clearly help: {change}, which may be chance. Test the model before you use it.",
    "did not help": "Training did not help: {change}. Do not use this model.",
    "worse": "Training did not help, and made the results worse: {change}. Do not use this model.",
}


@dataclass(frozen=True)
class Change:
    """What training did to one held-out figure, with a 90% interval."""

    figure: str
    gain: float
    interval: Interval

    @property
    def verdict(self) -> Verdict:
        if self.gain > 0:
            return "helped" if self.interval.low > 0 else "unclear"
        return "worse" if self.gain < 0 else "did not help"

    def __str__(self) -> str:
        gain, low, high = (f"{100 * share:+.1f}" for share in (self.gain, *self.interval))
        return f"{self.figure} changed by {gain} points (90% interval {low} to {high})"


@dataclass(frozen=True)
class Run:
    """How the model was made. `deviation` is how far the int8 export differs from torch."""

    kind: Kind
    base: str
    epochs: int
    learning_rate: float
    batch_size: int
    seed: int
    device: str
    seconds: int
    epoch_scores: list[float]
    best_epoch: int
    deviation: float


@dataclass(frozen=True)
class ModelCard:
    """`scores` has the rows `before` and `after`, on the held-out part. `after` is that of the int8 export."""

    data: dict[str, int | str]
    run: Run
    scores: dict[str, dict[str, float]]
    change: Change
    notes: list[str]

    def write(self, folder: Path) -> None:
        card = {"verdict": self.change.verdict} | asdict(self)
        (folder / CARD).write_text(json.dumps(card, indent=2) + "\n", encoding="utf-8")

    def __str__(self) -> str:
        heading = (
            f"Kept epoch {self.run.best_epoch} of {self.run.epochs}. On {self.data['held_out']:,} held-out examples:"
        )
        verdict = _SENTENCES[self.change.verdict].format(change=self.change)
        return "\n".join([heading, "", percent_table(self.scores), "", verdict, *self.notes])


def fingerprint(examples: Iterable[object]) -> str:
    """A hash that shows whether two runs had the same data."""
    return hashlib.sha256(ascii(list(examples)).encode()).hexdigest()


def pair_key(pair: Pair) -> str:
    """Equal for pairs of the same two questions, in either order. The texts cannot be read from it."""
    return fingerprint(sorted(map(question_key, (pair.first, pair.second))))[:16]


def record_trained_pairs(folder: Path, pairs: Iterable[Pair]) -> None:
    (folder / _TRAINED_PAIRS).write_text("\n".join(map(pair_key, pairs)), encoding="ascii")


def count_trained_pairs(folder: Path, pairs: Iterable[Pair]) -> int:
    """How many of these pairs the model is known to have been trained on."""
    file = folder / _TRAINED_PAIRS
    keys = set(file.read_text(encoding="ascii").split()) if file.exists() else set()
    return sum(pair_key(pair) in keys for pair in pairs) if keys else 0
