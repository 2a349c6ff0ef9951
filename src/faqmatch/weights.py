"""The fitted numbers behind the ranking and the confidence. weights.json has a set for each encoder that is known."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from importlib.resources import files
from itertools import combinations
from typing import Any, TypeVar

import numpy as np

from faqmatch.arrays import Floats
from faqmatch.kb_settings import ENGLISH_ENCODER
from faqmatch_index.models import Encoder, Vector

SIGNALS = (
    "nearest", "centroid", "vote", "soft_cardinality", "coverage",
    "summary", "passage", "passage_lead", "passage_coverage", "passage_only",
)  # fmt: skip

Named = Mapping[str, float]
_Cosines = TypeVar("_Cosines", float, Floats)

WEIGHTS_FILE = files(__package__) / "weights.json"
PROBE_FILE = files(__package__) / "verifier_probe.json"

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
    """`rank` weighs the signals. The next three belong to the logistic models of matching/confidence.py.

    The verifier was trained on entailment. `probe` is a linear model, with its bias last, that reads from the
    verifier's hidden state whether two questions are duplicates.
    """

    rank: Named
    question: Named
    detail: Named
    verifier: Named
    probe: Sequence[float]
    cosine_floor: float = 0
    fitted: bool = True

    @cached_property
    def of_signals(self) -> Floats:
        return np.array([self.rank.get(name, 0.0) for name in SIGNALS])

    def duplicate_log_odds(self, state: Vector) -> float:
        return float(state @ self.probe[:-1]) + self.probe[-1]

    def rescaled(self, cosines: _Cosines) -> _Cosines:
        """On a scale where unrelated texts have about 0. Some encoders give them 0.7."""
        return (cosines - self.cosine_floor) / (1 - self.cosine_floor) if self.cosine_floor else cosines


def weighted_sum(weights: Named, features: Named) -> float:
    return sum(weight * features[name] for name, weight in weights.items())


def weights_for(encoder: Encoder) -> Weights:
    """The encoder's own weights, or else those of the English default, marked as not fitted."""
    encoders, shared = _shipped()["encoders"], {name: _shipped()[name] for name in ("verifier", "probe")}
    if encoder.identity in encoders:
        return Weights(**encoders[encoder.identity], **shared)
    borrowed = Weights(**encoders[ENGLISH_ENCODER], **shared)
    return replace(borrowed, cosine_floor=cosine_floor(encoder), fitted=False)


def cosine_floor(encoder: Encoder) -> float:
    """The cosine that stands for 0 under this encoder."""
    unrelated = np.mean([one @ other for one, other in combinations(map(encoder.encode, _UNRELATED), 2)])
    return round(float(np.clip((unrelated - _USUAL_FLOOR) / (1 - _USUAL_FLOOR), 0, 0.95)), 2)


@cache
def _shipped() -> dict[str, Any]:
    return {**json.loads(WEIGHTS_FILE.read_bytes()), "probe": json.loads(PROBE_FILE.read_bytes())}
