"""Tiny checkpoints with random weights, of any architecture."""

import json

import pytest
import torch
import transformers

WORDS = ["where", "can", "i", "cancel", "my", "parcel", "please", "query", "passage", ":", "card", "lost"]


@pytest.fixture(scope="session")
def make_checkpoint(tmp_path_factory):
    def make(model_type="bert", labels=None, **options):
        """With `labels`, it is a sequence classifier."""
        folder = tmp_path_factory.mktemp(model_type)
        vocabulary = {
            word: number for number, word in enumerate(["[UNK]", "[PAD]", "[CLS]", "[SEP]", "[MASK]", *WORDS])
        }
        inputs = [
            "input_ids",
            "attention_mask",
            *["token_type_ids"] * (model_type in ("bert", "roberta", "xlm-roberta")),
        ]
        transformers.BertTokenizer(vocabulary, do_lower_case=False, model_input_names=inputs).save_pretrained(folder)
        sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 48}
        config = transformers.AutoConfig.for_model(
            model_type, vocab_size=len(vocabulary), pad_token_id=1, **sizes, **options
        )
        if labels:
            config.id2label = dict(enumerate(labels))
        torch.manual_seed(0)
        model = (transformers.AutoModelForSequenceClassification if labels else transformers.AutoModel).from_config(
            config
        )
        # The usual initial weights are so small that a wrong attention pattern or a lost bias would hardly show.
        for parameter in model.parameters():
            parameter.data += 0.25 * torch.randn_like(parameter)
        model.save_pretrained(folder)
        return folder

    return make


@pytest.fixture(scope="session")
def add_modules():
    def add(folder, prompts=None, **configs):
        """Make the checkpoint a sentence-transformers model with these modules after its transformer."""
        paths = {"Transformer": ""} | {kind: f"{number}_{kind}" for number, kind in enumerate(configs, 1)}
        modules = [
            {"name": kind, "type": f"sentence_transformers.models.{kind}", "path": paths[kind]} for kind in paths
        ]
        (folder / "modules.json").write_text(json.dumps(modules))
        (folder / "config_sentence_transformers.json").write_text(json.dumps({"prompts": prompts or {}}))
        for kind, config in configs.items():
            (folder / paths[kind]).mkdir()
            (folder / paths[kind] / "config.json").write_text(json.dumps(config))
        return folder

    return add
