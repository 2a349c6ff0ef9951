import json
from xml.etree import ElementTree

import numpy as np
import pytest

from faqmatch.errors import InvalidInputError
from faqmatch.formats import Pair
from faqmatch.language.words import analyser_for
from faqmatch.training import metrics, scorers
from faqmatch.training.compare import Comparison
from faqmatch_api.cli.training import compare

GRADED = """5\tI lost my card\tMy card is lost
4\tHow do I reset my online savings account password?\tI forgot my online savings account password
2\tWhere is my parcel?\tHow much does a parcel cost?
0\tWhen do you open?\tCan I pay in euros?
"""


def test_the_figures_are_those_of_the_youden_cut():
    labels, scores = np.array([0, 0, 0, 1, 0, 1, 1]), np.array([0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7])
    assert metrics.youden_cut(labels, scores) == 0.4
    assert metrics.classification(labels, scores) == pytest.approx(
        {
            "accuracy": 6 / 7,
            "sensitivity": 1,
            "specificity": 3 / 4,
            "auc": 11 / 12,
            "precision": 3 / 4,
            "f_score": 6 / 7,
        }
    )
    pairs = [Pair(label, f"first {n}", "second") for n, label in enumerate(labels)]
    assert Comparison(pairs, labels, {"s": scores}, []).wrong("s", 5) == [
        {"label": 0, "first": "first 4", "second": "second", "score": 0.5}
    ]


def test_a_constant_scorer_has_figures_too():
    assert metrics.classification(np.array([0, 1]), np.zeros(2))["auc"] == 0.5
    assert metrics.correlation(np.array([0, 1, 2]), np.zeros(3)) == {"pearson": 0, "spearman": 0}


def test_ratcliff_obershelp_ignores_order_and_endings():
    pairs = [Pair(1, "Blocked cards?", "card blocking"), Pair(0, "abcd", "bcdf")]
    assert scorers.ratcliff_obershelp(pairs, analyser_for("en")).tolist() == [1, 0.75]


def test_angular_similarity_falls_evenly_with_the_angle():
    assert scorers.angular(np.array([1.0001, 0.5, 0, -1])) == pytest.approx([1, 2 / 3, 0.5, 0])


def test_every_scorer_is_reported_and_drawn(run, trained, pair_files, tmp_path):
    training, test = pair_files
    options = ["--cross-encoder", trained[0], "--train", training, "--roc", tmp_path / "roc.svg"]
    result = run(compare, test, *options, "--json")
    report = json.loads(result.stdout)
    assert list(report) == [
        "ratcliff-obershelp", "qgrams", "csds", "npmi", "soft-cardinality", "encoder",
        "dan (stand-in for USE-DAN)", "bilstm (stand-in for InferSent)", "cross-encoder", "blend",
    ]  # fmt: skip
    assert report["cross-encoder"]["auc"] == report["cross-encoder"]["accuracy"] == 1
    assert report["cross-encoder"]["wrong"] == []
    assert "Warning" not in result.stderr
    assert set(report) <= {text.strip() for text in ElementTree.parse(tmp_path / "roc.svg").getroot().itertext()}


def test_scoring_on_trained_pairs_is_warned_of_or_refused(run, trained, pair_files, tmp_path):
    mixed = tmp_path / "mixed.tsv"
    mixed.write_text("".join(line for file in pair_files for line in file.read_text().splitlines(True)[:4]))
    assert "trained on 4 of these pairs" in run(compare, mixed, "--cross-encoder", trained[0]).stderr
    with pytest.raises(InvalidInputError, match="Only 0 of the training pairs"):
        run(compare, pair_files[1], "--train", pair_files[1])


def test_graded_labels_get_correlations(run, tmp_path):
    (tmp_path / "sts.tsv").write_text(GRADED)
    report = json.loads(run(compare, tmp_path / "sts.tsv", "--json").stdout)
    assert report["encoder"]["spearman"] == report["encoder, angular"]["spearman"] == pytest.approx(1)
    assert report["encoder"]["pearson"] != report["encoder, angular"]["pearson"]
    assert "pearson" in run(compare, tmp_path / "sts.tsv").stdout
    assert run(compare, tmp_path / "sts.tsv", "--roc", tmp_path / "roc.svg").exit_code == 2


def test_a_corpus_relates_words_that_the_pairs_never_put_together(run, tmp_path):
    (tmp_path / "sts.tsv").write_text(GRADED)
    (tmp_path / "corpus.txt").write_text("I forgot my password, so reset it.\nThe weather is fine.\n" * 20)
    plain, counted = (
        json.loads(run(compare, tmp_path / "sts.tsv", "--json", *options).stdout)
        for options in ([], ["--corpus", tmp_path / "corpus.txt"])
    )
    assert counted["qgrams"] == plain["qgrams"]
    assert counted["csds"]["pearson"] != plain["csds"]["pearson"]
