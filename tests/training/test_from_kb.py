import json
from dataclasses import replace

import pytest
from tests.servers import EXAMPLES

from faqmatch.entries import Entry, LabelledQuery
from faqmatch.errors import InvalidInputError
from faqmatch.evaluation.figures import evaluate
from faqmatch.formats import read_file
from faqmatch.kb_settings import ENGLISH_ENCODER, MULTILINGUAL_ENCODER, KbSettings
from faqmatch.matching.pipeline import match
from faqmatch.results import MatchOptions
from faqmatch.training import kb_evaluation
from faqmatch.training.kb_objectives import mine_pairs
from faqmatch.training.kb_split import split_kb
from faqmatch_api.cli.training import train
from faqmatch_index.hub import locate
from faqmatch_index.models import CrossEncoder, Encoder


@pytest.fixture(scope="module")
def encoder():
    return Encoder(locate(ENGLISH_ENCODER, "encoder"))


def entries_of(file):
    return read_file(file.read_bytes(), file.name).entries


def card_of(folder):
    return json.loads((folder / "card.json").read_text())


def test_an_encoder_learns_a_kb_and_is_served_uncalibrated(run, tiny_bert, write_kb, tmp_path):
    kb, out = write_kb(8), tmp_path / "tuned"
    result = run(train, "--kb", kb, "--encoder", "--base", tiny_bert, "--learning-rate", 0.01, "--out", out)
    card = card_of(out)
    assert card["run"]["epoch_scores"][0] < max(card["run"]["epoch_scores"])
    assert card["scores"]["after"]["top_1"] == 1
    assert "not calibrated" in result.stdout
    found = match(
        kb_evaluation.snapshot_of(entries_of(kb), KbSettings(), Encoder(out)), "change my loan", MatchOptions()
    )
    assert (found.candidates[0].id, found.calibrated) == ("loan", False)


def test_a_german_file_is_trained_with_the_encoder_that_serves_it(run, monkeypatch, tmp_path):
    given = []
    monkeypatch.setattr("faqmatch.training.from_kb.train_on_kb", lambda *arguments: given.append(arguments[-1]))
    run(train, "--kb", EXAMPLES / "bank.de.csv", "--encoder", "--out", tmp_path / "tuned")
    assert [(one.settings.language, one.settings.encoder_name) for one in given] == [("de", MULTILINGUAL_ENCODER)]


def test_the_default_encoder_is_tuned_through_its_first_part(run, write_kb, tmp_path):
    run(train, "--kb", write_kb(3), "--encoder", "--epochs", 1, "--out", tmp_path / "tuned")
    card = card_of(tmp_path / "tuned")
    assert (card["run"]["base"], card["scores"]["after"]["top_1"]) == (ENGLISH_ENCODER.split("+")[0], 1)
    with pytest.raises(InvalidInputError, match="joins several encoders"):
        run(train, "--kb", write_kb(3), "--encoder", "--base", ENGLISH_ENCODER, "--out", tmp_path / "other")


def test_a_model_that_makes_the_kb_worse_says_so(run, tiny_bert, tmp_path):
    # The tiny model knows none of these words, and no two phrasings share one. With fewer entries, the verifier
    # would find the right one whatever the encoder does.
    meanings = {
        "dog": "dog puppy hound labrador poodle terrier beagle canine",
        "car": "car automobile sedan vehicle hatchback limousine motorcar jeep",
        "fruit": "fruit banana mango peach pear cherries melon grapes",
        "bird": "bird sparrow eagle robin pigeon swan owl parrot",
        "tool": "tool hammer wrench screwdriver pliers chisel drill spanner",
        "colour": "colour red blue green yellow purple pink violet",
    }
    rows = [f"{name},{word},A {name}.\n" for name, words in meanings.items() for word in words.split()]
    (tmp_path / "kb.csv").write_text("id,question,answer\n" + "".join(rows))
    result = run(train, "--kb", tmp_path / "kb.csv", "--encoder", "--base", tiny_bert, "--out", tmp_path / "out")
    assert "made the results worse" in result.stdout
    assert card_of(tmp_path / "out")["verdict"] == "worse"


