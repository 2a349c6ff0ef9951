"""Section 6 of Jimenez et al. (2013): a similarity learned from the cardinalities in place of eq. 1."""

from typing import Literal

import numpy as np
from sklearn.ensemble import BaggingRegressor
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeRegressor

from faqmatch.arrays import Floats
from faqmatch.kb_settings import SoftParameters
from faqmatch.soft_cardinality.measures import text_similarities
from faqmatch.soft_cardinality.pairs import TextPairs

Learner = Literal["linear", "trees"]


def table_1(score: Floats, a: Floats, b: Floats, union: Floats) -> Floats:
    """The 19 features of one measure, a row a pair. A ratio is 0 where a text has no words."""
    common = a + b - union
    only_a, only_b = a - common, b - common
    with np.errstate(divide="ignore", invalid="ignore"):
        features = [
            score, a, b, common, union, only_a, only_b, union - common,
            only_a / a, only_b / b, common / a, common / b, a * b,
            common / union, 2 * common / (a + b), common / np.minimum(a, b), common / np.maximum(a, b),
            common / np.sqrt(a * b),
            common * (a + b) / (2 * a * b),  # The paper prints sums in place of these products.
        ]  # fmt: skip
    table: Floats = np.nan_to_num(np.column_stack(features), posinf=0, neginf=0)
    return table


def run_features(texts: TextPairs, parameters: SoftParameters, run: int) -> Floats:
    """Run 1 has the features of qgrams, run 2 adds those of csds, and run 3 those of npmi."""
    sizes = texts.cardinalities(parameters)
    scores = text_similarities(sizes, parameters)
    return np.hstack(
        [table_1(scores[row], sizes.first[row], sizes.second[row], sizes.union[row]) for row in range(run)]
    )


def regress(learner: Learner, features: Floats, labels: Floats, unseen: Floats) -> Floats:
    """Fit on `features` and predict `unseen`. A least leaf size stands in for WEKA's reduced-error pruning."""
    trees = BaggingRegressor(DecisionTreeRegressor(min_samples_leaf=10), n_estimators=30, random_state=0)
    predicted: Floats = (trees if learner == "trees" else LinearRegression()).fit(features, labels).predict(unseen)
    return predicted
