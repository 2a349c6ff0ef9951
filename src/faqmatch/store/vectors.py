"""Vectors by model and text, so that no text is encoded twice: not after a restart, and not by another replica."""

import hashlib
from collections.abc import Iterator, Sequence

import numpy as np
from sqlalchemy import bindparam, select

from faqmatch.store.database import Database
from faqmatch.store.tables import vectors
from faqmatch_index.models import StoredVectors

_TEXTS_AT_ONCE = 2_000
_FLOAT16 = np.dtype("<f2")


def digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=16).digest()


class VectorStore:
    def __init__(self, database: Database, fingerprint: str) -> None:
        self._database = database
        self._model = bytes.fromhex(fingerprint)[:8]

    def find(self, texts: Sequence[str]) -> Iterator[tuple[list[int], StoredVectors]]:
        """Yield the positions of the stored `texts` and their vectors, in batches. The texts must be distinct."""
        wanted = vectors.c.model == self._model, vectors.c.digest.in_(bindparam("digests"))
        query = select(vectors.c.digest, vectors.c.vector).where(*wanted)
        with self._database.reading() as connection:
            for start in range(0, len(texts), _TEXTS_AT_ONCE):
                places = {digest(text): i for i, text in enumerate(texts[start : start + _TEXTS_AT_ONCE], start)}
                if rows := connection.execute(query, {"digests": list(places)}).all():
                    keys, blobs = zip(*rows, strict=True)
                    yield [places[key] for key in keys], np.frombuffer(b"".join(blobs), _FLOAT16).reshape(len(rows), -1)

    def add(self, texts: Sequence[str], encoded: StoredVectors) -> None:
        # The rows are sorted, because two replicas that store the same texts in different orders could deadlock.
        pairs = sorted(zip(map(digest, texts), map(bytes, encoded.astype(_FLOAT16)), strict=True))
        statement = self._database.insert(vectors).values(model=self._model).on_conflict_do_nothing()
        with self._database.writing() as connection:
            connection.execute(statement, [{"digest": key, "vector": vector} for key, vector in pairs])
