"""Converted models against sentence-transformers and transformers."""

import csv
import json
import shutil
from itertools import pairwise

import numpy as np
import onnx
import pytest
import sentence_transformers
import torch
import transformers
from hypothesis import example, given, settings
from hypothesis import strategies as st
from safetensors.torch import save_file
from tests.servers import EXAMPLES

from faqmatch_index.conversion.convert import convert, inline_weights
from faqmatch_index.conversion.graph import Graph
from faqmatch_index.hub import locate
from faqmatch_index.known_models import pinned_revision
from faqmatch_index.model_folder import MODEL_FILES, ModelError, ModelSpec, cached_folder
from faqmatch_index.models import CrossEncoder, Encoder
from faqmatch_index.tokenization import JsonTokenizer, UnigramTokenizer

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
GRANITE = "ibm-granite/granite-embedding-30m-english"
MULTILINGUAL = "ibm-granite/granite-embedding-107m-multilingual"
NLI = "cross-encoder/nli-deberta-v3-xsmall"

TEXTS = ["card", "where can i cancel my parcel please", "i lost my card where can i cancel please " * 6]
DEBERTA = {"relative_attention": True, "pos_att_type": ["p2c", "c2p"], "pooler_hidden_size": 32}
ARCHITECTURES = [
    ("bert", {}),
    ("roberta", {}),
    ("xlm-roberta", {"hidden_act": "gelu_new"}),
    ("distilbert", {"hidden_dim": 48}),
    ("mpnet", {}),
    ("modernbert", {"local_attention": 8, "classifier_pooling": "mean", "classifier_activation": "silu"}),
    ("modernbert", {"local_attention": 8, "norm_bias": True, "attention_bias": True, "mlp_bias": True}),
    ("deberta-v2", DEBERTA | {"max_relative_positions": 16}),
    (
        "deberta-v2",
        DEBERTA
        | {"position_buckets": 8, "share_att_key": True, "norm_rel_ebd": "layer_norm", "position_biased_input": False},
    ),
]
PROMPTS = {"query": "query : ", "document": "passage : "}
DENSE = {"in_features": 32, "out_features": 16, "bias": True, "activation_function": "torch.nn.Tanh"}


def float_product(graph, value, matrices, start, end):
    return graph.node("MatMul", value, graph.node("Slice", matrices, start, end, [2]))


@pytest.fixture
def converted(tmp_path, monkeypatch):
    """Converts with float weights, so that rounding cannot hide a mistake. The real models below test int8."""
    monkeypatch.setattr(Graph, "linear", lambda graph, *layer, per_token=False: graph.float_linear(*layer))
    monkeypatch.setattr(Graph, "product_with_columns", float_product)

    def converted(checkpoint, model=Encoder):
        convert(str(checkpoint), model.kind, tmp_path)
        return model(tmp_path)

    return converted


def pooling(*flags):
    return {"word_embedding_dimension": 32, "pooling_mode_mean_tokens": False} | {
        f"pooling_mode_{f}": True for f in flags
    }


def with_dense(add_modules, checkpoint):
    add_modules(checkpoint, PROMPTS, Pooling=pooling("max_tokens"), Normalize={}, Dense=DENSE)
    weights = {"linear.weight": torch.randn(16, 32), "linear.bias": torch.randn(16) / 4}
    save_file(weights, checkpoint / "3_Dense" / "model.safetensors")
    return checkpoint


def assert_same_vectors(encoder, reference):
    queries = reference.encode_query(TEXTS, normalize_embeddings=True)
    documents = reference.encode_document(TEXTS, normalize_embeddings=True)
    assert np.array([encoder.encode(text) for text in TEXTS]) == pytest.approx(queries, abs=0.02)
    assert encoder.encode_many(TEXTS, queries=True) == pytest.approx(queries, abs=0.02)
    assert encoder.encode_many(TEXTS) == pytest.approx(documents, abs=0.02)


def reference_encoder(checkpoint):
    return sentence_transformers.SentenceTransformer(str(checkpoint))


def reference_logits(name, pairs, **options):
    tokens = transformers.AutoTokenizer.from_pretrained(name, **options)(pairs, padding=True, return_tensors="pt")
    with torch.no_grad():
        return transformers.AutoModelForSequenceClassification.from_pretrained(name, **options)(**tokens).logits.numpy()


