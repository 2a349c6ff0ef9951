import json
import shutil

import numpy as np
import pytest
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
    modules = [{"type": f"sentence_transformers.models.{name}", "path": name} for name in configs]
    (folder / "modules.json").write_text(json.dumps(modules))
    for name, config in configs.items():
        (folder / name).mkdir()
        (folder / name / "config.json").write_text(json.dumps(config))
    return folder


def outputs_of(model_class, checkpoint, *texts):
    tokens = transformers.AutoTokenizer.from_pretrained(checkpoint)(*texts, return_tensors="pt")
    with torch.no_grad():
        return model_class.from_pretrained(checkpoint)(**tokens)[0][0]


@pytest.mark.parametrize(
    ("pooling", "pool"),
    [
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, lambda states: states[0]),
        ({"pooling_mode": "max"}, lambda states: states.amax(0)),
        ({"pooling_mode_mean_tokens": True}, lambda states: states.mean(0)),
    ],
)
def test_an_encoder_keeps_its_pooling_and_dense_layer(run, tiny_bert, tmp_path, pooling, pool):
    dense = {"in_features": 32, "out_features": 16, "bias": True, "activation_function": "torch.nn.modules.Tanh"}
    checkpoint = with_modules(tiny_bert, tmp_path / "in", Pooling=pooling, Dense=dense)
    torch.manual_seed(0)
    weight, bias = torch.randn(16, 32) / 5, torch.randn(16)
    save_file({"linear.weight": weight, "linear.bias": bias}, checkpoint / "Dense" / "model.safetensors")

    run(commands.export_model, checkpoint, "--out", tmp_path / "out")

    expected = torch.tanh(weight @ pool(outputs_of(transformers.AutoModel, checkpoint, TEXT)) + bias).numpy()
    assert Encoder(tmp_path / "out").encode(TEXT) @ expected / np.linalg.norm(expected) > 0.995
    assert sorted(file.name for file in (tmp_path / "out").iterdir()) == sorted(MODEL_FILES)


def test_a_classifier_of_two_classes_gives_the_log_odds_of_the_second(run, tiny_bert, tmp_path):
    shutil.copytree(tiny_bert, tmp_path / "in")
    model = transformers.AutoModelForSequenceClassification.from_pretrained(tiny_bert, num_labels=2)
    model.classifier.bias.data = torch.tensor([-1.0, 2.0])
    model.save_pretrained(tmp_path / "in")

    run(commands.export_model, tmp_path / "in", "--cross-encoder", "--out", tmp_path / "out")

    unlike, alike = outputs_of(transformers.AutoModelForSequenceClassification, tmp_path / "in", TEXT, "my card")
    assert CrossEncoder(tmp_path / "out").logit(TEXT, "my card") == pytest.approx(float(alike - unlike), abs=0.02)
    with pytest.raises(InvalidInputError, match="Add --cross-encoder"):
        run(commands.export_model, tmp_path / "in", "--out", tmp_path / "other")


def test_a_converted_model_is_found_by_its_name(tiny_bert, tmp_path, monkeypatch):
    monkeypatch.setenv("FAQMATCH_MODEL_DIR", str(tmp_path))
    monkeypatch.chdir(tiny_bert.parent)
    folder = export.ensure_exported(tiny_bert.name)
    monkeypatch.chdir(tmp_path.parent / "..")
    assert locate(tiny_bert.name, "encoder") == folder
    assert Encoder(folder).dimensions == 32


def test_an_export_that_differs_from_torch_is_not_kept(tiny_bert, tmp_path, monkeypatch):
    served = export.serve
    monkeypatch.setattr(export, "serve", lambda folder, inputs: -served(folder, inputs))
    with pytest.raises(ModelError, match="differs from torch"):
        export.export_model(str(tiny_bert), "encoder", tmp_path / "out")
    assert not list(tmp_path.iterdir())


def test_what_cannot_be_converted_is_refused(tiny_bert, tmp_path):
    with pytest.raises(InvalidInputError, match="no trained classifier"):
        export.export_model(str(tiny_bert), "cross-encoder", tmp_path / "out")
    with pytest.raises(InvalidInputError, match="LSTM module"):
        export.export_model(str(with_modules(tiny_bert, tmp_path / "lstm", LSTM={})), "encoder", tmp_path / "out")
    with pytest.raises(UnavailableError, match="cannot be loaded"):
        export.export_model(str(tmp_path), "encoder", tmp_path / "out")
    with pytest.raises(UnavailableError, match="no such folder"):
        export.export_model("./mistyped", "encoder", tmp_path / "out")
    cut_short = shutil.copytree(tiny_bert, tmp_path / "cut")
    (cut_short / "model.safetensors").write_bytes(b"half a download")
    with pytest.raises(UnavailableError, match="cannot be loaded"):
        export.export_model(str(cut_short), "encoder", tmp_path / "out")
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
        export.export_model(str(folder), "encoder", tmp_path / "out")


def test_a_folder_in_use_is_left_alone(tiny_bert, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(InvalidInputError, match="exists already"):
        export.export_model(str(tiny_bert), "encoder", tmp_path)
    with pytest.raises(InvalidInputError, match="cannot be written"):
        export.export_model(str(tiny_bert), "encoder", tmp_path / "notes.txt" / "model")
    assert [file.name for file in tmp_path.iterdir()] == ["notes.txt"]


def test_without_the_extra_the_commands_print_the_install_line(run, pair_files, tmp_path, monkeypatch):
    monkeypatch.setattr(commands, "find_spec", lambda name: None)
    for result in (
        run(commands.export_model, "any"),
        run(commands.compare, pair_files[1]),
        run(commands.train, "--pairs", pair_files[0], "--out", tmp_path / "out"),
    ):
        assert result.exit_code == 1
        assert "pip install '.[train]'" in result.stderr
