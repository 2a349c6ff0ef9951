import json
import shutil

import numpy as np
import pytest
import sentence_transformers
import torch
import transformers
from safetensors.torch import save_file

from faqmatch.errors import FaqmatchError, InvalidInputError, UnavailableError
from faqmatch.training import export
from faqmatch_api.cli import training as commands
from faqmatch_index.hub import locate
from faqmatch_index.model_folder import MODEL_FILES, ModelError
from faqmatch_index.models import CrossEncoder, Encoder

TEXT = "where can i cancel my parcel please"


def with_modules(checkpoint, folder, **configs):
    shutil.copytree(checkpoint, folder)
    paths = {"Transformer": ""} | {name: name for name in configs}
    modules = [{"name": name, "type": f"sentence_transformers.models.{name}", "path": paths[name]} for name in paths]
    (folder / "modules.json").write_text(json.dumps(modules))
    for name, config in configs.items():
        (folder / name).mkdir()
        (folder / name / "config.json").write_text(json.dumps(config))
    return folder


@pytest.fixture(scope="module")
def tiny_electra(tiny_bert, tmp_path_factory):
    """An architecture that only torch can export, with max pooling, a Dense module and prompts."""
    dense = {"in_features": 32, "out_features": 16, "bias": True, "activation_function": "torch.nn.Tanh"}
    pooling = {"word_embedding_dimension": 32, "pooling_mode": "max"}
    folder = with_modules(tiny_bert, tmp_path_factory.mktemp("electra") / "in", Pooling=pooling, Dense=dense)
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 64}
    transformers.ElectraModel(transformers.ElectraConfig(vocab_size=64, **sizes)).save_pretrained(folder)
    weights = {"linear.weight": torch.randn(16, 32) / 5, "linear.bias": torch.randn(16)}
    save_file(weights, folder / "Dense" / "model.safetensors")
    (folder / "config_sentence_transformers.json").write_text('{"prompts": {"query": "help me ", "document": ""}}')
    return folder


def test_torch_exports_what_the_converter_cannot_with_its_modules_and_prompts(run, tiny_electra, tmp_path):
    assert "differs from torch" in run(commands.export_model, tiny_electra, "--out", tmp_path / "out").stdout
    encoder, reference = Encoder(tmp_path / "out"), sentence_transformers.SentenceTransformer(str(tiny_electra))
    assert encoder.encode("card") @ reference.encode_query("card", normalize_embeddings=True) > 0.999
    assert encoder.encode_many(["card"])[0] @ reference.encode_document("card", normalize_embeddings=True) > 0.999
    assert sorted(file.name for file in (tmp_path / "out").iterdir()) == sorted(MODEL_FILES)


def test_a_tuned_encoder_keeps_its_modules_and_uses_the_prompt_that_it_was_trained_with(
    run, tiny_electra, pair_files, tmp_path
):
    run(
        commands.train,
        "--pairs",
        pair_files[1],
        "--encoder",
        "--base",
        tiny_electra,
        "--epochs",
        1,
        "--out",
        tmp_path / "out",
    )
    encoder = Encoder(tmp_path / "out")
    reference = sentence_transformers.SentenceTransformer(str(tmp_path / "out" / "checkpoint"))
    assert encoder.encode(TEXT) @ reference.encode_query(TEXT, normalize_embeddings=True) > 0.999
    assert np.array_equal(encoder.encode_many([TEXT])[0], np.float16(encoder.encode(TEXT)))


def test_a_known_architecture_is_exported_without_the_extra_as_three_files(run, trained, tmp_path, monkeypatch):
    monkeypatch.setattr(commands, "find_spec", lambda name: None)
    run(commands.export_model, trained[0] / "checkpoint", "--cross-encoder", "--out", tmp_path / "out")
    assert sorted(file.name for file in (tmp_path / "out").iterdir()) == sorted(MODEL_FILES)
    assert CrossEncoder(tmp_path / "out").logit(TEXT, "my card") == CrossEncoder(trained[0]).logit(TEXT, "my card")