@pytest.mark.parametrize(("model_type", "options"), ARCHITECTURES)
def test_each_architecture_encodes_as_sentence_transformers_does(make_checkpoint, converted, model_type, options):
    checkpoint = make_checkpoint(model_type, **options)
    assert_same_vectors(converted(checkpoint), reference_encoder(checkpoint))


@pytest.mark.parametrize(("model_type", "options"), ARCHITECTURES)
def test_each_architecture_classifies_as_transformers_does(make_checkpoint, converted, model_type, options):
    checkpoint = make_checkpoint(model_type, ["different", "same"], **options)
    model, pairs = converted(checkpoint, CrossEncoder), list(pairwise(TEXTS))
    expected = reference_logits(checkpoint, pairs)
    assert np.array([model.logits(*pair) for pair in pairs]) == pytest.approx(expected, abs=0.05)
    assert [model.logit(*pair) for pair in pairs] == pytest.approx(expected[:, 1] - expected[:, 0], abs=0.1)


@pytest.mark.parametrize("flags", [["cls_token"], ["max_tokens"], ["lasttoken"], ["mean_tokens", "cls_token"]])
def test_pooling_and_prompts_are_honoured(make_checkpoint, add_modules, converted, flags):
    checkpoint = add_modules(make_checkpoint(), PROMPTS, Pooling=pooling(*flags))
    assert_same_vectors(converted(checkpoint), reference_encoder(checkpoint))


def test_dense_modules_and_lower_casing_are_honoured(make_checkpoint, add_modules, converted):
    checkpoint = with_dense(add_modules, make_checkpoint())
    (checkpoint / "sentence_bert_config.json").write_text('{"do_lower_case": true, "max_seq_length": 20}')
    encoder = converted(checkpoint)
    assert_same_vectors(encoder, reference_encoder(checkpoint))
    assert np.array_equal(encoder.encode("MY CARD"), encoder.encode("my card"))


