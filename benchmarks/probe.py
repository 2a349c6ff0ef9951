"""The linear probe that reads from the verifier's hidden state whether two questions are duplicates."""

import random
from functools import cache
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.remembering import remembering_verifier
from faqmatch.kb_settings import ENGLISH_VERIFIER

# This many training pairs are drawn from each family. The near tasks are made from the test pairs.
PAIRS = {"qqp": 3_000, "mqp": 2_000}
INVERSE_SHRINKAGE = 0.01


def fit_probe(data: Path, without_family: str | None = None) -> list[float]:
    return _fitted(data, tuple(family for family in PAIRS if family != without_family))


@cache
def _fitted(data: Path, families: tuple[str, ...]) -> list[float]:
    verifier, pairs = remembering_verifier(ENGLISH_VERIFIER), []
    for family in families:
        lines = (data / "pairs" / family / "train.tsv").read_text("utf-8").rstrip("\n").split("\n")
        pairs += [line.split("\t") for line in random.Random(0).sample(lines, PAIRS[family])]
    outputs = [verifier.logits_and_state(one, other) + verifier.logits_and_state(other, one) for _, one, other in pairs]
    states = np.array(outputs)[:, len(verifier.spec.labels) :] / 2
    model = LogisticRegression(C=INVERSE_SHRINKAGE, max_iter=500, class_weight="balanced")
    model.fit(states, [int(label) for label, *_ in pairs])
    return np.append(model.coef_[0], model.intercept_).astype(float).round(4).tolist()
