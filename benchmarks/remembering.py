"""Models that keep their outputs on disk, because running them is nearly all the work of a quality benchmark."""

import json
import sqlite3
from collections.abc import Callable
from functools import cache
from pathlib import Path
from threading import Lock

import numpy as np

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


def remembered(fingerprint: str, run: Callable[..., Vector]) -> Callable[..., Vector]:
    def output(*arguments: object, **named: object) -> Vector:
        key = fingerprint, json.dumps([*arguments, *named.values()])
        with _LOCK:
            if found := _database().execute("SELECT output FROM outputs WHERE model = ? AND input = ?", key).fetchone():
                return np.frombuffer(found[0], dtype=np.float32)
            computed = run(*arguments, **named).astype(np.float32)
            _database().execute("INSERT OR REPLACE INTO outputs VALUES (?, ?, ?)", (*key, computed.tobytes()))
            return computed

    return output


class _RememberingEncoder(Encoder):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        for part in self._parts:
            # A model without prompts gives a text the same vector as a query and as a stored text.
            if not (part.spec.query_prompt or part.spec.document_prompt):
                embed = remembered(part.fingerprint, lambda text, run=part.embed: run(text, is_query=True))
                part.embed = lambda text, is_query, embed=embed: embed(text)


@cache
def remembering_encoder(name: str) -> Encoder:
    return _RememberingEncoder(locate(name, "encoder"))


@cache
def remembering_verifier(name: str) -> CrossEncoder:
    model = CrossEncoder(locate(name, "cross-encoder"))
    model.logits_and_state = remembered(f"{model.fingerprint} state", model.logits_and_state)
    return model
