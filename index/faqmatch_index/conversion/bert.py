"""BERT and the architectures that differ from it only in names and positions: RoBERTa, DistilBERT and MPNet."""

from functools import cached_property, partial
from typing import ClassVar, NamedTuple

import numpy as np

from faqmatch_index.conversion.transformer import Transformer


class LayerNames(NamedTuple):
    """What a checkpoint calls the parts of a layer."""

    prefix: str = "encoder.layer"
    query_key_value: tuple[str, ...] = ("attention.self.query", "attention.self.key", "attention.self.value")
    attention_output: str = "attention.output.dense"
    attention_norm: str = "attention.output.LayerNorm"
    expansion: str = "intermediate.dense"
    projection: str = "output.dense"
    output_norm: str = "output.LayerNorm"


class Bert(Transformer):
    names: ClassVar = LayerNames()
    first_position: ClassVar = 0
    pooler: ClassVar = ("pooler.dense", "tanh")
    classifier: ClassVar = "classifier"

    def embed(self) -> str:
        graph, weights = self.graph, self.weights
        if (positions := self.config.get("position_embedding_type", "absolute")) != "absolute":
            raise NotImplementedError(f"the position embedding {positions!r}")
        states = graph.embedding(weights.in_parts("embeddings.word_embeddings.weight"), self.ids)
        if self.config.get("position_biased_input", True):
            table = weights["embeddings.position_embeddings.weight"][self.first_position :]
            states = graph.node("Add", states, graph.node("Slice", table, [0], self.length, [0]))
        if "embeddings.token_type_embeddings.weight" in weights:
            table = weights["embeddings.token_type_embeddings.weight"]
            types = graph.node("Gather", table, graph.input("token_type_ids")) if len(table) > 1 else table[0]
            states = graph.node("Add", states, types)
        return self.norm(states, "embeddings.LayerNorm")

    def layer(self, states: str, layer: int, first_token_only: bool) -> str:
        graph, names, prefix = self.graph, self.names, f"{self.names.prefix}.{layer}."
        joined = graph.linear(states, *self.weights.linear(*(prefix + name for name in names.query_key_value)))
        query, key, value = graph.split(joined, self.width, self.width, self.width)
        bias = self.attention_bias(query, key, prefix)
        context = self.attend(query, key, value, bias, first_token_only, self.attention_scale)
        attended = graph.linear(context, *self.weights.linear(prefix + names.attention_output))
        residual = graph.first_token(states) if first_token_only else states
        states = self.norm(graph.node("Add", attended, residual), prefix + names.attention_norm)

        expanded = graph.linear(states, *self.weights.linear(prefix + names.expansion), per_token=True)
        activated = graph.activation(expanded, self.config.get("hidden_act") or self.config["activation"])
        projected = graph.linear(activated, *self.weights.linear(prefix + names.projection), per_token=True)
        return self.norm(graph.node("Add", projected, states), prefix + names.output_norm)

    def classify(self) -> str:
        return self._logits(self.embed(), 0)

    @property
    def attention_scale(self) -> float:
        return float((self.width // self.heads) ** -0.5)

    def attention_bias(self, query: str, key: str, prefix: str) -> str | None:
        return None

    def _logits(self, states: str, layer: int) -> str:
        """Runs the layers from this one on. An early exit with a low logit skips the rest."""
        graph, (pooler, activation), early = self.graph, self.pooler, f"exits.{layer}."
        if layer == self.layers:
            pooled = graph.float_linear(graph.node("Flatten", states), *self.weights.linear(pooler))
            activated = graph.activation(pooled, self.config.get("pooler_hidden_act", activation))
            return graph.float_linear(activated, *self.weights.linear(self.classifier))
        states = self.layer(states, layer, first_token_only=layer == self.layers - 1)
        rest = partial(self._logits, states, layer + 1)
        if f"{early}bound" not in self.weights:
            return rest()
        units = graph.activation(graph.float_linear(states, *self.weights.linear(f"{early}dense")), "gelu")
        pools = [graph.node(operator, units, axes=[1]) for operator in ("ReduceMean", "ReduceMax")]
        joined = graph.node("Flatten", graph.node("Concat", graph.first_token(units), *pools, axis=2))
        logit = graph.float_linear(joined, *self.weights.linear(f"{early}classifier"))
        return graph.choice(graph.node("Less", logit, self.weights[f"{early}bound"]), logit, rest)


class Roberta(Bert):
    """XLM-R and CamemBERT are the same network. The first two positions are kept for padding."""

    first_position = 2
    pooler = ("classifier.dense", "tanh")
    classifier = "classifier.out_proj"


class DistilBert(Bert):
    names = LayerNames(
        prefix="transformer.layer",
        query_key_value=("attention.q_lin", "attention.k_lin", "attention.v_lin"),
        attention_output="attention.out_lin",
        attention_norm="sa_layer_norm",
        expansion="ffn.lin1",
        projection="ffn.lin2",
        output_norm="output_layer_norm",
    )
    pooler = ("pre_classifier", "relu")


class MpNet(Roberta):
    """Every layer adds the same learned bias for the distance between two tokens."""

    names = LayerNames(
        query_key_value=("attention.attn.q", "attention.attn.k", "attention.attn.v"),
        attention_output="attention.attn.o",
        attention_norm="attention.LayerNorm",
    )

    def attention_bias(self, query: str, key: str, prefix: str) -> str:
        return self._distance_bias

    @cached_property
    def _distance_bias(self) -> str:
        # Each direction has 16 buckets: 8 for the exact distances, and 8 on a logarithmic scale up to 128.
        places = np.arange(self.max_tokens)
        offsets = places - places[:, None]
        distances = np.abs(offsets)
        far = np.minimum(15, 8 + 2 * np.log2(np.maximum(distances, 8) / 8)).astype(int)
        buckets = np.where(distances < 8, distances, far) + 16 * (offsets > 0)
        table = self.weights["encoder.relative_attention_bias.weight"][buckets].transpose(2, 0, 1)
        return self.cut_to_length(self.graph.constant(table[None]))
