"""The metrics of Prashanth (2019), and a bootstrap interval for a change in one."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
from scipy.stats import rankdata
from sklearn.metrics import roc_curve

from faqmatch.arrays import Floats, Ints
from faqmatch.training.labels import pearson

_RESAMPLES = 1000


class Interval(NamedTuple):
    low: float
    high: float


def auc(labels: Floats, scores: Floats) -> float:
    """From the ranks, as Mann and Whitney count it. scikit-learn's checks would take seconds of each bootstrap."""
    ranks = rankdata(scores)[labels == 1]
    return float((ranks.mean() - (len(ranks) + 1) / 2) / (len(labels) - len(ranks)))


def roc(labels: Floats, scores: Floats) -> list[tuple[float, float]]:
    """The false and the true positive rate at each cut."""
    false_rate, true_rate, _ = roc_curve(labels, scores)
    return list(zip(false_rate.tolist(), true_rate.tolist(), strict=True))


def youden_cut(labels: Floats, scores: Floats) -> float:
    """The score from which on pairs count as alike, such that sensitivity plus specificity is highest."""
    false_rate, true_rate, cuts = roc_curve(labels, scores, drop_intermediate=False)
    return float(cuts[1:][np.argmax((true_rate - false_rate)[1:])])  # The first cut is infinite.


def classification(labels: Floats, scores: Floats) -> dict[str, float]:
    """The columns of the paper's Table 1, as fractions."""
    alike, said_alike = labels == 1, scores >= youden_cut(labels, scores)
    found = (alike & said_alike).sum()
    return {
        "accuracy": float((alike == said_alike).mean()),
        "sensitivity": float(found / alike.sum()),
        "specificity": float((~said_alike[~alike]).mean()),
        "auc": auc(labels, scores),
        "precision": float(found / said_alike.sum()),
        "f_score": float(2 * found / (alike.sum() + said_alike.sum())),
    }


def correlation(labels: Floats, scores: Floats) -> dict[str, float]:
    return {"pearson": pearson(labels, scores), "spearman": pearson(rankdata(labels), rankdata(scores))}


def bootstrap(gain: Callable[[Ints], float], classes: Floats) -> Interval:
    """The 90% interval of a gain on some examples, with resampling stratified by class."""
    random = np.random.default_rng(0)
    members = [np.flatnonzero(classes == value) for value in np.unique(classes)]
    gains = [gain(np.concatenate([random.choice(rows, len(rows)) for rows in members])) for _ in range(_RESAMPLES)]
    return Interval(*np.quantile(gains, [0.05, 0.95]).tolist())


def percent_table(rows: Mapping[str, Mapping[str, float]]) -> str:
    """Rows of the same figures, times 100, in aligned columns."""
    columns = list(next(iter(rows.values())))
    width = max(map(len, rows))
    lines = [" " * width + "".join(f"  {column:>6}" for column in columns)]
    for name, row in rows.items():
        lines.append(f"{name:{width}}" + "".join(f"  {100 * row[c]:{max(len(c), 6)}.1f}" for c in columns))
    return "\n".join(lines)
