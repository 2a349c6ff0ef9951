import json
import os
import signal

import pytest
import torch

from faqmatch.errors import InvalidInputError
from faqmatch.formats import Pair, read_pairs
from faqmatch.training import from_pairs
from faqmatch.training.card import Change
from faqmatch.training.loop import Objective, Schedule, fit
from faqmatch.training.metrics import Interval
from faqmatch.training.networks import CrossEncoderNetwork
from faqmatch.training.pair_objectives import split_pairs
from faqmatch_api.cli.training import train
from faqmatch_index.model_folder import content_hash
from faqmatch_index.models import CrossEncoder, Encoder


def test_a_cross_encoder_learns_and_is_served_without_torch(trained):
    out, result = trained
    model = CrossEncoder(out)
    assert model.logit("can i change my loan", "help me change my loan") > 1
    assert model.logit("can i change my loan", "help me cancel my loan") < -1
    assert "Training helped" in result.stdout
    assert "epoch 25/25" in result.stderr


def test_the_folder_has_a_card_and_a_checkpoint_to_go_on_from(trained):
    out, _ = trained
    card = json.loads((out / "card.json").read_text())
    assert card["data"]["training"] + card["data"]["held_out"] == 128
    assert card["scores"]["after"]["auc"] == 1 > card["scores"]["before"]["auc"]
    pair = ("can i change my loan", "help me cancel my loan")
    assert CrossEncoderNetwork(str(out)).predict([pair])[0, 0] == pytest.approx(CrossEncoder(out).logit(*pair), abs=0.2)


def test_an_encoder_learns_and_one_seed_gives_one_model(run, tiny_bert, pair_files, tmp_path):
    for copy in "a", "b":
        quick = ["--base", tiny_bert, "--epochs", 8, "--learning-rate", 0.005]
        run(train, "--pairs", pair_files[0], "--encoder", "--out", tmp_path / copy / "tuned", *quick)
    assert content_hash(tmp_path / "a" / "tuned") == content_hash(tmp_path / "b" / "tuned")
    asked, alike, unlike = map(
        Encoder(tmp_path / "a" / "tuned").encode,
        ["can i change my loan", "is there a way to change my loan", "can i cancel my loan"],
    )
    assert asked @ alike > asked @ unlike


def test_the_last_of_the_best_epochs_is_kept():
    model, scores, weights = torch.nn.Linear(1, 1), iter([0.9, 0.9, 0.7]), []

    def score():
        weights.append(model.weight.item())
        return next(scores)

    fit(model, Objective([1] * 64, lambda batch: model(torch.ones(1)).sum(), score), Schedule(3, 0.1))
    assert weights[0] != model.weight.item() == weights[1] != weights[2]


@pytest.mark.parametrize(
    ("gain", "low", "verdict"),
    [(0.05, 0.01, "helped"), (0.05, -0.01, "unclear"), (0, 0, "did not help"), (-0.01, -0.1, "worse")],
)
def test_only_a_gain_beyond_chance_counts_as_help(gain, low, verdict):
    assert Change("AUC", gain, Interval(low, 0.1)).verdict == verdict


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_leaves_nothing(run, tiny_bert, pair_files, tmp_path, monkeypatch, stop):
    # The model's files are all written by the time that the card is.
    monkeypatch.setattr(from_pairs.ModelCard, "write", lambda card, folder: os.kill(os.getpid(), stop))
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
    try:
        result = run(train, "--pairs", pair_files[1], "--base", tiny_bert, "--epochs", 1, "--out", tmp_path / "out")
    finally:
        signal.signal(signal.SIGINT, previous)
    assert result.exit_code == 1
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("labels", "message"),
    [([1] * 50, "same label"), ([1] * 50 + [0] * 9, "50 alike and 9 unlike"), ([0, 2.5, 5] * 20, "needs two")],
)
def test_unfit_pairs_are_refused_before_a_model_is_loaded(run, tmp_path, labels, message):
    file = tmp_path / "pairs.tsv"
    file.write_text("".join(f"{label}\tquestion {n}\tother {n}\n" for n, label in enumerate(labels)))
    with pytest.raises(InvalidInputError, match=message):
        run(train, "--pairs", file, "--base", tmp_path, "--out", tmp_path / "out")
    assert list(tmp_path.iterdir()) == [file]


def test_no_first_text_is_both_trained_on_and_held_out(pair_files):
    pairs = read_pairs(pair_files[0].read_bytes(), "")
    training, held_out = split_pairs(pairs, seed=1)
    assert sorted(training + held_out) == sorted(pairs)
    assert {pair.first for pair in training}.isdisjoint(pair.first for pair in held_out)
    assert {pair.label for pair in held_out} == {0, 1}
    with pytest.raises(InvalidInputError, match="first texts"):
        split_pairs([Pair(n % 2, "the same", f"other {n}") for n in range(40)], seed=0)


def test_options_that_make_no_sense_are_refused(run, pair_files, tmp_path):
    file = pair_files[0]
    assert run(train, "--out", tmp_path / "out").exit_code == 2
    for option in ["--kb", file], ["--queries", file], ["--learning-rate", "nan"]:
        assert run(train, "--pairs", file, *option, "--out", tmp_path / "out").exit_code == 2
