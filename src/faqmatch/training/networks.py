"""Hugging Face checkpoints as torch modules: an encoder gives a vector a text, a cross-encoder a logit a pair."""

import json
import logging
import shutil
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import torch
import transformers
from numpy.typing import NDArray
from safetensors import SafetensorError
from torch import Tensor, nn

from faqmatch.errors import InvalidInputError, UnavailableError
from faqmatch_index.conversion.checkpoint import Weights
from faqmatch_index.conversion.modules import PROMPTS_FILE, SentenceModules, read_dense
from faqmatch_index.conversion.sources import open_source
from faqmatch_index.cpus import usable_cpus
from faqmatch_index.hub import parts_of
from faqmatch_index.known_models import ADAPTERS, pinned_revision
from faqmatch_index.model_folder import Kind, ModelSpec

# A trained model keeps its torch weights in this subfolder.
CHECKPOINT = "checkpoint"

Input = str | tuple[str, str]

_POOLINGS: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "cls": lambda states, mask: states[:, 0],
    "max": lambda states, mask: (states - 1e4 * (1 - mask)).amax(dim=1),
    "mean": lambda states, mask: (states * mask).sum(dim=1) / mask.sum(dim=1),
}
_INPUTS_AT_ONCE = 32
# A checkpoint may lack these layers, since training makes them anew.
_HEAD = ("pooler", "classifier", "head.")


class Network(nn.Module):
    """A transformer and its tokenizer. `name` is a Hugging Face name, a checkpoint, or the output of a training run."""

    kind: ClassVar[Kind]
    query_prompt = document_prompt = ""
    lowercase = False

    def __init__(self, name: str) -> None:
        super().__init__()
        configure_libraries()
        self.name = name
        self._source = str(Path(name) / CHECKPOINT) if (Path(name) / CHECKPOINT).is_dir() else name
        if adapter := ADAPTERS.get(name):
            self._source = adapter.base
        if name.startswith((".", "/")) and not Path(name).is_dir():
            raise self._unloadable("there is no such folder")
        if len(parts := parts_of(name)) > 1:
            raise InvalidInputError(f"{name!r} joins several encoders.", f"Name one of them, such as {parts[0]}.")
        revision = pinned_revision(self._source)
        try:
            # On texts this short, plain attention trains faster on a CPU than torch's own kernel.
            config = transformers.AutoConfig.from_pretrained(
                self._source, revision=revision, attn_implementation="eager"
            )
            self.was_classifier = any("SequenceClassification" in model for model in config.architectures or ())
            self.tokenizer: Any = transformers.AutoTokenizer.from_pretrained(self._source, revision=revision)
            if config.is_encoder_decoder or self.tokenizer.pad_token is None:
                raise InvalidInputError(
                    f"{name!r} is a {config.model_type} model, which is not of the BERT family.",
                    "Choose one that is, such as bert-base-uncased.",
                )
            transformer, loading = self._model_class(config).from_pretrained(
                self._source, revision=revision, config=config, dtype=torch.float32, output_loading_info=True
            )
        except (OSError, ValueError, RuntimeError, SafetensorError) as error:
            raise self._unloadable(str(error).splitlines()[0][:200].rstrip(".")) from error
        self.transformer: Any = transformer
        if adapter:
            _merge(transformer, adapter.base, adapter.file)
        # Transformers makes up what a checkpoint lacks, and the model would then silently give nonsense.
        if len(self.tokenizer) <= len(self.tokenizer.all_special_ids):
            raise self._unloadable("it has no tokenizer")
        if missing := [key for key in loading["missing_keys"] if not any(layer in key for layer in _HEAD)]:
            raise self._unloadable(f"it lacks {len(missing)} of its weights, such as {min(missing)}")
        # RoBERTa and MPNet keep their first two positions for padding.
        self.max_tokens: int = min(ModelSpec.max_tokens, getattr(config, "max_position_embeddings", 512) - 2)

    def _model_class(self, config: Any) -> Any:
        """The class that loads the weights. It may adapt `config`."""
        raise NotImplementedError

    def _unloadable(self, reason: str) -> UnavailableError:
        return UnavailableError(
            f"The checkpoint {self.name!r} cannot be loaded: {reason}.",
            "Give a Hugging Face name and check the network, or a folder with config.json, weights and tokenizer.",
        )

    def tokenize(self, inputs: Sequence[Input]) -> dict[str, Tensor]:
        batch = self.tokenizer(list(inputs), padding=True, truncation=True, max_length=self.max_tokens)
        return {name: torch.tensor(rows, device=self.transformer.device) for name, rows in batch.items()}

    def run(self, inputs: Sequence[Input]) -> Tensor:
        """The output for one batch, a row an input."""
        output: Tensor = self(**self.tokenize(inputs))
        return output.float()

    def predict(self, inputs: Sequence[Input]) -> NDArray[np.float32]:
        """The output for any number of inputs, without dropout."""
        self.eval()
        order = np.argsort([length_of(item) for item in inputs])
        with torch.no_grad():
            parts = [
                self.run([inputs[place] for place in order[start : start + _INPUTS_AT_ONCE]])
                for start in range(0, len(order), _INPUTS_AT_ONCE)
            ]
        rows: NDArray[np.float32] = torch.cat(parts).cpu().numpy()[np.argsort(order)]
        return rows

    def save(self, folder: Path) -> None:
        self.transformer.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)


