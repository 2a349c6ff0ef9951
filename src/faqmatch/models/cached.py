"""Models that look in Redis first. A key holds the model's fingerprint, so a hit is exactly what the model gives."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from faqmatch.cache.kinds import VECTORS, VERDICTS, Kind
from faqmatch_index.memo import memoised
from faqmatch_index.models import CrossEncoder, Encoder, Vector

if TYPE_CHECKING:
    from faqmatch.cache.shared import SharedCache


class CachedEncoder(Encoder):
    """Only queries are cached, as the database keeps the vectors of stored texts."""

    def __init__(self, folder: Path, cache: "SharedCache") -> None:
        super().__init__(folder)
        self._cache = cache

    @memoised
    def encode(self, text: str) -> Vector:
        return _cached(self._cache, VECTORS, self.fingerprint, super().encode, text)


class CachedCrossEncoder(CrossEncoder):
    def __init__(self, folder: Path, cache: "SharedCache") -> None:
        super().__init__(folder)
        self._cache = cache

    def logits(self, text: str, other: str) -> Vector:
        return _cached(self._cache, VERDICTS, self.fingerprint, super().logits, text, other)


def _cached(cache: "SharedCache", kind: Kind, fingerprint: str, compute: Callable[..., Vector], *texts: str) -> Vector:
    key = json.dumps([fingerprint, *texts])
    if found := cache.fetch(kind, [key]):
        return np.frombuffer(found[key], "<f4").copy()
    values = compute(*texts)
    if np.isfinite(values).all():  # A damaged model must not pass its fault on to the other replicas.
        cache.store(kind, {key: values.astype("<f4").tobytes()})
    return values
