"""What a sentence does: ask, tell, greet, thank or call for a person.

A linear model on character n-grams costs microseconds for each sentence of a long e-mail. It knows only the wordings
that it has seen, so a second one on the sentence's vector joins it where small talk is possible.
"""

import re
import unicodedata
from collections.abc import Mapping
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from faqmatch.arrays import Floats, Ints, hashes
from faqmatch_index.models import Encoder

ACTS = ("request", "statement", "acknowledgement", "greeting", "thanks", "goodbye", "not_helpful", "wants_person")
WEIGHTS_FILE = Path(__file__).with_suffix(".safetensors")
BUCKETS = 2**16
N_GRAMS = "n-grams"  # The other weights are named after their encoders.

_TOKEN = re.compile(r"\w+|[?¿؟]")
_MOST_TOKENS = 40


def chances_of(sentence: str, encoder: Encoder | None = None) -> Mapping[str, float]:
    """The chance of each act. Without an encoder that has weights, it comes from the n-grams alone."""
    logits, chances = _by_n_grams(sentence)
    if encoder and (probe := _weights().get(encoder.identity)) is not None:
        return _softmax((logits + encoder.encode(sentence) @ probe[:-1] + probe[-1]) / 2)
    return chances


@lru_cache(maxsize=64)
def _by_n_grams(sentence: str) -> tuple[Floats, Mapping[str, float]]:
    buckets, weights = buckets_of(sentence), _weights()[N_GRAMS]
    logits: Floats = weights[buckets].sum(axis=0, dtype=float) / len(buckets) ** 0.5 + weights[-1]
    return logits, _softmax(logits)


def _softmax(logits: Floats) -> dict[str, float]:
    odds = np.exp(logits - logits.max())
    return dict(zip(ACTS, (odds / odds.sum()).tolist(), strict=True))


def buckets_of(sentence: str) -> Ints:
    """Its words, pairs of words and character n-grams, hashed."""
    tokens = _TOKEN.findall(unicodedata.normalize("NFKC", sentence[: 8 * _MOST_TOKENS]).casefold())[:_MOST_TOKENS]
    pairs = map(" ".join, zip(["^", *tokens], [*tokens, "$"], strict=True))
    return np.concatenate([_hashed([f"length {len(tokens).bit_length()}", *pairs]), *map(_of_word, tokens)])


@lru_cache(maxsize=8_192)
def _of_word(word: str) -> Ints:
    marked = f"<{word}>"
    # In Chinese and Japanese, one character says as much as several letters do.
    sizes = (1, 2, 3) if max(word) >= "\u3000" else (3, 4, 5)
    return _hashed([marked, *(marked[at : at + size] for size in sizes for at in range(len(marked) - size + 1))])


def _hashed(grams: list[str]) -> Ints:
    return (hashes(grams) % BUCKETS).astype(np.int32)


@cache
def _weights() -> dict[str, Floats]:
    """Each has a column for each act, and a last row for the bias."""
    return load_file(WEIGHTS_FILE)
