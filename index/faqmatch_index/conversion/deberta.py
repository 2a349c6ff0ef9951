"""DeBERTa v2 and v3 (He et al., 2021), whose attention also compares each token with relative positions."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from faqmatch_index.conversion.bert import Bert, LayerNames


class Deberta(Bert):
    names = LayerNames(
        query_key_value=("attention.self.query_proj", "attention.self.key_proj", "attention.self.value_proj")
    )
    pooler = ("pooler.dense", "gelu")

    def embed(self) -> str:
        config, terms = self.config, str(self.config.get("pos_att_type"))
        if config.get("conv_kernel_size") or config.get("embedding_size", self.width) != self.width:
            raise NotImplementedError("a convolution or a projection after DeBERTa's embeddings")
        if not (config.get("relative_attention") and "c2p" in terms and "p2c" in terms):
            raise NotImplementedError("DeBERTa's attention without both of its position terms")
        return super().embed()

    @property
    def attention_scale(self) -> float:
        # A score is the sum of three terms: content to content, content to position and position to content.
        return float(super().attention_scale / 3**0.5)

    def attention_bias(self, query: str, key: str, prefix: str) -> str:
        layer = f"{prefix}attention.self.{'' if self.config.get('share_att_key') else 'pos_'}"
        offsets = np.arange(-self.max_tokens, self.max_tokens + 1)
        content_to_position = self._scores(query, self._project(f"{layer}key_proj", -offsets))
        position_to_content = self._scores(key, self._project(f"{layer}query_proj", offsets))
        return self.graph.node(
            "Add", content_to_position, self.graph.node("Transpose", position_to_content, perm=[0, 1, 3, 2])
        )

    def _project(self, layer: str, offsets: NDArray[Any]) -> NDArray[Any]:
        """The keys or queries of relative positions. They do not depend on the text, so they are made here, once."""
        weight, bias = self.weights.linear(layer)
        span = len(self._relative_embeddings) // 2
        rows = self._relative_embeddings[np.clip(relative_buckets(offsets, self.config) + span, 0, 2 * span - 1)]
        projected: NDArray[Any] = (rows @ weight.T + bias) * self.attention_scale
        return projected.reshape(len(offsets), self.heads, -1).transpose(1, 2, 0)

    def _scores(self, states: str, positions: NDArray[Any]) -> str:
        """For each token i and each other token j, the product of i's state with the position at the offset j - i."""
        node, heads = self.graph.node, self.heads
        by_head = node("Transpose", node("Reshape", states, [1, -1, heads, self.width // heads]), perm=[0, 2, 1, 3])
        start, end, shape, odd_rows = self._bounds
        products = self.graph.product_with_columns(by_head, positions, start, end)
        # Each of n tokens has 2n + 1 offsets, so in rows of n, every second row lines offsets up with tokens.
        return node("Gather", node("Reshape", products, shape), odd_rows, axis=2)

    @cached_property
    def _bounds(self) -> tuple[str, ...]:
        """The offsets, the shape and the rows that `_scores` needs for a text of this length."""
        node, length = self.graph.node, self.length
        start, end = node("Sub", [self.max_tokens], length), node("Add", [self.max_tokens + 1], length)
        shape = node("Concat", [1, self.heads, -1], length, axis=0)
        return start, end, shape, node("Range", 1, node("Squeeze", node("Add", length, length)), 2)

    @cached_property
    def _relative_embeddings(self) -> NDArray[np.float64]:
        table = self.weights["encoder.rel_embeddings.weight"].astype(np.float64)
        if "layer_norm" in self.config.get("norm_rel_ebd", ""):
            scale, bias = self.weights.linear("encoder.LayerNorm")
            centred = table - table.mean(axis=1, keepdims=True)
            table = centred / np.sqrt(centred.var(axis=1, keepdims=True) + self.epsilon) * scale + bias
        return table


def relative_buckets(offsets: NDArray[Any], config: dict[str, Any]) -> NDArray[Any]:
    """Near offsets have a bucket each, and far ones share buckets on a logarithmic scale."""
    near = config.get("position_buckets", -1) // 2
    if near <= 0:
        return offsets
    farthest = max(config.get("max_relative_positions", 0), 0) or config["max_position_embeddings"]
    distances = np.maximum(np.abs(offsets), near)
    far = near + np.ceil(np.log(distances / near) / np.log((farthest - 1) / near) * (near - 1))
    return np.where(np.abs(offsets) <= near, offsets, np.sign(offsets) * far).astype(int)
