"""`faqmatch train --kb`: fine-tune on a knowledge base alone, and judge the model by what it does to the matches."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from faqmatch.entries import Entry, LabelledQuery
from faqmatch.evaluation.figures import Evaluation, evaluate
from faqmatch.matching.snapshot import Snapshot
from faqmatch.training import kb_trials
from faqmatch.training.card import Card, Run, fingerprint, record_trained_pairs
from faqmatch.training.export import new_model_folder
from faqmatch.training.from_pairs import epochs_for, pair_lesson
from faqmatch.training.kb_examples import KbSplit, split_kb
from faqmatch.training.kb_lessons import Centroids, counter_example_pairs, mine_pairs, phrasings_of, thinned
from faqmatch.training.options import TrainingOptions
from faqmatch.training.pair_lessons import inputs_of
from faqmatch.training.run import fit_and_export
from faqmatch_index.hub import locate
from faqmatch_index.model_folder import ModelSpec
from faqmatch_index.models import Encoder

_UNCALIBRATED = (
    "With this encoder the confidence is not calibrated. Choose a threshold for it with `faqmatch calibrate`, "
    "on queries that include some that no entry fits."
)


def train_on_kb(entries: Sequence[Entry], queries: Sequence[LabelledQuery], options: TrainingOptions) -> Card:
    """Write a model folder, whole or not at all, and return its card."""
    split = split_kb(entries, queries, options.seed)
    with new_model_folder(options.out) as folder:
        encoder = Encoder(locate(options.settings.encoder_name, "encoder"))
        snapshot = kb_trials.snapshot_of(split.entries, options.settings, encoder)
        before = evaluate(snapshot, split.held_out)
        train = _train_encoder if options.kind == "encoder" else _train_cross_encoder
        run, after, note = train(snapshot, split, options, folder)

        notes = [note]
        was_wrong, is_wrong = kb_trials.wrong_answers(before), kb_trials.wrong_answers(after)
        if is_wrong > was_wrong:
            notes.append(f"At the threshold {after.threshold:g}, wrong answers rose from {was_wrong} to {is_wrong}.")
        card = Card(
            data={
                "entries": len(split.entries),
                "training": len(phrasings_of(split.entries)) + len(split.queries),
                "held_out": len(split.held_out),
                "sha256": fingerprint([*entries, *queries]),
            },
            run=run,
            scores={"before": kb_trials.shown_figures(before), "after": kb_trials.shown_figures(after)},
            change=kb_trials.change_in_top_1(before, after),
            notes=notes,
        )
        card.write(folder)
    return card


def _train_encoder(
    snapshot: Snapshot, split: KbSplit, options: TrainingOptions, folder: Path
) -> tuple[Run, Evaluation, str]:
    network = options.network()
    lesson = Centroids(network, split).lesson()
    probes = [query.query for query in split.held_out]
    run = fit_and_export(network, lesson, options.schedule(network, 8), folder=folder, name=options.name, probes=probes)
    tuned = kb_trials.snapshot_of(split.entries, snapshot.settings, Encoder(folder))
    return run, evaluate(tuned, split.held_out), _UNCALIBRATED


def _train_cross_encoder(
    snapshot: Snapshot, split: KbSplit, options: TrainingOptions, folder: Path
) -> tuple[Run, Evaluation, str]:
    vectors = kb_trials.vector_source(snapshot.models.encoder)
    training = mine_pairs(split.entries, phrasings_of(split.entries) + split.queries, vectors)
    training += counter_example_pairs(split.entries)
    held_out = mine_pairs(split.entries, split.held_out, vectors)
    network = options.network()
    lesson = pair_lesson(network, training, held_out, thinned)
    probes, schedule = inputs_of(held_out, network), options.schedule(network, epochs_for(training))
    run = fit_and_export(network, lesson, schedule, folder=folder, name=options.name, probes=probes)
    record_trained_pairs(folder, training)
    weight, after = kb_trials.weigh_cross_encoder(snapshot, folder, split.held_out)
    replace(ModelSpec.read(folder), weight=weight).write(folder)
    return run, after, f"Its weight in the ranking is {weight:g}."
