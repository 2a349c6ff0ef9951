"""What the labels of a pairs file are, and how well scores agree with them."""

from collections.abc import Sequence

import numpy as np

from faqmatch.arrays import Floats
from faqmatch.errors import InvalidInputError
from faqmatch.formats import Pair


def labels_of(pairs: Sequence[Pair]) -> Floats:
    """The labels as numbers. Labels of two values become 0 and 1."""
    labels = np.array([pair.label for pair in pairs], dtype=float)
    values = np.unique(labels)
    if len(values) < 2:
        raise InvalidInputError(
            f"All {len(pairs):,} pairs have the same label, so nothing tells alike from unlike.",
            "Give both pairs that mean the same (1) and pairs that do not (0).",
        )
    return (labels == values[1]).astype(float) if len(values) == 2 else labels


def is_graded(labels: Floats) -> bool:
    return len(np.unique(labels)) > 2


def pearson(first: Floats, second: Floats) -> float:
    """Pearson r, or 0 if either side is constant."""
    return float(np.corrcoef(first, second)[0, 1]) if np.ptp(first) > 0 and np.ptp(second) > 0 else 0.0
