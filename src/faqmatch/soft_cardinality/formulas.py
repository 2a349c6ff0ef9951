"""The equations of Jimenez, Becerra and Gelbukh (2013). Every argument may be an array."""

from functools import lru_cache
from typing import Protocol

import numpy as np

from faqmatch.arrays import Floats


class Coefficients(Protocol):
    @property
    def alpha(self) -> float | Floats: ...
    @property
    def beta(self) -> float | Floats: ...
    @property
    def bias(self) -> float | Floats: ...


def symmetric_tversky(size_a: Floats, size_b: Floats, common: Floats, given: Coefficients) -> Floats:
    """Eq. 1, from |A|, |B| and |A ∩ B|, held to [0, 1].

    The published biases are negative and one alpha is above 1, so either side of the fraction can fall to zero or
    below. The ratio is then 0.
    """
    a = np.minimum(size_a, size_b) - common
    b = np.maximum(size_a, size_b) - common
    c = np.maximum(common + given.bias, 0)
    denominator = given.beta * (given.alpha * a + (1 - given.alpha) * b) + c
    ratio: Floats = np.minimum(c / np.where(denominator > 0, denominator, np.inf), 1)
    return ratio


def soft_counts(weights: Floats, similarity_sums: Floats) -> Floats:
    """The terms of eq. 2: a set's soft cardinality is their sum over its words.

    `similarity_sums` is Σⱼ sim(aᵢ, aⱼ)ᵖ, at least 1 for a word of the set. A word outside it needs the weight 0.
    """
    counts: Floats = weights / np.maximum(similarity_sums, 1)
    return counts


def normalised_pmi(sf_a: Floats, sf_b: Floats, sf_both: Floats, sentences: int) -> Floats:
    """Eq. 3, from sentence frequencies. The paper leaves out the minus sign of the divisor."""
    with np.errstate(divide="ignore", invalid="ignore"):
        npmi = np.log(sf_both * sentences / (sf_a * sf_b)) / -np.log(sf_both / sentences)
    return np.where(sf_both == 0, 0, np.where(sf_both == sentences, 1, np.clip(npmi, 0, 1)))


def idf(frequency: Floats, texts: int) -> Floats:
    """Smoothed, so that a word in every text still counts and an unseen word counts most."""
    weights: Floats = np.log((texts + 1) / (frequency + 0.5))
    return weights


@lru_cache(maxsize=2_048)
def qgrams(word: str, q1: int, q2: int) -> frozenset[str]:
    """The [q1:q2]-grams of section 4.1. A word is its own 0-gram, and its own q-gram when it is shorter than q."""
    grams: set[str] = set()
    for q in range(q1, q2 + 1):
        padded = word if q == 1 else f"#{word}#"
        grams |= {word} if q == 0 or len(word) < q else {padded[i : i + q] for i in range(len(padded) - q + 1)}
    return frozenset(grams)
