import gzip
import json
from itertools import product

import pytest

from faqmatch.errors import InvalidInputError
from faqmatch.formats import Pair
from faqmatch.kb_settings import KbSettings
from faqmatch.training import tuning
from faqmatch_api.cli.training import compare, tune


def test_the_climb_finds_a_known_maximum_and_moves_nothing_else():
    def value(parameters):
        return -((parameters.qgrams.p - 3.21) ** 2 + (parameters.qgrams.bias + 0.4) ** 2 + (parameters.q1 - 1) ** 2)

    found = tuning.climb(value, tuning.PAPER_START, ["qgrams", "q1"])
    assert (found.qgrams.p, found.qgrams.bias, found.q1) == (3.21, -0.4, 1)
    assert found.qgrams.alpha == 0.5
    assert found.csds == tuning.PAPER_START.csds


def test_the_climb_stays_within_what_a_knowledge_base_accepts():
    found = tuning.climb(lambda given: given.q1 - given.npmi.p, tuning.PAPER_START, ["npmi", "q1"])
    assert (found.npmi.p, found.q1) == (0.01, found.q2)


def test_tuned_parameters_are_settings_that_score_unseen_pairs_better(run, tmp_path):
    # In texts this short, the published bias outweighs the one word that the alike pairs share.
    for name, words in ("train.tsv", "card loan parcel"), ("test.tsv", "phone ticket invoice"):
        rows = [
            f"{int(a == b)}\t{a} {n}\t{b} {n + 10}\n" for a, b in product(words.split(), repeat=2) for n in range(5)
        ]
        (tmp_path / name).write_text("".join(rows))
    result = run(tune, tmp_path / "train.tsv", "--out", tmp_path / "tuned.json")
    assert "npmi: held-out r" in result.stderr
    assert KbSettings.model_validate_json((tmp_path / "tuned.json").read_text()) != KbSettings()
    published, tuned = (
        json.loads(run(compare, tmp_path / "test.tsv", "--json", *options).stdout)["npmi"]["auc"]
        for options in ([], ["--parameters", tmp_path / "tuned.json"])
    )
    assert tuned > published


def test_too_few_pairs_are_refused():
    with pytest.raises(InvalidInputError, match="too few pairs"):
        tuning.tune([Pair(0, "a card", "a loan"), Pair(1, "a card", "my card")])


@pytest.mark.parametrize(("command", "option"), [(tune, "--out"), (compare, "--roc")])
def test_a_bad_corpus_or_destination_is_refused_before_any_work(run, pair_files, tmp_path, command, option):
    assert "There is no folder" in run(command, pair_files[1], option, tmp_path / "mistyped" / "file").stderr
    for corpus in b"\n", gzip.compress(b"Some text."), "Some text.".encode("utf-16"):
        (tmp_path / "corpus").write_bytes(corpus)
        assert "not UTF-8 text" in run(command, pair_files[1], "--corpus", tmp_path / "corpus").stderr
