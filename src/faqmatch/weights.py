"""The fitted numbers behind the ranking and the confidence. weights.json has a set for each encoder that is known."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from itertools import combinations
from typing import Any, Self

import numpy as np

from faqmatch.arrays import Floats
from faqmatch.kb_settings import ENGLISH_ENCODER
from faqmatch_index.models import Encoder

SIGNALS = (
    "nearest", "centroid", "vote", "soft_cardinality", "coverage",
    "summary", "passage", "passage_lead", "passage_coverage", "passage_only",
)  # fmt: skip
SCOPE_FEATURES = (
    "constant", "centroid", "vote", "coverage", "summary", "passage_lead", "passage_coverage", "passage_only",
    "tightness", "few_phrasings", "few_entries",
)  # fmt: skip
VERIFIER_FEATURES = ("constant", "scope", "entailment", "contradiction")

WEIGHTS_FILE = files(__package__) / "weights.json"

_UNRELATED = (
    "how long should I boil an egg",
    "my parcel has not arrived",
    "who wrote this symphony",
    "the printer shows a red light",
    "can I bring a dog to the hotel",
    "what is the tax on a gift",
)
_USUAL_FLOOR = 0.05  # This is the mean cosine of those texts under all-MiniLM-L6-v2.


@dataclass(frozen=True)
class Weights:
    """`rank` follows SIGNALS, `scope` follows SCOPE_FEATURES, and `verifier` follows VERIFIER_FEATURES."""

    rank: Floats
    scope: Floats
    verifier: Floats
    cosine_floor: float = 0
    fitted: bool = True

    def rescaled(self, cosines: Floats) -> Floats:
        """On a scale where unrelated texts have about 0. Some encoders give them 0.7."""
        return (cosines - self.cosine_floor) / (1 - self.cosine_floor) if self.cosine_floor else cosines

    @classmethod
    def of(cls, own: Mapping[str, Any], verifier: Mapping[str, float]) -> Self:
        def ordered(named: Mapping[str, float], names: Sequence[str]) -> Floats:
            return np.array([named.get(name, 0.0) for name in names])

        rank, scope = ordered(own["rank"], SIGNALS), ordered(own["scope"], SCOPE_FEATURES)
        return cls(rank, scope, ordered(verifier, VERIFIER_FEATURES), own["cosine_floor"])


def weights_for(encoder: Encoder) -> Weights:
    """The encoder's own weights, or else those of the English default, marked as not fitted."""
    encoders, verifier = _shipped()["encoders"], _shipped()["verifier"]
    if encoder.identity in encoders:
        return Weights.of(encoders[encoder.identity], verifier)
    return replace(Weights.of(encoders[ENGLISH_ENCODER], verifier), cosine_floor=cosine_floor(encoder), fitted=False)


def cosine_floor(encoder: Encoder) -> float:
    """The cosine that stands for 0 under this encoder."""
    unrelated = np.mean([one @ other for one, other in combinations(map(encoder.encode, _UNRELATED), 2)])
    return round(float(np.clip((unrelated - _USUAL_FLOOR) / (1 - _USUAL_FLOOR), 0, 0.95)), 2)


@cache
def _shipped() -> dict[str, Any]:
    shipped: dict[str, Any] = json.loads(WEIGHTS_FILE.read_bytes())
    return shipped