@pytest.mark.filterwarnings("ignore")
def test_a_published_graph_gets_its_modules_and_its_second_file(make_checkpoint, add_modules, converted, tmp_path):
    checkpoint = with_dense(add_modules, make_checkpoint())
    reference, graph = reference_encoder(checkpoint), checkpoint / "onnx" / "model.onnx"

    class States(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.bert = transformers.AutoModel.from_pretrained(checkpoint)

        def forward(self, input_ids):
            return self.bert(input_ids=input_ids).last_hidden_state

    graph.parent.mkdir()
    names = {"input_names": ["input_ids"], "dynamic_axes": {"input_ids": [0, 1]}}
    torch.onnx.export(States().eval(), (torch.tensor([[2, 5, 6, 3]]),), graph, dynamo=False, **names)
    onnx.save(onnx.load(graph), graph, save_as_external_data=True, location="model.onnx_data")
    (checkpoint / "model.safetensors").rename(checkpoint / "unused")
    assert_same_vectors(converted(checkpoint), reference)

    inline_weights(tmp_path)
    assert sorted(file.name for file in tmp_path.iterdir()) == sorted(MODEL_FILES)
    assert_same_vectors(Encoder(tmp_path), reference)


@pytest.mark.parametrize(
    ("modules", "config", "part"),
    [
        ({"LSTM": {}}, {}, "LSTM module"),
        ({"Pooling": pooling("weightedmean_tokens")}, {}, "weightedmean"),
        ({"Pooling": {"include_prompt": False}}, {}, "leaves out the prompt"),
        ({}, {"position_embedding_type": "relative_key"}, "relative_key"),
        ({}, {"hidden_act": "mish"}, "mish"),
        ({}, {"model_type": "t5"}, "architecture 't5'"),
        ({}, {"num_hidden_layers": 3}, "lacks 'encoder.layer.2"),
        ({}, {"architectures": ["BertForSequenceClassification"]}, "not an encoder"),
    ],
)
def test_a_part_that_cannot_be_honoured_is_named(make_checkpoint, add_modules, converted, modules, config, part):
    checkpoint = add_modules(make_checkpoint(), PROMPTS, **modules)
    (checkpoint / "config.json").write_text(json.dumps(json.loads((checkpoint / "config.json").read_text()) | config))
    with pytest.raises(ModelError, match=part):
        converted(checkpoint)


def test_a_classifier_of_something_else_is_refused(make_checkpoint, converted):
    with pytest.raises(ModelError, match="3 classes"):
        converted(make_checkpoint(labels=["negative", "neutral", "positive"]), CrossEncoder)


def example_queries(file, count):
    with (EXAMPLES / file).open(encoding="utf-8") as rows:
        return [row["query"] for row in csv.DictReader(rows)][:count]


@pytest.mark.parametrize("name", [MINILM, GRANITE, MULTILINGUAL])
def test_the_real_encoders_stay_close_to_the_reference_in_int8(name):
    german = example_queries("bank.de.queries.csv", 3) if name == MULTILINGUAL else []
    texts = [*example_queries("bank.queries.csv", 6), *german, TEXTS[2] * 2]
    options = {"revision": pinned_revision(name), "model_kwargs": {"dtype": torch.float32}}
    expected = sentence_transformers.SentenceTransformer(name, **options).encode(
        texts, batch_size=3, normalize_embeddings=True
    )
    encoder = Encoder(locate(name, "encoder"))
    assert (encoder.encode_many(texts) * expected).sum(axis=1).min() > 0.975
    assert encoder.identity == name


def test_the_real_verifier_stays_close_to_the_reference_in_int8():
    pairs = [("I lost my card", other) for other in ("My card is gone", "I have not lost my card", "It was at noon")]
    model, expected = (
        CrossEncoder(locate(NLI, "cross-encoder")),
        reference_logits(NLI, pairs, revision=pinned_revision(NLI)),
    )
    logits = np.array([model.logits(*pair) for pair in pairs])
    assert [model.spec.labels[best] for best in logits.argmax(axis=1)] == ["entailment", "contradiction", "neutral"]
    assert np.abs(logits - expected).mean() < 0.3
    assert model.logit(*pairs[0]) > 0 > model.logit(*pairs[1])


@pytest.fixture(scope="module", params=[(MULTILINGUAL, "encoder"), (NLI, "cross-encoder")])
def tokenizers(request):
    return UnigramTokenizer(locate(*request.param), 24), JsonTokenizer(locate(*request.param), 24)


_texts = st.text(max_size=40) | st.sampled_from(example_queries("bank.de.queries.csv", 40))


@given(_texts, _texts)
@example("  我的卡丢了，怎么办？ ", "บัตรของฉันหาย  😀𓀀𓀁\tﬁnal")
@settings(max_examples=200)
def test_the_small_tokenizer_gives_the_tokens_of_the_published_one(tokenizers, text, other):
    small, published = tokenizers
    assert small.encode(text) == published.encode(text)
    assert small.encode(text, other) == published.encode(text, other)


def test_another_export_of_a_known_model_in_the_cache_is_replaced(make_checkpoint, tmp_path, monkeypatch):
    expected = Encoder(locate(MINILM, "encoder")).fingerprint
    monkeypatch.setenv("FAQMATCH_MODEL_DIR", str(tmp_path))
    folder = shutil.copytree(locate(str(make_checkpoint()), "encoder"), cached_folder(MINILM))
    ModelSpec("encoder", MINILM).write(folder)
    assert Encoder(locate(MINILM, "encoder")).fingerprint == expected


@pytest.mark.parametrize("name", [MINILM, GRANITE])
def test_a_model_is_known_under_any_name(name, tmp_path):
    copy = shutil.copytree(locate(name, "encoder"), tmp_path / "copy")
    (copy / "model.json").write_text((copy / "model.json").read_text().replace(name, "mine"))
    assert (Encoder(copy).spec.name, Encoder(copy).identity) == ("mine", name)


def test_a_checkpoint_folder_is_converted_again_only_when_it_changes(make_checkpoint, tmp_path, monkeypatch):
    monkeypatch.setenv("FAQMATCH_MODEL_DIR", str(tmp_path))
    checkpoint = make_checkpoint()
    first = locate(str(checkpoint), "encoder")
    assert locate(f"{checkpoint}/.", "encoder") == first
    shutil.copy(make_checkpoint(type_vocab_size=3) / "model.safetensors", checkpoint)
    assert Encoder(locate(str(checkpoint), "encoder")).fingerprint != Encoder(first).fingerprint


def test_the_cosine_of_joined_encoders_is_the_mean_of_theirs():
    def cosine(name):
        encoder = Encoder(locate(name, "encoder"))
        return encoder.encode("I lost my card") @ encoder.encode("my card was stolen")

    assert cosine(f"{MINILM}+{GRANITE}") == pytest.approx((cosine(MINILM) + cosine(GRANITE)) / 2)
