"""`faqmatch train --pairs`: fine-tune on pairs of texts that are labelled alike or unlike."""

from collections.abc import Callable, Sequence
from functools import partial

from faqmatch.formats import Pair
from faqmatch.training.card import Change, ModelCard, fingerprint, record_trained_pairs
from faqmatch.training.export import serve
from faqmatch.training.labels import labels_of
from faqmatch.training.loop import Objective
from faqmatch.training.metrics import auc, bootstrap, classification
from faqmatch.training.networks import Network
from faqmatch.training.options import TrainingOptions
from faqmatch.training.pair_objectives import inputs_of, pair_loss, pair_scores, split_pairs
from faqmatch.training.run import fit_and_export
from faqmatch.training.scorers import cosines
from faqmatch_index.hub import locate
from faqmatch_index.model_folder import new_model_folder
from faqmatch_index.models import Encoder

_MANY_PAIRS = 10_000


def train_on_pairs(pairs: Sequence[Pair], options: TrainingOptions) -> ModelCard:
    """Write a model folder atomically, and return its card."""
    training, held_out = split_pairs(pairs, options.seed)
    labels = labels_of(held_out)
    with new_model_folder(options.out) as folder:
        current = cosines(Encoder(locate(options.settings.encoder_name, "encoder")), held_out)
        network = options.network()
        before = pair_scores(held_out, network)
        run = fit_and_export(
            network,
            pair_objective(network, training, held_out),
            options.schedule(network, epochs_for(training)),
            folder=folder,
            name=options.name,
            samples=inputs_of(held_out, network),
        )
        after = pair_scores(held_out, network, partial(serve, folder))

        rows = {"encoder in use": current, "before": before, "after": after}
        interval = bootstrap(lambda at: auc(labels[at], after[at]) - auc(labels[at], before[at]), labels)
        is_no_better = auc(labels, after) <= auc(labels, current)
        card = ModelCard(
            data={"training": len(training), "held_out": len(held_out), "sha256": fingerprint(pairs)},
            run=run,
            scores={name: classification(labels, scores) for name, scores in rows.items()},
            change=Change("AUC", auc(labels, after) - auc(labels, before), interval),
            notes=["On its own, the model is no better than the encoder in use."] if is_no_better else [],
        )
        card.write(folder)
        record_trained_pairs(folder, pairs)
    return card


def epochs_for(training: Sequence[Pair]) -> int:
    return 3 if len(training) < _MANY_PAIRS else 1


def pair_objective(
    network: Network, training: Sequence[Pair], held_out: Sequence[Pair], augment: Callable[[str], str] = str
) -> Objective:
    """`augment` is applied to a text each time that it is trained on."""

    def augmented(pair: Pair) -> Pair:
        return Pair(pair.label, augment(pair.first), augment(pair.second))

    return Objective(
        lengths=[len(pair.first) + len(pair.second) for pair in training],
        loss=lambda batch: pair_loss(network, [augmented(training[place]) for place in batch]),
        score=lambda: auc(labels_of(held_out), pair_scores(held_out, network)),
    )
