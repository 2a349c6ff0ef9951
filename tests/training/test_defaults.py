"""The training of what the package ships, in small."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from faqmatch.decision.decide import decide
from faqmatch.kb_settings import ENGLISH_ENCODER, ENGLISH_VERIFIER, MULTILINGUAL_ENCODER
from faqmatch.training.defaults import encoder, verifier
from faqmatch.training.defaults.calibration import batch_of, fit_weights
from faqmatch.training.defaults.network import EXITS, AdaptedDeberta
from faqmatch.training.defaults.pairs import Group, is_held_out
from faqmatch.training.defaults.samples import samples_of
from faqmatch.training.defaults.tasks import written
from faqmatch.training.networks import load_network
from faqmatch.weights import shipped_weights
from faqmatch_index.hub import locate, parts_of
from faqmatch_index.known_models import ADAPTERS
from faqmatch_index.models import CrossEncoder, Encoder

PAIRS = [
    ("my card is gone", "I have lost my card | Freeze it in the app, and we will send a new one."),
    ("I have found my card", "I have lost my card"),
    (
        "I would like to come by after work, so until what time can I get in?",
        "Opening hours | We are open from nine to five.",
    ),
    ("can I bring a dog", "Is there parking?"),
]


def test_the_served_verifier_is_the_one_that_was_trained():
    adapter = ADAPTERS[ENGLISH_VERIFIER]
    network, tokenizer = AdaptedDeberta(adapter.base), verifier.tokenizer_for(adapter)
    network.load_adapter(adapter.file)
    with torch.no_grad():
        *early, last = network([tokenizer.encode(*pair).ids for pair in PAIRS]).numpy()
    is_sure = [logits < bound for logits, bound in zip(early, EXITS.values(), strict=True)]
    served = CrossEncoder(locate(ENGLISH_VERIFIER, "cross-encoder"))
    assert list(last > 0) == [True, False, True, False]
    assert np.any(is_sure)
    assert [served.logit(*pair) for pair in PAIRS] == pytest.approx(np.select(is_sure, early, last), abs=0.6)
    assert load_network(ENGLISH_VERIFIER, "cross-encoder").predict(PAIRS)[:, 0] == pytest.approx(last, abs=0.15)


@pytest.mark.parametrize("name", [parts_of(ENGLISH_ENCODER)[0], MULTILINGUAL_ENCODER])
def test_the_served_encoder_is_the_tuned_one(name):
    texts = [text for pair in PAIRS for text in pair]
    served = Encoder(locate(name, "encoder")).encode_many(texts)
    tuned, base = (load_network(one, "encoder").predict(texts) for one in (name, ADAPTERS[name].base))
    assert (served * tuned).sum(axis=1).min() > 0.97 > (served * base).sum(axis=1).mean()


def test_an_encoder_learns_the_entries_of_its_faqs(tmp_path, monkeypatch):
    name, task = parts_of(ENGLISH_ENCODER)[0], written()[0]
    task = task._replace(queries=[one for one in task.queries if one.ids][:20], entries=task.entries[:6])
    monkeypatch.setitem(ADAPTERS, "small", replace(ADAPTERS[name], file=tmp_path / "adapter"))
    monkeypatch.setattr(encoder, "_steps", lambda *_, **__: [task] * 4)
    encoder.train_encoder("small", tmp_path, multilingual=False)
    with torch.no_grad():
        tuned, base = (encoder._loss(load_network(one, "encoder"), task) for one in ("small", ADAPTERS[name].base))
    assert tuned < base / 2


def test_a_stopped_run_goes_on_to_the_same_adapter(tmp_path, monkeypatch):
    adapter = replace(ADAPTERS[ENGLISH_VERIFIER], base="cross-encoder/nli-deberta-v3-xsmall", file=tmp_path / "adapter")
    groups = [Group(query, [text], is_right=not place % 2) for place, (query, text) in enumerate(PAIRS)]
    monkeypatch.setitem(ADAPTERS, "small", adapter)
    monkeypatch.setattr(verifier, "training_groups", lambda *_, **__: groups)
    monkeypatch.setattr(verifier, "_GROUPS_PER_BATCH", 1)
    monkeypatch.setattr(verifier, "_STEPS_PER_CHECKPOINT", 2)
    loss, steps = verifier._loss, []

    def interrupted(*arguments):
        steps.append(None)
        if len(steps) == 8 + 7:
            raise KeyboardInterrupt
        return loss(*arguments)

    def trained(work):
        (tmp_path / work).mkdir(exist_ok=True)
        verifier.train_verifier("small", tmp_path, tmp_path / work, multilingual=False)
        return adapter.file.read_bytes()

    monkeypatch.setattr(verifier, "_loss", interrupted)
    whole = trained("whole")
    with pytest.raises(KeyboardInterrupt):
        trained("stopped")
    assert (trained("stopped"), len(steps)) == (whole, 8 + 7 + 2)


def test_a_fit_on_saved_evidence_gives_confidences_that_match_its_labels():
    task = next(one for one in written() if is_held_out(one) and one.name.startswith("dental"))
    samples = samples_of(task.with_queries(80), is_whole=True, encoder=ENGLISH_ENCODER, verifier="local")
    batch = batch_of(samples, shipped_weights()[ENGLISH_ENCODER])
    weights = fit_weights(batch, shipped_weights()[ENGLISH_ENCODER])
    decisions = [decide(sample.evidence, weights) for sample in samples]
    confidences = np.array([decision.confidences[0] for decision in decisions])
    is_right = np.array([sample.right[decision.order[0]] for sample, decision in zip(samples, decisions, strict=True)])
    assert confidences[is_right].mean() > 0.7 > 0.4 > confidences[~is_right].mean()
