"""The weights of a checkpoint, read from safetensors one tensor at a time."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

import ml_dtypes  # noqa: F401  # Importing it teaches NumPy the bfloat16 type.
import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open
from safetensors.numpy import load_file

from faqmatch_index.conversion.sources import Source

Floats = NDArray[np.float32]

_ROWS_AT_ONCE = 8_192
# A classifier's checkpoint puts the transformer's tensors under one of these names.
_BASE_MODELS = ("bert.", "roberta.", "distilbert.", "mpnet.", "deberta.", "model.")


class Weights:
    """Tensors by name, as float32. `digest` covers the values of all that were read, whatever their file format.

    An `adapter` is a file of tensors that join or replace the base's, and of low-rank updates: NAME.up @ NAME.down.
    """

    def __init__(self, source: Source, folder: str = "", adapter: Path | None = None) -> None:
        self._adapter = {name: one.astype(np.float32) for name, one in load_file(adapter).items()} if adapter else {}
        shards = (
            source.json(f"{folder}model.safetensors.index.json")
            if not source.find(f"{folder}model.safetensors")
            else {}
        )
        names = sorted(set(shards["weight_map"].values())) if shards else ["model.safetensors"]
        self._places: dict[str, tuple[Path, str]] = {}
        for file in (source.require(folder + name) for name in names):
            with safe_open(file, "np") as tensors:
                self._places |= {_plain_name(key): (file, key) for key in tensors.keys()}  # noqa: SIM118
        self.digest = hashlib.sha256()

    def __contains__(self, name: str) -> bool:
        return name in self._places or name in self._adapter

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __getitem__(self, name: str) -> Floats:
        tensor: Floats = self._adapter[name] if name in self._adapter else np.concatenate(list(self.in_parts(name)))
        if f"{name}.up" in self._adapter:
            tensor += self._adapter[f"{name}.up"] @ self._adapter[f"{name}.down"]
            self.digest.update(tensor.data)
        return tensor

    def in_parts(self, name: str) -> Iterator[Floats]:
        """The tensor, some rows at a time. The file is mapped anew for each part, so its pages do not add up."""
        file, key = self._places[name]
        with safe_open(file, "np") as tensors:
            rows = tensors.get_slice(key).get_shape()[0]
        for start in range(0, rows, _ROWS_AT_ONCE):
            with safe_open(file, "np") as tensors:
                part = tensors.get_slice(key)[start : min(start + _ROWS_AT_ONCE, rows)].astype(np.float32)
            self.digest.update(part)
            yield part

    def linear(self, *layers: str) -> tuple[Floats, Floats | None]:
        """The weight and the bias of a linear layer, or of several side by side."""
        weight = np.concatenate([self[f"{layer}.weight"] for layer in layers])
        has_bias = f"{layers[0]}.bias" in self
        return weight, np.concatenate([self[f"{layer}.bias"] for layer in layers]) if has_bias else None


def _plain_name(key: str) -> str:
    """The name without the base model's prefix. Early BERT checkpoints call a norm's parameters gamma and beta."""
    name = key.partition(".")[2] if key.startswith(_BASE_MODELS) else key
    return name.replace("LayerNorm.gamma", "LayerNorm.weight").replace("LayerNorm.beta", "LayerNorm.bias")
