"""A model on disk: an ONNX graph, its tokenizer, and a few facts about how to run it."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

GRAPH, TOKENIZER, SPEC = MODEL_FILES = ("model.onnx", "tokenizer.json", "model.json")

Kind = Literal["encoder", "cross-encoder"]


class ModelError(Exception):
    """A model cannot be found, downloaded or run."""

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(f"{cause} {remedy}")
        self.cause = cause
        self.remedy = remedy


@dataclass(frozen=True)
class ModelSpec:
    """The contents of model.json.

    An encoder's first output is a vector a token, which `pooling` reduces, or already one vector (`none`).
    A cross-encoder's is one logit that two texts mean the same, and `weight` is its say in the ranking.
    """

    kind: Kind
    name: str
    pooling: Literal["mean", "cls", "none"] = "mean"
    max_tokens: int = 128
    weight: float = 0.25

    @classmethod
    def read(cls, folder: Path) -> "ModelSpec":
        try:
            return cls(**json.loads((folder / SPEC).read_bytes()))
        except (OSError, ValueError, TypeError) as error:
            raise ModelError(
                f"{folder} is not a model folder: its {SPEC} is missing or not valid.",
                "Make one with `faqmatch export-model` or `faqmatch train`.",
            ) from error

    def write(self, folder: Path) -> None:
        (folder / SPEC).write_text(json.dumps(asdict(self), indent=2) + "\n", encoding="utf-8")


def content_hash(folder: Path) -> str:
    """Equal for two folders exactly when they hold the same model."""
    digest = hashlib.sha256()
    for name in MODEL_FILES:
        with (folder / name).open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def cached_folder(name: str) -> Path:
    """Where the model of this name lives once it is downloaded or converted."""
    root = os.environ.get("FAQMATCH_MODEL_DIR") or Path.home() / ".cache" / "faqmatch" / "models"
    return Path(root) / name.replace("/", "--").replace(":", "-")


@contextmanager
def staged(destination: Path) -> Iterator[Path]:
    """Yield a scratch folder that becomes `destination` in one step, so that no reader sees half a model.

    A model already there is kept: another process got there first.
    """
    destination.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=destination.parent, prefix=".staging-") as scratch:
        folder = Path(scratch) / "model"
        folder.mkdir()
        yield folder
        try:
            folder.rename(destination)
        except OSError:
            if not (destination / SPEC).exists():
                raise
