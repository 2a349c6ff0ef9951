"""The fitted numbers behind the ranking and the confidence. weights.json has a set for each encoder."""

import json
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import combinations
from typing import Self

import numpy as np

from faqmatch.arrays import Floats
from faqmatch.kb_settings import ENGLISH_ENCODER
from faqmatch_index.models import Encoder

SIGNALS = ("nearest", "centroid", "vote", "answer", "soft_cardinality", "coverage")
SCOPE_FEATURES = ("constant", "centroid", "vote", "coverage", "tightness", "few_phrasings", "few_entries")

WEIGHTS_FILE = files(__package__) / "weights.json"

_UNRELATED = (
    "how long should I boil an egg",
    "my parcel has not arrived",
    "who wrote this symphony",
    "the printer shows a red light",
    "can I bring a dog to the hotel",
    "what is the tax on a gift",
)
_USUAL_FLOOR = 0.05  # the mean cosine of those texts under the default encoder


@dataclass(frozen=True)
class Weights:
    """`rank` follows SIGNALS and `scope` follows SCOPE_FEATURES."""

    rank: Floats
    scope: Floats
    fitted: bool = True
    cosine_floor: float = 0

    @classmethod
    def of(cls, named: dict[str, dict[str, float]], *, fitted: bool = True, cosine_floor: float = 0) -> Self:
        rank, scope = [named["rank"][name] for name in SIGNALS], [named["scope"][name] for name in SCOPE_FEATURES]
        return cls(np.array(rank), np.array(scope), fitted, cosine_floor)

    def named(self) -> dict[str, dict[str, float]]:
        return {
            "rank": dict(zip(SIGNALS, self.rank.round(2).tolist(), strict=True)),
            "scope": dict(zip(SCOPE_FEATURES, self.scope.round(2).tolist(), strict=True)),
        }

    def rescaled(self, cosines: Floats) -> Floats:
        """On the scale that the weights were fitted on. Some encoders give unrelated texts 0.7."""
        return (cosines - self.cosine_floor) / (1 - self.cosine_floor) if self.cosine_floor else cosines


def weights_for(encoder: Encoder) -> Weights:
    """The encoder's own weights, or else those of the default encoder, marked as not fitted."""
    if encoder.spec.name in _shipped():
        return Weights.of(_shipped()[encoder.spec.name])
    unrelated = np.mean([one @ other for one, other in combinations(map(encoder.encode, _UNRELATED), 2)])
    floor = float(np.clip((unrelated - _USUAL_FLOOR) / (1 - _USUAL_FLOOR), 0, 0.95))
    return Weights.of(_shipped()[ENGLISH_ENCODER], fitted=False, cosine_floor=floor)


@cache
def _shipped() -> dict[str, dict[str, dict[str, float]]]:
    shipped: dict[str, dict[str, dict[str, float]]] = json.loads(WEIGHTS_FILE.read_bytes())
    return shipped
