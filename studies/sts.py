"""Pearson r of the soft-cardinality scores on STS 2013, beside Table 2 of Jimenez et al. (2013)."""

import sys
from pathlib import Path

import numpy as np

from faqmatch.formats import read_pairs
from faqmatch.kb_settings import SoftParameters
from faqmatch.language.words import analyser_for
from faqmatch.soft_cardinality.measures import paper_average
from faqmatch.soft_cardinality.pairs import TextPairs

PAPER_AVERAGE = {"headlines": 0.756, "OnWN": 0.706, "FNWN": 0.394}


def main(data: Path) -> None:
    files = sorted(data.glob("pairs/sts201[23]/*.tsv"))
    pairs = [(file, pair) for file in files for pair in read_pairs(file.read_bytes(), file.name)]
    scores = TextPairs([(pair.first, pair.second) for _, pair in pairs], analyser_for("en")).scores(SoftParameters())
    labels = np.array([pair.label for _, pair in pairs])
    print("| set | qgrams | csds | npmi | average | paper's average |\n|---|---|---|---|---|---|")
    for name, published in PAPER_AVERAGE.items():
        rows = np.array([file.match(f"sts2013/{name}.tsv") for file, _ in pairs])
        found = [np.corrcoef(score[rows], labels[rows])[0, 1] for score in (*scores, paper_average(scores))]
        print(f"| {name} | {' | '.join(f'{r:.3f}' for r in found)} | {published} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