def test_a_cross_encoder_that_changes_nothing_gets_no_weight(run, tiny_bert, write_kb, tmp_path):
    queries = tmp_path / "queries.csv"
    queries.write_text("query,id\nmy loan has to change,loan\nwhat is the weather like,\nwho wrote hamlet,\n")
    out = tmp_path / "reranker"
    result = run(train, "--kb", write_kb(4), "--queries", queries, "--base", tiny_bert, "--epochs", 1, "--out", out)
    assert "Training did not help" in result.stdout
    assert CrossEncoder(out).spec.weight == 0
    card = card_of(out)
    assert card["scores"]["after"] == card["scores"]["before"]
    assert card["scores"]["before"]["no_entry_answered"] == 0
    assert card["data"]["training"] + card["data"]["held_out"] == 43


@pytest.mark.parametrize(("meant", "helps"), [("change", True), ("cancel", False)])
def test_the_weight_follows_what_the_model_does_to_close_calls(trained, encoder, meant, helps):
    # The trained model prefers a phrasing with "change", whatever the query.
    entries = [Entry(verb, (f"can i {verb} my loan",), verb) for verb in ("change", "cancel")]
    queries = [LabelledQuery(f"{opening} change or cancel my loan", (meant,)) for opening in ("can i", "may i", "help")]
    snapshot = kb_evaluation.snapshot_of(entries, KbSettings(verifier=None), encoder)
    weight, after = kb_evaluation.choose_cross_encoder_weight(snapshot, trained[0], queries)
    assert (weight > 0) == helps
    assert (after.figures().top_1 > evaluate(snapshot, queries).figures().top_1) == helps


def test_no_held_out_question_is_trained_on(write_kb):
    entries = entries_of(write_kb(8))
    repeats = [LabelledQuery(text.upper() + "?", (entry.id,)) for entry in entries for text in entry.questions]
    out_of_scope = [LabelledQuery(f"joke number {n}") for n in range(10)]
    split = split_kb(entries, repeats + out_of_scope, seed=0)
    held_out = {query.query.lower().rstrip("?") for query in split.held_out}
    assert len(held_out) == 14 + 2
    assert held_out.isdisjoint(text for entry in split.entries for text in entry.questions)
    assert held_out.isdisjoint(query.query.lower().rstrip("?") for query in split.queries)
    assert {len(entry.questions) for entry in split.entries} == {6, 7}


def test_negatives_are_the_nearest_entries_with_another_answer(encoder):
    entries = [
        Entry("lost", ("I lost my card", "my card is gone"), "Freeze it."),
        Entry("stolen", ("my card was stolen",), "Freeze it."),
        Entry("found", ("I found my card",), "Unfreeze it."),
        Entry("hours", ("when do you open",), "At nine."),
    ]
    pairs = mine_pairs(entries, [LabelledQuery("I lost my card", ("lost",))], encoder.encode_many)
    assert [(pair.label, pair.second) for pair in pairs] == [
        (1, "my card is gone"),
        (0, "I found my card"),
        (0, "when do you open"),
    ]


def test_a_kb_with_nothing_to_learn_from_is_refused_before_training(run, write_kb, tmp_path):
    with pytest.raises(InvalidInputError, match="10 entries, and 10 questions"):
        run(train, "--kb", write_kb(2), "--out", tmp_path / "out")
    with pytest.raises(InvalidInputError, match="two different answers"):
        split_kb([replace(entry, answer="Call us.") for entry in entries_of(write_kb(8))], [], seed=0)
    (tmp_path / "queries.csv").write_text("query,id\nwhere is my hat,hat\n")
    with pytest.raises(InvalidInputError, match="entry 'hat'"):
        run(train, "--kb", write_kb(8), "--queries", tmp_path / "queries.csv", "--out", tmp_path / "out")
    assert not (tmp_path / "out").exists()
