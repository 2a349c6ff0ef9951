"""Small talk, which is recognised by its nearest example. So it works in any language that the encoder knows."""

import csv
import re
from importlib.resources import files
from weakref import WeakKeyDictionary

import numpy as np

from faqmatch.matching.query import Query
from faqmatch.matching.ranking import Ranking
from faqmatch.snapshot.snapshot import Snapshot
from faqmatch_index.models import Encoder, Vector

# An example with no reason only resembles small talk.
_EXAMPLES = list(csv.DictReader((files("faqmatch.language") / "small_talk.csv").read_text("utf-8").splitlines()))
_IS_ASCII = np.array([row["example"].isascii() for row in _EXAMPLES])
_ENCODED: WeakKeyDictionary[Encoder, tuple[Vector, float]] = WeakKeyDictionary()

_NEAR = 0.42
_LONGEST = 120
_FIRST_CLAUSE = re.compile(r"([^,.!?，。！？、،]{1,24})[,.!，。！、،]+\s*(?=.*\w)", re.DOTALL)


def small_talk_in(snapshot: Snapshot, message: str, query: Query, ranking: Ranking) -> str | None:
    """The kind of small talk that a message is, unless an entry is nearer to it than any example."""
    if len(message) > _LONGEST:
        return None
    # The query's text has lost its pleasantries, and its words have been corrected to those of the knowledge base.
    reason, cosine = _nearest(
        snapshot, query.vector if query.text == message else snapshot.models.encoder.encode(message)
    )
    return reason if reason and all(entry.cosine < cosine for entry in ranking.entries[:1]) else None


def asks_nothing(snapshot: Snapshot, query: Query, ranking: Ranking) -> bool:
    """Whether a part of a message is nearer to an example, such as "thanks" or "can you help?", than to any entry."""
    reason, cosine = _nearest(snapshot, query.vector)
    return reason not in (None, "wants_person") and all(entry.cosine < cosine for entry in ranking.entries[:1])


def without_greeting(snapshot: Snapshot, message: str) -> str:
    """The message without an opening clause that greets or thanks."""
    clause = _FIRST_CLAUSE.match(message)
    is_greeting = clause and _nearest(snapshot, snapshot.models.encoder.encode(clause[1]))[0] in ("greeting", "thanks")
    return message[clause.end() :] if clause and is_greeting else message


def _nearest(snapshot: Snapshot, vector: Vector) -> tuple[str | None, float]:
    """The reason of the nearest example if it is near enough, and its cosine."""
    encoder = snapshot.models.encoder
    if encoder not in _ENCODED:
        _ENCODED[encoder] = _encoded_examples(encoder)
    vectors, least_cosine = _ENCODED[encoder]
    cosines = vectors @ vector
    if snapshot.settings.is_english:
        # To an English encoder, any text in another script is close to the examples in that script.
        cosines = np.where(_IS_ASCII, cosines, -1)
    reason = _EXAMPLES[cosines.argmax()]["reason"] if cosines.max() >= least_cosine else None
    return reason, float(cosines.max())


def _encoded_examples(encoder: Encoder) -> tuple[Vector, float]:
    """Encoders differ in how alike they find short texts, so the bar starts from the usual cosine of two examples."""
    vectors = encoder.encode_many([row["example"] for row in _EXAMPLES], queries=True).astype(np.float32)
    usual = float(np.median(vectors @ vectors.T))
    return vectors, usual + _NEAR * (1 - usual)
