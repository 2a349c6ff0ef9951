"""The fitted numbers behind the ranking and the confidence. weights.json has a set for each encoder that is known."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from faqmatch.arrays import Floats
from faqmatch.evidence import FEATURES, OF_RIVALS, OF_VERDICTS, SIGNALS
from faqmatch.kb_settings import ENGLISH_ENCODER
from faqmatch_index.models import Encoder

WEIGHTS_FILE = Path(__file__).with_suffix(".json")

_Cosines = TypeVar("_Cosines", float, Floats)

_UNRELATED = (
    "how long should I boil an egg",
    "my parcel has not arrived",
    "who wrote this symphony",
    "the printer shows a red light",
    "can I bring a dog to the hotel",
    "what is the tax on a gift",
)
_USUAL_FLOOR = 0.05  # This is the mean cosine of those texts under all-MiniLM-L6-v2.


class Model(NamedTuple):
    """`rank` weighs a candidate's columns into its score. `fit` has a column for each way in which a leader can fit.

    A query may ask an entry's question, or ask for a detail of its answer, and the odds of such ways add up.
    """

    rank: Floats
    fit: Floats
    bias: Floats

    @classmethod
    def of(cls, saved: Mapping[str, Any], columns: Sequence[str]) -> Self:
        """A weight that is not saved is 0."""
        rank = [saved["rank"].get(name, 0) for name in columns]
        fit = [saved["fit"].get(name, [0] * len(saved["bias"])) for name in (*columns, *FEATURES, *OF_RIVALS)]
        return cls(np.array(rank), np.array(fit), np.array(saved["bias"]))

    def saved(self, columns: Sequence[str]) -> dict[str, Any]:
        rank = zip(columns, self.rank.round(2).tolist(), strict=True)
        fit = zip((*columns, *FEATURES, *OF_RIVALS), self.fit.round(2).tolist(), strict=True)
        return {
            "rank": {name: weight for name, weight in rank if weight},
            "fit": {name: weights for name, weights in fit if any(weights)},
            "bias": self.bias.round(2).tolist(),
        }

    def log_odds(self, inputs: Floats) -> Floats:
        found: Floats = np.logaddexp.reduce(inputs @ self.fit + self.bias, axis=-1)
        return found


@dataclass(frozen=True)
class Weights:
    prior: Model
    verified: Model
    cosine_floor: float = 0
    fitted: bool = True

    def rescaled(self, cosines: _Cosines) -> _Cosines:
        """On a scale where unrelated texts have about 0. Some encoders give them 0.7."""
        return (cosines - self.cosine_floor) / (1 - self.cosine_floor) if self.cosine_floor else cosines


def weights_for(encoder: Encoder) -> Weights:
    """The encoder's own weights, or else those of the English default, marked as not fitted."""
    own = shipped_weights().get(encoder.identity)
    return own or replace(shipped_weights()[ENGLISH_ENCODER], cosine_floor=cosine_floor(encoder), fitted=False)


def cosine_floor(encoder: Encoder) -> float:
    """The cosine that stands for 0 under this encoder."""
    unrelated = np.mean([one @ other for one, other in combinations(map(encoder.encode, _UNRELATED), 2)])
    return round(float(np.clip((unrelated - _USUAL_FLOOR) / (1 - _USUAL_FLOOR), 0, 0.95)), 2)


@cache
def shipped_weights() -> dict[str, Weights]:
    return {
        encoder: Weights(
            Model.of(saved["prior"], SIGNALS),
            Model.of(saved["verified"], (*SIGNALS, *OF_VERDICTS)),
            saved["cosine_floor"],
        )
        for encoder, saved in json.loads(WEIGHTS_FILE.read_bytes()).items()
    }
