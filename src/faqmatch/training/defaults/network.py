"""DeBERTa with a low-rank adapter (Hu et al., 2021), written for training on one CPU core.

It computes what the class in transformers does, and skips the work that such a run has no use for: padding, the
relative positions that no text reaches, the gradients of the lower layers, and all but one token of the last layer.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from faqmatch.training.loop import has_bfloat16
from faqmatch_index.conversion.checkpoint import Weights
from faqmatch_index.conversion.deberta import Deberta, relative_buckets
from faqmatch_index.conversion.sources import open_source
from faqmatch_index.model_folder import ENTAILMENT

_RANK, _SCALE = 16, 2
_FROZEN_LAYERS = 3
# Serving stops after these layers below these log odds. An early yes would let near misses through, so there is none.
EXITS = {6: -2.5, 7: -1.8, 8: -1.2, 9: -0.6}
_EXIT_WIDTH = 128


class Exit(nn.Module):
    """A verdict from a lower layer (Xin et al., 2020). A unit's maximum can show one word that does not fit."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.dense, self.classifier = nn.Linear(width, _EXIT_WIDTH), nn.Linear(3 * _EXIT_WIDTH, 1)

    def forward(self, states: Tensor, lengths: Tensor) -> Tensor:
        units = torch.split(functional.gelu(self.dense(states)), lengths.tolist())
        logits: Tensor = self.classifier(torch.stack([torch.cat([one[0], one.mean(0), one.amax(0)]) for one in units]))
        return logits[:, 0]


