"""Writes the tokenizer's files of a model folder."""

import json
import shutil
from pathlib import Path
from typing import Any

from sentencepiece.sentencepiece_model_pb2 import ModelProto

from faqmatch_index.model_folder import TOKENIZER
from faqmatch_index.tokenization import UNIGRAM_PIPELINE, UNIGRAM_VOCABULARY


def write_tokenizer(published: Path, folder: Path, lowercase: bool) -> None:
    shutil.copyfile(published, folder / TOKENIZER)
    tokenizer = json.loads(published.read_bytes())
    if lowercase:
        steps = [{"type": "Lowercase"}, *filter(None, [tokenizer["normalizer"]])]
        tokenizer["normalizer"] = {"type": "Sequence", "normalizers": steps}
        (folder / TOKENIZER).write_text(json.dumps(tokenizer), encoding="utf-8")
    model = tokenizer["model"]
    is_plain_unigram = model.get("type") == "Unigram" and model["unk_id"] is not None and not model.get("byte_fallback")
    has_only_special_additions = all(token["special"] for token in tokenizer["added_tokens"])
    if is_plain_unigram and has_only_special_additions and tokenizer["normalizer"] and tokenizer["pre_tokenizer"]:
        _write_unigram(tokenizer, folder)


def _write_unigram(tokenizer: dict[str, Any], folder: Path) -> None:
    """Split the tokenizer into a SentencePiece vocabulary, and a pipeline in which every word is one placeholder."""
    special_ids = {token["id"] for token in tokenizer["added_tokens"]}
    vocabulary, piece_type = ModelProto(), ModelProto.SentencePiece
    for number, (piece, score) in enumerate(tokenizer["model"]["vocab"]):
        vocabulary.pieces.add(piece=piece, score=score, type=piece_type.CONTROL if number in special_ids else None)
    vocabulary.pieces[tokenizer["model"]["unk_id"]].type = piece_type.UNKNOWN
    vocabulary.normalizer_spec.add_dummy_prefix = False
    vocabulary.normalizer_spec.remove_extra_whitespaces = False
    (folder / UNIGRAM_VOCABULARY).write_bytes(vocabulary.SerializeToString())

    placeholder = {"type": "WordLevel", "vocab": {"word": 0}, "unk_token": "word"}
    pipeline: dict[str, Any] = tokenizer | {
        "model": placeholder,
        "added_tokens": [],
        "padding": None,
        "truncation": None,
    }
    (folder / UNIGRAM_PIPELINE).write_text(json.dumps(pipeline), encoding="utf-8")
