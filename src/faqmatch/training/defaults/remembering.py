"""Models that keep their outputs on disk, because running them is nearly all the work of a fit or a benchmark."""

import json
import sqlite3
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from threading import Lock

import numpy as np

from faqmatch.kb_settings import KbSettings
from faqmatch.snapshot.models import Models
from faqmatch_index.hub import locate
from faqmatch_index.models import CrossEncoder, Encoder, Vector

FILE = Path.home() / ".cache" / "faqmatch-benchmarks.db"

_LOCK = Lock()


@cache
def _database() -> sqlite3.Connection:
    FILE.parent.mkdir(exist_ok=True)
    database = sqlite3.connect(FILE, timeout=60, isolation_level=None, check_same_thread=False)
    database.executescript(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;"
        "CREATE TABLE IF NOT EXISTS outputs (model, input, output, PRIMARY KEY (model, input))"
    )
    return database


def _remembered(fingerprint: str, run: Callable[..., Vector]) -> Callable[..., Vector]:
    def output(*texts: str) -> Vector:
        key = fingerprint, json.dumps(texts)
        with _LOCK:
            if found := _database().execute("SELECT output FROM outputs WHERE model = ? AND input = ?", key).fetchone():
                return np.frombuffer(found[0], dtype=np.float32)
            computed = run(*texts).astype(np.float32)
            _database().execute("INSERT OR REPLACE INTO outputs VALUES (?, ?, ?)", (*key, computed.tobytes()))
            return computed

    return output


def remembering_models(settings: KbSettings) -> Models:
    verifier = remembering_verifier(settings.verifier_name) if settings.verifier_name else None
    english = remembering_models(settings.english) if settings.english else None
    return Models(remembering_encoder(settings.encoder_name), verifier=verifier, english=english)


@cache
def remembering_encoder(name: str) -> Encoder:
    encoder = Encoder(locate(name, "encoder"))
    for part in encoder.parts:
        # A model without prompts gives a text the same vector as a query and as a stored text.
        if not (part.spec.query_prompt or part.spec.document_prompt):
            embed = _remembered(part.fingerprint, partial(part.embed, is_query=True))
            part.embed = lambda text, is_query, embed=embed: embed(text)  # type: ignore[method-assign, misc]
    return encoder


@cache
def remembering_verifier(name: str) -> CrossEncoder:
    model = CrossEncoder(locate(name, "cross-encoder"))
    model.logits = _remembered(model.fingerprint, model.logits)  # type: ignore[method-assign]
    return model
