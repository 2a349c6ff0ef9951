"""Hugging Face checkpoints as torch modules: an encoder gives a vector a text, a cross-encoder a logit a pair."""

import json
import logging
import shutil
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import torch
import transformers
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn
from transformers.utils.hub import cached_file

from faqmatch.errors import InvalidInputError, UnavailableError
from faqmatch_index.cpus import usable_cpus
from faqmatch_index.model_folder import Kind, ModelSpec

CHECKPOINT = "checkpoint"  # the subfolder in which a trained model keeps its torch weights

Input = str | tuple[str, str]

_POOLINGS = {"mean": "pooling_mode_mean_tokens", "cls": "pooling_mode_cls_token", "max": "pooling_mode_max_tokens"}
_INPUTS_AT_ONCE = 32
_HEAD = ("pooler", "classifier")  # the layers that a checkpoint may lack, as training makes them anew


class Network(nn.Module):
    """A transformer and its tokenizer. `name` is a Hugging Face name, a checkpoint, or the output of a training run."""

    kind: ClassVar[Kind]

    def __init__(self, name: str) -> None:
        super().__init__()
        configure_libraries()
        self.name = name
        self._source = str(Path(name) / CHECKPOINT) if (Path(name) / CHECKPOINT).is_dir() else name
        if name.startswith((".", "/")) and not Path(name).is_dir():
            raise self._unloadable("there is no such folder")
        try:
            # On texts this short, plain attention trains faster on a CPU than torch's own kernel.
            config = transformers.AutoConfig.from_pretrained(self._source, attn_implementation="eager")
            self.was_classifier = any("SequenceClassification" in model for model in config.architectures or ())
            self.tokenizer: Any = transformers.AutoTokenizer.from_pretrained(self._source)
            if config.is_encoder_decoder or self.tokenizer.pad_token is None:
                raise InvalidInputError(
                    f"{name!r} is a {config.model_type} model, which is not of the BERT family.",
                    "Choose one that is, such as bert-base-uncased.",
                )
            transformer, loading = self._model_class(config).from_pretrained(
                self._source, config=config, dtype=torch.float32, output_loading_info=True
            )
        except (OSError, ValueError, RuntimeError, SafetensorError) as error:
            raise self._unloadable(str(error).splitlines()[0][:200].rstrip(".")) from error
        self.transformer: Any = transformer
        # Transformers makes up what a checkpoint lacks, and the model would then give nonsense without a word.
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
        if config.num_labels > 2:
            raise InvalidInputError(
                f"{self.name!r} has {config.num_labels} classes, not one score of how alike two texts are.",
                "Choose another.",
            )
        return transformers.AutoModelForSequenceClassification

    def forward(self, **tokens: Tensor) -> Tensor:
        logits: Tensor = self.transformer(**tokens).logits
        return logits if self.transformer.config.num_labels == 1 else logits[:, 1:] - logits[:, :1]


class EncoderNetwork(Network):
    """Follows the checkpoint's sentence-transformers modules. Without any, it takes the mean of the tokens."""

    kind = "encoder"

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._module_files: dict[str, Path] = {}
        self._pooling = "mean"
        self.projection = nn.Sequential()
        try:
            modules = self._read("modules.json")
        except OSError:
            modules = []
        for module in modules:
            self._add(module["type"].rpartition(".")[2], module["path"])
        self.projection.requires_grad_(False)  # so that `save` can copy the modules' files as they are

    def _model_class(self, config: Any) -> Any:
        return transformers.AutoModel

    def forward(self, **tokens: Tensor) -> Tensor:
        states = self.transformer(**tokens).last_hidden_state
        mask = tokens["attention_mask"].unsqueeze(-1).to(states.dtype)
        if self._pooling == "cls":
            pooled = states[:, 0]
        elif self._pooling == "max":
            pooled = (states - 1e4 * (1 - mask)).amax(dim=1)
        else:
            pooled = (states * mask).sum(dim=1) / mask.sum(dim=1)
        return nn.functional.normalize(self.projection(pooled), dim=1)

    def save(self, folder: Path) -> None:
        super().save(folder)
        for name, file in self._module_files.items():
            (folder / name).parent.mkdir(exist_ok=True)
            shutil.copyfile(file, folder / name)

    def _add(self, module: str, path: str) -> None:
        try:
            if module == "Pooling":
                self._pooling = self._pooling_of(self._read(f"{path}/config.json"))
            elif module == "Dense":
                self._add_dense(self._read(f"{path}/config.json"), load_file(self._file(f"{path}/model.safetensors")))
            elif module not in ("Transformer", "Normalize"):
                raise self._unsupported(f"a {module} module")
        except OSError as error:
            raise UnavailableError(
                f"The files of the {module} module of {self.name!r} cannot be had.",
                f"Check the network, and that {path} holds config.json and any weights as model.safetensors.",
            ) from error

    def _pooling_of(self, config: dict[str, Any]) -> str:
        chosen = [value if key == "pooling_mode" else key for key, value in config.items() if "mode" in key and value]
        for pooling, flag in _POOLINGS.items():
            if chosen in ([pooling], [flag]):
                return pooling
        raise self._unsupported(f"the pooling {chosen}")

    def _add_dense(self, config: dict[str, Any], weights: dict[str, Tensor]) -> None:
        linear = nn.Linear(config["in_features"], config["out_features"], config["bias"])
        linear.load_state_dict({name.removeprefix("linear."): value for name, value in weights.items()})
        self.projection.extend([linear, getattr(nn, config["activation_function"].rpartition(".")[2])()])

    def _unsupported(self, what: str) -> InvalidInputError:
        return InvalidInputError(
            f"The encoder {self.name!r} has {what}, which cannot be converted.",
            "Choose one with mean, cls or max pooling, and no further modules but Dense and Normalize.",
        )

    def _read(self, name: str) -> Any:
        return json.loads(self._file(name).read_bytes())

    def _file(self, name: str) -> Path:
        local = Path(self._source).is_dir()
        file = Path(self._source, name) if local else Path(str(cached_file(self._source, name)))
        self._module_files[name] = file.resolve(strict=True)
        return file


def load_network(name: str, kind: Kind) -> Network:
    return EncoderNetwork(name) if kind == "encoder" else CrossEncoderNetwork(name)


def length_of(item: Input) -> int:
    """In characters, which orders inputs nearly as their tokens would."""
    return len(item) if isinstance(item, str) else len(item[0]) + len(item[1])


@cache
def configure_libraries() -> None:
    torch.set_num_threads(usable_cpus())  # faqmatch_index has set every pool to one thread, for serving
    transformers.logging.set_verbosity(logging.ERROR)
    transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
