"""What the graphs of all architectures have in common."""

from typing import Any

from faqmatch_index.conversion.checkpoint import Weights
from faqmatch_index.conversion.graph import Graph


class Transformer:
    """Builds the graph for one unpadded text of at most `max_tokens` tokens.

    A subclass raises NotImplementedError, naming the part, for an option of its architecture that it lacks.
    """

    def __init__(self, graph: Graph, weights: Weights, config: dict[str, Any], max_tokens: int) -> None:
        self.graph, self.weights, self.config, self.max_tokens = graph, weights, config, max_tokens
        # DistilBERT has its own names for the sizes.
        self.width: int = config.get("hidden_size") or config["dim"]
        self.heads: int = config.get("num_attention_heads") or config["n_heads"]
        self.layers: int = config.get("num_hidden_layers") or config["n_layers"]
        self.epsilon: float = config.get("norm_eps") or config.get("layer_norm_eps", 1e-12)
        self.ids = graph.input("input_ids")
        self.length = graph.node("Shape", self.ids, start=1)

    def states(self, first_token_only: bool) -> str:
        """The last hidden states. With `first_token_only`, the last layer skips the work for the other tokens."""
        states = self.embed()
        for layer in range(self.layers):
            states = self.layer(states, layer, first_token_only and layer == self.layers - 1)
        return states

    def embed(self) -> str:
        raise NotImplementedError

    def layer(self, states: str, layer: int, first_token_only: bool) -> str:
        raise NotImplementedError

    def classify(self) -> str:
        """The logits of a sequence classifier."""
        raise NotImplementedError

    def norm(self, states: str, name: str) -> str:
        scale, bias = self.weights.linear(name)
        return self.graph.node("LayerNormalization", states, scale, bias, epsilon=self.epsilon)

    def attend(
        self, query: str, key: str, value: str, bias: str | None, first_token_only: bool, scale: float | None = None
    ) -> str:
        """Multi-head attention. `bias` is added to the scaled scores, and has the axes (1, heads, query, key)."""
        if first_token_only:
            query = self.graph.first_token(query)
            bias = bias and self.graph.node("Slice", bias, [0], [1], [2])
        inputs = (query, key, value, None, None, bias)
        return self.graph.node("MultiHeadAttention", *inputs, num_heads=self.heads, scale=scale)

    def cut_to_length(self, square_table: str) -> str:
        """An attention bias that was made for `max_tokens`, cut to the length of the text."""
        ends = self.graph.node("Concat", self.length, self.length, axis=0)
        return self.graph.node("Slice", square_table, [0, 0], ends, [2, 3])
