"""What sentence-transformers does around the transformer: prompts, pooling and the modules that follow."""

from dataclasses import dataclass
from typing import Any, Self

from faqmatch_index.conversion.checkpoint import Floats, Weights
from faqmatch_index.conversion.graph import Graph
from faqmatch_index.conversion.sources import Source
from faqmatch_index.model_folder import MAX_TOKENS

PROMPTS_FILE = "config_sentence_transformers.json"

_DENSE_FILES = ("config.json", "model.safetensors")
# Older checkpoints have a flag for each pooling, and the results are joined in this order.
_POOLING_FLAGS = {
    "cls": "pooling_mode_cls_token",
    "max": "pooling_mode_max_tokens",
    "mean": "pooling_mode_mean_tokens",
    "mean_sqrt_len_tokens": "pooling_mode_mean_sqrt_len_tokens",
    "weightedmean": "pooling_mode_weightedmean_tokens",
    "lasttoken": "pooling_mode_lasttoken",
}


@dataclass(frozen=True)
class SentenceModules:
    """A checkpoint that names no modules gets the mean of its tokens, as it does in sentence-transformers.

    `steps` are the type and the folder of each module after the pooling.
    `files` are those that describe the modules, if the checkpoint has them.
    """

    poolings: list[str]
    steps: list[tuple[str, str]]
    query_prompt: str
    document_prompt: str
    max_tokens: int
    lowercase: bool
    files: list[str]

    @classmethod
    def read(cls, source: Source) -> Self:
        """Raises NotImplementedError, naming the part, for anything that would be left out of the vectors."""
        modules = [(module["type"].rpartition(".")[2], module["path"]) for module in source.json("modules.json")]
        for kind, _ in modules:
            if kind not in ("Transformer", "Pooling", "Dense", "Normalize"):
                raise NotImplementedError(f"a {kind} module")
        pooling_file = f"{dict(modules).get('Pooling', '1_Pooling')}/config.json"
        if "Pooling" in dict(modules):
            source.require(pooling_file)
        pooling, text = source.json(pooling_file), source.json("sentence_bert_config.json")
        query_prompt, document_prompt = _prompts(source.json(PROMPTS_FILE))
        if (query_prompt or document_prompt) and not pooling.get("include_prompt", True):
            raise NotImplementedError("a pooling that leaves out the prompt")
        return cls(
            poolings=_poolings(pooling),
            steps=[(kind, path) for kind, path in modules if kind in ("Dense", "Normalize")],
            query_prompt=query_prompt,
            document_prompt=document_prompt,
            max_tokens=min(text.get("max_seq_length") or MAX_TOKENS, MAX_TOKENS),
            lowercase=text.get("do_lower_case", False),
            files=["modules.json", "sentence_bert_config.json", pooling_file]
            + [f"{path}/{file}" for kind, path in modules if kind == "Dense" for file in _DENSE_FILES],
        )

    @property
    def has_dense(self) -> bool:
        return any(kind == "Dense" for kind, _ in self.steps)

    def add_to(self, graph: Graph, states: str, source: Source) -> str:
        """Add the nodes that turn the tokens' states into the text's vector."""
        vector = pool(graph, states, self.poolings)
        for kind, folder in self.steps:
            if kind == "Normalize":
                vector = graph.node("LpNormalization", vector)
            else:
                weight, bias, activation = read_dense(source, folder)
                vector = graph.activation(graph.float_linear(vector, weight, bias), activation.lower())
        return vector


def read_dense(source: Source, folder: str) -> tuple[Floats, Floats | None, str]:
    """The weight and the bias of a Dense module, and the name of its activation in torch.nn."""
    config = source.json(f"{folder}/config.json")
    if config.get("use_residual"):
        raise NotImplementedError("a Dense module with a residual connection")
    return *Weights(source, f"{folder}/").linear("linear"), config["activation_function"].rpartition(".")[2]


def pool(graph: Graph, states: str, poolings: list[str]) -> str:
    """Uses only operators that are alike in all versions of ONNX, since it also extends published graphs."""
    parts = []
    for pooling in poolings:
        if pooling in ("cls", "lasttoken"):
            parts.append(graph.node("Gather", states, 0 if pooling == "cls" else -1, axis=1))
        elif pooling in ("mean", "max"):
            operator = "GlobalAveragePool" if pooling == "mean" else "GlobalMaxPool"
            parts.append(graph.node("Flatten", graph.node(operator, graph.node("Transpose", states, perm=[0, 2, 1]))))
        else:
            raise NotImplementedError(f"the pooling {pooling!r}")
    return graph.node("Concat", *parts, axis=1)


def _poolings(config: dict[str, Any]) -> list[str]:
    named = config.get("pooling_mode") or [name for name, flag in _POOLING_FLAGS.items() if config.get(flag)]
    return [named] if isinstance(named, str) else list(named) or ["mean"]


def _prompts(config: dict[str, Any]) -> tuple[str, str]:
    prompts = config.get("prompts") or {}
    default = prompts.get(config.get("default_prompt_name"), "")
    document = next((prompts[name] for name in ("document", "passage", "corpus") if prompts.get(name)), default)
    return prompts.get("query") or default, document
