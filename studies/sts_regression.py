"""Sections 5.3 and 6 of Jimenez et al. (2013): Pearson r on STS 2013 of tuned parameters and of runs 1 to 3.

Each system is fitted on STS 2012, as in the paper, and then on one half of STS 2013 to score the other, both ways.
"""

import sys
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from faqmatch.arrays import Floats
from faqmatch.formats import Pair, read_pairs
from faqmatch.kb_settings import SoftParameters
from faqmatch.language.words import analyser_for
from faqmatch.soft_cardinality.measures import paper_average
from faqmatch.soft_cardinality.pairs import TextPairs
from faqmatch.training.labels import labels_of, pearson
from faqmatch.training.tuning import tune
from studies.regression import regress, run_features

SETS = ("headlines", "OnWN", "FNWN")
PAPER = {  # Tables 2 to 4
    "average, tuned": (0.756, 0.706, 0.394),
    "linear, run 1": (0.759, 0.716, 0.281),
    "linear, run 2": (0.763, 0.724, 0.368),
    "linear, run 3": (0.764, 0.749, 0.349),
    "trees, run 1": (0.641, 0.736, 0.344),
    "trees, run 2": (0.671, 0.741, 0.384),
    "trees, run 3": (0.660, 0.740, 0.335),
}


def fitted_scores(pairs: list[Pair], texts: TextPairs, training: NDArray[np.bool_]) -> dict[str, Floats]:
    """Each system's score for every pair, having seen the labels of the `training` rows alone."""
    tuned = tune([pairs[row] for row in np.flatnonzero(training)])
    systems = {"average, tuned": paper_average(texts.scores(tuned))}
    for run in 1, 2, 3:
        features = run_features(texts, SoftParameters(), run)
        for learner in "linear", "trees":
            labels = labels_of(pairs)[training]
            systems[f"{learner}, run {run}"] = regress(learner, features[training], labels, features)
    return systems


def main(data: Path) -> None:
    files = sorted(data.glob("pairs/sts201[23]/*.tsv"))
    rows = [(file, pair) for file in files for pair in read_pairs(file.read_bytes(), file.name)]
    pairs = [pair for _, pair in rows]
    texts = TextPairs([(pair.first, pair.second) for pair in pairs], analyser_for("en"))
    tests = [np.array([file.match(f"sts2013/{name}.tsv") for file, _ in rows]) for name in SETS]
    in_2013, odd = np.any(tests, axis=0), np.arange(len(pairs)) % 2 == 1
    on_2012, on_odd, on_even = (fitted_scores(pairs, texts, part) for part in (~in_2013, in_2013 & odd, in_2013 & ~odd))

    print(f"r on {' / '.join(SETS)}\n\n| system | paper | fitted on STS 2012 | fitted on the other half |")
    print("|---|---|---|---|")
    for system, published in PAPER.items():
        found = [
            [pearson(labels_of(pairs)[test], scores[test]) for test in tests]
            for scores in (on_2012[system], np.where(odd, on_even[system], on_odd[system]))
        ]
        print(f"| {system} | {' | '.join(' / '.join(f'{r:.3f}' for r in cell) for cell in [published, *found])} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
