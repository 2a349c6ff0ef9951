"""A model on disk: an ONNX graph, its tokenizer, and a few facts about how to run it."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from faqmatch_index.known_models import ADAPTERS

GRAPH, TOKENIZER, SPEC = MODEL_FILES = ("model.onnx", "tokenizer.json", "model.json")
# A folder in the model cache keeps the graph's weights in this file, which ONNX Runtime maps into memory.
WEIGHTS = "model.onnx.data"
# A folder in the model cache also has the digest of each of its files.
DIGESTS = "digests.json"
MAX_TOKENS = 128
ENTAILMENT = "entailment"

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
    The prompts are put before a query and before a stored text.
    A cross-encoder's output is a logit for each of `labels`, and `weight` is its share in the ranking.
    `source_digest` identifies the checkpoint's weights, and `weights_digest` the file model.onnx.data.
    An encoder with `parts` has no graph of its own: it joins the vectors of the encoders of those names.
    """

    kind: Kind
    name: str
    pooling: Literal["mean", "cls", "none"] = "mean"
    max_tokens: int = MAX_TOKENS
    weight: float = 0.25
    query_prompt: str = ""
    document_prompt: str = ""
    labels: Sequence[str] = ()
    source_digest: str = ""
    weights_digest: str = ""
    parts: Sequence[str] = ()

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
        # Empty fields are left out, so that a new field changes the fingerprint of no model that does without it.
        fields = {name: value for name, value in asdict(self).items() if value not in ("", (), [])}
        (folder / SPEC).write_text(json.dumps(fields, indent=2) + "\n", encoding="utf-8")


def file_digest(file: Path) -> str:
    """The file is read again only if it has changed."""
    state = file.stat()
    return _digest(file, state.st_ino, state.st_size, state.st_mtime_ns, state.st_ctime_ns)


@lru_cache(maxsize=256)
def _digest(file: Path, *_state: int) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def record_digests(folder: Path) -> None:
    """The spec is left out, because users may edit it."""
    digests = {file.name: file_digest(file) for file in sorted(folder.iterdir()) if file.name != SPEC}
    (folder / DIGESTS).write_text(json.dumps(digests, indent=2) + "\n", encoding="utf-8")


def checked_spec(folder: Path) -> ModelSpec:
    """Read the spec, and refuse the model if a file is no longer as it was written."""
    spec = ModelSpec.read(folder)
    try:
        recorded = dict(json.loads((folder / DIGESTS).read_bytes())) if (folder / DIGESTS).exists() else {}
        for name, digest in (recorded | {WEIGHTS: spec.weights_digest}).items():
            if digest and file_digest(folder / name) != digest:
                raise ValueError(f"{name} has changed since it was written")
    except (OSError, ValueError, TypeError) as error:
        raise ModelError(
            f"The model {spec.name!r} in {folder} is damaged: {error}.", "Copy or convert it again."
        ) from error
    return spec


def file_digests(folder: Path) -> dict[str, str]:
    """The digest of each file that defines the model. The spec stands for a weights file whose digest it has."""
    names = list(MODEL_FILES)
    if not ModelSpec.read(folder).weights_digest:
        names += sorted(file.name for file in folder.glob(f"{GRAPH}?data"))
    return {name: file_digest(folder / name) for name in names}


def fingerprint_of(digests: Iterable[str]) -> str:
    """Equal for two folders exactly when they hold the same files."""
    return hashlib.sha256(bytes.fromhex("".join(digests))).hexdigest()


def content_hash(folder: Path) -> str:
    return fingerprint_of(file_digests(folder).values())


def cached_folder(name: str) -> Path:
    """Where the model of this name lives once it is downloaded or converted. Each version of an adapter has its own."""
    if name in ADAPTERS:
        name = f"{name}-{file_digest(ADAPTERS[name].file)[:16]}"
    root = os.environ.get("FAQMATCH_MODEL_DIR") or Path.home() / ".cache" / "faqmatch" / "models"
    return Path(root) / name.replace("/", "--").replace(":", "-")


@contextmanager
def staged(destination: Path) -> Iterator[Path]:
    """Yield a scratch folder that becomes `destination` in one step, so that no reader sees half a model.

    If another process has put a model there in the meantime, that one is kept.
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


@contextmanager
def new_model_folder(destination: Path) -> Iterator[Path]:
    """A scratch folder that becomes `destination` if all goes well. A bad destination is refused before any work."""
    with ExitStack() as stack:
        try:
            if destination.exists() and (destination.is_file() or any(destination.iterdir())):
                raise ModelError(f"{destination} exists already.", "Remove it, or name another with --out.")
            folder = stack.enter_context(staged(destination.resolve()))
        except OSError as error:
            raise ModelError(
                f"{destination} cannot be written: {error.strerror}.", "Name another folder with --out."
            ) from error
        yield folder
