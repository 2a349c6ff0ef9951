"""Vectors for a knowledge base's texts: from the store where it has them, and else from the encoder."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from faqmatch.errors import InvalidInputError
from faqmatch.progress import Progress, no_progress
from faqmatch_index.cpus import usable_cpus
from faqmatch_index.models import Encoder, StoredVectors

if TYPE_CHECKING:
    from faqmatch.store.vectors import VectorStore

_TEXTS_A_COMMIT = 2_048


def vectors_of(
    encoder: Encoder, texts: Sequence[str], store: "VectorStore | None" = None, progress: Progress = no_progress
) -> StoredVectors:
    """New vectors are stored as they are made, so an import that is cut short does not start again."""
    places: dict[str, int] = {}
    order = [places.setdefault(text, len(places)) for text in texts]
    distinct = list(places)
    vectors = np.empty((len(distinct), encoder.dimensions), dtype=np.float16)
    is_missing = np.ones(len(distinct), dtype=bool)
    for found, stored in store.find(distinct) if store else ():
        vectors[found], is_missing[found] = stored, False

    missing, done = np.flatnonzero(is_missing), 0

    def advance(count: int) -> None:
        nonlocal done
        progress(done := done + count, len(missing))

    for start in range(0, len(missing), _TEXTS_A_COMMIT):
        part = missing[start : start + _TEXTS_A_COMMIT]
        new = [distinct[place] for place in part]
        vectors[part] = encoder.encode_many(new, usable_cpus(), advance)
        if not np.isfinite(vectors[part]).all():
            cause = f"The model {encoder.identity!r} is damaged: it gives vectors that are not numbers."
            raise InvalidInputError(cause, "Remove its folder, and download it again.", code="invalid_model")
        if store:
            store.add(new, vectors[part])
    return vectors if len(distinct) == len(texts) else vectors[order]