class CrossEncoderNetwork(Network):
    """A checkpoint with no classifier gets a new, untrained one."""

    kind = "cross-encoder"

    def _model_class(self, config: Any) -> Any:
        if not self.was_classifier:
            config.num_labels = 1
        if config.num_labels > 2 and self.name not in ADAPTERS:
            raise InvalidInputError(
                f"{self.name!r} has {config.num_labels} classes, not one score of how alike two texts are.",
                "Choose another.",
            )
        return transformers.AutoModelForSequenceClassification

    def forward(self, **tokens: Tensor) -> Tensor:
        logits: Tensor = self.transformer(**tokens).logits
        return logits if self.transformer.config.num_labels == 1 else logits[:, 1:] - logits[:, :1]


class EncoderNetwork(Network):
    """Follows the checkpoint's sentence-transformers modules, and reads every text as a query."""

    kind = "encoder"

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._files = open_source(self._source)
        try:
            self._layout = modules = SentenceModules.read(self._files)
            if unsupported := set(modules.poolings) - _POOLINGS.keys():
                raise NotImplementedError(f"the pooling {min(unsupported)!r}")
            self.projection = nn.Sequential(*(self._step(kind, folder) for kind, folder in modules.steps))
        except NotImplementedError as error:
            raise InvalidInputError(
                f"The encoder {name!r} has {error}, which is not supported.", "Choose another."
            ) from error
        self.projection.requires_grad_(False)  # They stay as they are, so that `save` can copy their files.
        self.query_prompt, self.document_prompt = modules.query_prompt, modules.document_prompt
        self.lowercase, self.max_tokens = modules.lowercase, min(self.max_tokens, modules.max_tokens)

    def _model_class(self, config: Any) -> Any:
        return transformers.AutoModel

    def tokenize(self, inputs: Sequence[Input]) -> dict[str, Tensor]:
        texts = [f"{self.query_prompt}{text}" for text in inputs]
        return super().tokenize([text.lower() for text in texts] if self.lowercase else texts)

    def forward(self, **tokens: Tensor) -> Tensor:
        states = self.transformer(**tokens).last_hidden_state
        mask = tokens["attention_mask"].unsqueeze(-1).to(states.dtype)
        pooled = torch.cat([_POOLINGS[pooling](states, mask) for pooling in self._layout.poolings], dim=1)
        return nn.functional.normalize(self.projection(pooled), dim=1)

    def save(self, folder: Path) -> None:
        super().save(folder)
        for name in self._layout.files:
            if file := self._files.find(name):
                (folder / name).parent.mkdir(exist_ok=True)
                shutil.copyfile(file, folder / name)
        prompts = {"query": self.query_prompt, "document": self.document_prompt}
        (folder / PROMPTS_FILE).write_text(json.dumps({"prompts": prompts}), encoding="utf-8")

    def _step(self, kind: str, folder: str) -> nn.Module:
        if kind == "Normalize":
            return _Normalize()
        weight, bias, activation = read_dense(self._files, folder)
        linear = nn.Linear(weight.shape[1], weight.shape[0], bias is not None)
        linear.weight.data = torch.from_numpy(weight)
        if bias is not None:
            linear.bias.data = torch.from_numpy(bias)
        return nn.Sequential(linear, getattr(nn, activation)())


def _merge(transformer: Any, base: str, adapter: Path) -> None:
    """Give a base model the weights of a shipped one. A verifier's classifier has one output."""
    weights = Weights(open_source(base), adapter=adapter)
    if "classifier.weight" in weights:
        transformer.config.num_labels = transformer.num_labels = 1
        transformer.classifier = nn.Linear(transformer.classifier.in_features, 1)
    for name, parameter in transformer.named_parameters():
        parameter.data = torch.from_numpy(weights[name.removeprefix(f"{transformer.base_model_prefix}.")])


class _Normalize(nn.Module):
    def forward(self, vectors: Tensor) -> Tensor:
        return nn.functional.normalize(vectors, dim=1)


def load_network(name: str, kind: Kind) -> Network:
    return EncoderNetwork(name) if kind == "encoder" else CrossEncoderNetwork(name)


def length_of(item: Input) -> int:
    """The length in characters, which orders inputs nearly as their token counts would."""
    return len(item) if isinstance(item, str) else len(item[0]) + len(item[1])


@cache
def configure_libraries() -> None:
    torch.set_num_threads(usable_cpus())  # faqmatch_index has set every pool to one thread for serving.
    transformers.logging.set_verbosity(logging.ERROR)
    transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
