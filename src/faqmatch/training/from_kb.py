"""`faqmatch train --kb`: fine-tune on a knowledge base alone, and evaluate the model on its matches."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from faqmatch.entries import Entry, LabelledQuery
from faqmatch.evaluation.figures import Evaluation, evaluate
from faqmatch.snapshot.snapshot import Snapshot
from faqmatch.training import kb_evaluation
from faqmatch.training.card import ModelCard, Run, fingerprint, record_trained_pairs
from faqmatch.training.from_pairs import epochs_for, pair_objective
from faqmatch.training.kb_objectives import PrototypeLoss, counter_example_pairs, mine_pairs, phrasings_of, word_dropout
from faqmatch.training.kb_split import KbSplit, split_kb
from faqmatch.training.options import TrainingOptions
from faqmatch.training.pair_objectives import inputs_of
from faqmatch.training.run import fit_and_export
from faqmatch_index.hub import locate
from faqmatch_index.model_folder import ModelSpec, new_model_folder
from faqmatch_index.models import Encoder

_UNCALIBRATED = (
    "With this encoder the confidence is not calibrated. Choose a threshold for it with `faqmatch calibrate`, "
    "on queries that include some that no entry fits."
)


def train_on_kb(entries: Sequence[Entry], queries: Sequence[LabelledQuery], options: TrainingOptions) -> ModelCard:
    """Write a model folder atomically, and return its card."""
    split = split_kb(entries, queries, options.seed)
    with new_model_folder(options.out) as folder:
        encoder = Encoder(locate(options.settings.encoder_name, "encoder"))
        snapshot = kb_evaluation.snapshot_of(split.entries, options.settings, encoder)
        before = evaluate(snapshot, split.held_out)
        train = _train_encoder if options.kind == "encoder" else _train_cross_encoder
        run, after, note = train(snapshot, split, options, folder)

        notes = [note]
        was_wrong, is_wrong = kb_evaluation.wrong_answers(before), kb_evaluation.wrong_answers(after)
        if is_wrong > was_wrong:
            notes.append(f"At the threshold {after.threshold:g}, wrong answers rose from {was_wrong} to {is_wrong}.")
        card = ModelCard(
            data={
                "entries": len(split.entries),
                "training": len(phrasings_of(split.entries)) + len(split.queries),
                "held_out": len(split.held_out),
                "sha256": fingerprint([*entries, *queries]),
            },
            run=run,
            scores={"before": kb_evaluation.shown_figures(before), "after": kb_evaluation.shown_figures(after)},
            change=kb_evaluation.change_in_top_1(before, after),
            notes=notes,
        )
        card.write(folder)
    return card


def _train_encoder(
    snapshot: Snapshot, split: KbSplit, options: TrainingOptions, folder: Path
) -> tuple[Run, Evaluation, str]:
    network = options.network()
    objective = PrototypeLoss(network, split).objective()
    samples = [query.query for query in split.held_out]
    run = fit_and_export(
        network, objective, options.schedule(network, 8), folder=folder, name=options.name, samples=samples
    )
    tuned = kb_evaluation.snapshot_of(split.entries, snapshot.settings, Encoder(folder))
    return run, evaluate(tuned, split.held_out), _UNCALIBRATED


def _train_cross_encoder(
    snapshot: Snapshot, split: KbSplit, options: TrainingOptions, folder: Path
) -> tuple[Run, Evaluation, str]:
    vectors = kb_evaluation.vector_source(snapshot.models.encoder)
    training = mine_pairs(split.entries, phrasings_of(split.entries) + split.queries, vectors)
    training += counter_example_pairs(split.entries)
    held_out = mine_pairs(split.entries, split.held_out, vectors)
    network = options.network()
    objective = pair_objective(network, training, held_out, word_dropout)
    samples, schedule = inputs_of(held_out, network), options.schedule(network, epochs_for(training))
    run = fit_and_export(network, objective, schedule, folder=folder, name=options.name, samples=samples)
    record_trained_pairs(folder, training)
    weight, after = kb_evaluation.choose_cross_encoder_weight(snapshot, folder, split.held_out)
    replace(ModelSpec.read(folder), weight=weight).write(folder)
    return run, after, f"Its weight in the ranking is {weight:g}."