class AdaptedDeberta(nn.Module):
    """It gives a logit for each exit and pair. The last exit starts as the base model's odds of entailment."""

    def __init__(self, base: str) -> None:
        super().__init__()
        source = open_source(base)
        self._config, weights = source.json("config.json"), Weights(source)
        self._dtype = torch.bfloat16 if has_bfloat16(torch.device("cpu")) else torch.float32
        self._layers = [f"encoder.layer.{number}." for number in range(self._config["num_hidden_layers"])]
        self._frozen = {name: torch.from_numpy(weights[name]) for name in weights if not name.endswith("position_ids")}
        names = Deberta.names
        linear = (*names.query_key_value, names.attention_output, names.expansion, names.projection)
        for name in (
            f"{layer}{name}.{part}" for layer in self._layers for name in linear for part in ("weight", "bias")
        ):
            self._frozen[name] = self._frozen[name].to(self._dtype)
        self._adapted = {name: place for place, name in enumerate(
            layer + name for layer in self._layers[_FROZEN_LAYERS:] for name in linear
        )}  # fmt: skip
        shapes = [self._frozen[f"{name}.weight"].shape for name in self._adapted]
        self.down = nn.ParameterList(torch.randn(_RANK, inputs) / (3 * inputs) ** 0.5 for _, inputs in shapes)
        self.up = nn.ParameterList(torch.zeros(outputs, _RANK) for outputs, _ in shapes)
        labels = [label.lower() for _, label in sorted(self._config["id2label"].items())]
        contrast = torch.tensor([[0.3 if label == ENTAILMENT else -0.15 for label in labels]])
        self.head = nn.Parameter(contrast @ self._frozen["classifier.weight"])
        self.bias = nn.Parameter(torch.zeros(1))
        self.exits = nn.ModuleDict({str(layer): Exit(self._config["hidden_size"]) for layer in EXITS})

    def forward(self, pairs: Sequence[Sequence[int]]) -> Tensor:
        """`pairs` are token ids. The states of all their tokens stand end to end, and only attention pads them."""
        lengths = torch.tensor(list(map(len, pairs)))
        is_token = torch.arange(int(lengths.max())) < lengths[:, None]
        ids = torch.tensor([token for pair in pairs for token in pair])
        states = self._norm(self._frozen["embeddings.word_embeddings.weight"][ids], "embeddings.LayerNorm")
        positions, names = self._positions(is_token.shape[1]), Deberta.names
        early = []
        for number, layer in enumerate(self._layers):
            attended = self._attention(states, positions, is_token, layer)
            if layer == self._layers[-1]:
                first = lengths.cumsum(0) - lengths
                states, attended = states[first], attended[first]
            states = self._norm(
                states + self._linear(attended, layer + names.attention_output), layer + names.attention_norm
            )
            expanded = functional.gelu(self._linear(states, layer + names.expansion))
            states = self._norm(states + self._linear(expanded, layer + names.projection), layer + names.output_norm)
            if str(number) in self.exits:
                early.append(self.exits[str(number)](states, lengths))
        last = functional.linear(functional.gelu(self._linear(states, "pooler.dense")), self.head, self.bias)
        return torch.stack([*early, last[:, 0]])

    def adapter(self) -> dict[str, Tensor]:
        """The tensors that `Weights` merges into the base model's."""
        tensors: dict[str, Tensor] = {"classifier.weight": self.head, "classifier.bias": self.bias}
        tensors |= self.exits.state_dict(prefix="exits.")
        tensors |= {f"exits.{layer}.bound": torch.tensor([bound]) for layer, bound in EXITS.items()}
        for name, place in self._adapted.items():
            tensors |= {f"{name}.weight.down": self.down[place], f"{name}.weight.up": self.up[place] * _SCALE}
        return {name: tensor.detach().half() for name, tensor in tensors.items()}

    def load_adapter(self, file: Path) -> None:
        tensors = {name: tensor.float() for name, tensor in load_file(file).items()}
        self.head.data, self.bias.data = tensors["classifier.weight"], tensors["classifier.bias"]
        self.load_state_dict(tensors, strict=False)
        for name, place in self._adapted.items():
            self.down[place].data = tensors[f"{name}.weight.down"]
            self.up[place].data = tensors[f"{name}.weight.up"] / _SCALE

    def _attention(self, states: Tensor, positions: Tensor, is_token: Tensor, layer: str) -> Tensor:
        (count, length), heads = is_token.shape, self._config["num_attention_heads"]
        places, states = is_token.flatten().nonzero()[:, 0], states.to(self._dtype)

        def by_head(name: str) -> Tensor:
            padded = states.new_zeros(count * length, states.shape[1]).index_copy(0, places, self._linear(states, name))
            return padded.view(count, length, heads, -1).permute(2, 0, 1, 3).contiguous()

        def with_positions(tokens: Tensor, name: str, rows: Tensor) -> Tensor:
            projected = self._linear(rows, name).view(2 * length, heads, -1).permute(1, 2, 0)
            products = (tokens.flatten(1, 2) @ projected).view(heads, count, -1)
            # Reading the rows back one column shorter shifts each by one more, which lines offsets up with tokens.
            return products[..., length - 1 : -1].view(heads, count, length, -1)[..., :length]

        names = [layer + name for name in Deberta.names.query_key_value]
        query, key, value = map(by_head, names)
        scores = query @ key.mT + with_positions(query, names[1], positions[:-1].flip(0))
        scores = scores + with_positions(key, names[0], positions[1:]).mT
        scores = (scores * (3 * query.shape[-1]) ** -0.5).masked_fill(~is_token[:, None], -torch.inf)
        attended: Tensor = scores.softmax(-1) @ value
        return attended.permute(1, 2, 0, 3).reshape(count * length, -1).index_select(0, places)

    def _positions(self, length: int) -> Tensor:
        """The embeddings of the offsets from -length to length."""
        table = self._frozen["encoder.rel_embeddings.weight"]
        rows = relative_buckets(np.arange(-length, length + 1), self._config) + len(table) // 2
        return self._norm(table[rows], "encoder.LayerNorm")

    def _linear(self, inputs: Tensor, name: str) -> Tensor:
        weight = self._frozen[f"{name}.weight"]
        inputs = inputs.to(weight.dtype)
        outputs = functional.linear(inputs, weight, self._frozen[f"{name}.bias"])
        if (place := self._adapted.get(name)) is None:
            return outputs
        down, up = self.down[place].to(weight.dtype), self.up[place].to(weight.dtype)
        return outputs.addmm_(inputs @ down.T, up.T, alpha=_SCALE)

    def _norm(self, states: Tensor, name: str) -> Tensor:
        scale, bias = self._frozen[f"{name}.weight"], self._frozen[f"{name}.bias"]
        return functional.layer_norm(states, scale.shape, scale, bias, self._config["layer_norm_eps"])
