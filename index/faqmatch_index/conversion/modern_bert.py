"""ModernBERT (Warner et al., 2024): norms before each block, rotary positions, local attention and gated layers."""

from functools import cached_property

import numpy as np

from faqmatch_index.conversion.modules import pool
from faqmatch_index.conversion.transformer import Transformer

_GLOBAL, _LOCAL = "full_attention", "sliding_attention"
_HIDDEN_FROM_ATTENTION = -1e9


class ModernBert(Transformer):
    def states(self, first_token_only: bool) -> str:
        return self.norm(super().states(first_token_only), "final_norm")

    def embed(self) -> str:
        states = self.graph.embedding(self.weights.in_parts("embeddings.tok_embeddings.weight"), self.ids)
        return self.norm(states, "embeddings.norm")

    def layer(self, states: str, layer: int, first_token_only: bool) -> str:
        graph, linear, prefix, scope = self.graph, self.weights.linear, f"layers.{layer}.", self._scope(layer)
        normed = self.norm(states, prefix + "attn_norm") if layer else states
        joined = graph.linear(normed, *linear(prefix + "attn.Wqkv"))
        *unrotated, value = graph.split(joined, self.width, self.width, self.width)
        query, key = (graph.node("RotaryEmbedding", part, [0], *self._rotations[scope]) for part in unrotated)
        context = self.attend(query, key, value, self._window if scope == _LOCAL else None, first_token_only)
        residual = graph.first_token(states) if first_token_only else states
        states = graph.node("Add", residual, graph.linear(context, *linear(prefix + "attn.Wo")))

        expanded = graph.linear(self.norm(states, prefix + "mlp_norm"), *linear(prefix + "mlp.Wi"))
        hidden, gate = graph.split(expanded, *[self.config["intermediate_size"]] * 2)
        gated = graph.node("Mul", graph.activation(hidden, self.config["hidden_activation"]), gate)
        return graph.node("Add", states, graph.linear(gated, *linear(prefix + "mlp.Wo"), per_token=True))

    def classify(self) -> str:
        graph, pooling = self.graph, self.config.get("classifier_pooling", "cls")
        pooled = pool(graph, self.states(first_token_only=pooling == "cls"), [pooling])
        dense = graph.float_linear(pooled, *self.weights.linear("head.dense"))
        head = self.norm(graph.activation(dense, self.config.get("classifier_activation", "gelu")), "head.norm")
        return graph.float_linear(head, *self.weights.linear("classifier"))

    def _scope(self, layer: int) -> str:
        if scopes := self.config.get("layer_types"):
            return str(scopes[layer])
        return _LOCAL if layer % self.config["global_attn_every_n_layers"] else _GLOBAL

    @cached_property
    def _rotations(self) -> dict[str, tuple[str, str]]:
        """The cosines and sines of each position's angles, for global and for local layers."""
        size, tables = self.width // self.heads, {}
        for scope, older_key in (_GLOBAL, "global_rope_theta"), (_LOCAL, "local_rope_theta"):
            rope = (self.config.get("rope_parameters") or {}).get(scope, {})
            if self.config.get("rope_scaling") or rope.get("rope_type", "default") != "default":
                raise NotImplementedError("scaled rotary positions")
            base = rope.get("rope_theta") or self.config.get(older_key) or self.config["global_rope_theta"]
            angles = np.outer(np.arange(self.max_tokens), base ** (-np.arange(0, size, 2) / size))
            tables[scope] = self.graph.constant(np.cos(angles)), self.graph.constant(np.sin(angles))
        return tables

    @cached_property
    def _window(self) -> str:
        places = np.arange(self.max_tokens)
        is_near = np.abs(places - places[:, None]) <= self.config["local_attention"] // 2
        return self.cut_to_length(self.graph.constant(np.where(is_near, 0, _HIDDEN_FROM_ATTENTION)[None, None]))