def test_a_converted_model_is_found_by_its_name(run, tmp_path, monkeypatch):
    monkeypatch.setenv("FAQMATCH_MODEL_DIR", str(tmp_path))
    name = "cross-encoder/ms-marco-MiniLM-L6-v2"
    run(commands.export_model, name, "--cross-encoder")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "empty"))
    model = CrossEncoder(locate(name, "cross-encoder"))
    assert model.logit("when do you open", "We open at nine.") > model.logit("when do you open", "Cards are free.")


def test_a_default_model_is_converted_to_where_the_service_looks_for_it(run, tmp_path, monkeypatch):
    monkeypatch.setenv("FAQMATCH_MODEL_DIR", str(tmp_path))
    name = "faqmatch/encoder-english"
    run(commands.export_model, name)
    (converted,) = tmp_path.iterdir()
    assert locate(name, "encoder") == converted
    assert Encoder(converted).identity == name


def test_an_export_that_differs_from_torch_is_not_kept(tiny_bert, tmp_path, monkeypatch):
    served = export.serve
    monkeypatch.setattr(export, "serve", lambda folder, inputs: -served(folder, inputs))
    with pytest.raises(ModelError, match="differs from torch"):
        export.export_by_tracing(str(tiny_bert), "encoder", tmp_path / "out")
    assert not list(tmp_path.iterdir())


def test_what_cannot_be_converted_is_refused(run, tiny_bert, tmp_path):
    def convert(name, *options):
        run(commands.export_model, name, "--out", tmp_path / "out", *options)

    with pytest.raises(ModelError, match="no trained classifier"):
        convert(tiny_bert, "--cross-encoder")
    with pytest.raises(InvalidInputError, match="LSTM module"):
        convert(with_modules(tiny_bert, tmp_path / "lstm", LSTM={}))
    with pytest.raises(UnavailableError, match="cannot be loaded"):
        convert(tmp_path)
    with pytest.raises(ModelError, match="no model of that name"):
        convert("./mistyped")
    cut_short = shutil.copytree(tiny_bert, tmp_path / "cut")
    (cut_short / "model.safetensors").write_bytes(b"half a download")
    with pytest.raises(ModelError, match="damaged"):
        convert(cut_short)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("removed", "config", "message"),
    [
        (["tokenizer*", "vocab*"], {}, "no tokenizer"),
        ([], {"num_hidden_layers": 2}, "lacks 16 of its weights"),
        ([], {"intermediate_size": 65}, "cannot be loaded"),
        ([], {"is_encoder_decoder": True}, "not of the BERT family"),
    ],
)
def test_a_checkpoint_that_would_give_nonsense_is_refused(tiny_bert, tmp_path, removed, config, message):
    folder = shutil.copytree(tiny_bert, tmp_path / "checkpoint", ignore=shutil.ignore_patterns(*removed))
    (folder / "config.json").write_text(json.dumps(json.loads((folder / "config.json").read_text()) | config))
    with pytest.raises(FaqmatchError, match=message):
        export.export_by_tracing(str(folder), "encoder", tmp_path / "out")


def test_a_folder_in_use_is_left_alone(run, tiny_bert, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(ModelError, match="exists already"):
        run(commands.export_model, tiny_bert, "--out", tmp_path)
    with pytest.raises(ModelError, match="cannot be written"):
        run(commands.export_model, tiny_bert, "--out", tmp_path / "notes.txt" / "model")
    assert [file.name for file in tmp_path.iterdir()] == ["notes.txt"]


def test_without_the_extra_the_commands_print_the_install_line(run, tiny_electra, pair_files, tmp_path, monkeypatch):
    monkeypatch.setattr(commands, "find_spec", lambda name: None)
    for result in (
        run(commands.export_model, tiny_electra, "--out", tmp_path / "out"),
        run(commands.compare, pair_files[1]),
        run(commands.train, "--pairs", pair_files[0], "--out", tmp_path / "out"),
    ):
        assert result.exit_code == 1
        assert "pip install '.[train]'" in result.stderr
