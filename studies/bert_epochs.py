"""Table 2 of Prashanth (2019) on mqp: one run of bert-base-uncased, scored after 3, 5 and 10 epochs.

Usage: python -m studies.bert_epochs DATA [CHECKPOINT]. On two cores it takes about 50 minutes, so each row
is printed as it is measured.
"""

import sys
from dataclasses import replace
from itertools import count
from pathlib import Path

from faqmatch.training.from_pairs import pair_objective
from faqmatch.training.labels import labels_of
from faqmatch.training.loop import fit
from faqmatch.training.metrics import classification
from faqmatch.training.options import TrainingOptions
from faqmatch.training.pair_objectives import pair_scores, split_pairs
from studies.pairs import print_table, training_and_test

EPOCHS = (3, 5, 10)


def main(data: Path, base: str = "google-bert/bert-base-uncased") -> None:
    pairs, test = training_and_test(data, "mqp")
    options = TrainingOptions(out=Path(), base=base)
    network = options.network()
    objective = pair_objective(network, *split_pairs(pairs, options.seed))
    epochs = count(1)

    def score() -> float:
        held_out = objective.score()
        if (epoch := next(epochs)) in EPOCHS:
            on_test = classification(labels_of(test), pair_scores(test, network))
            print_table("epochs", {str(epoch): on_test | {"held-out auc": held_out}})
        return held_out

    fit(network, replace(objective, score=score), options.schedule(network, max(EPOCHS)))


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
