"""From a torch network to the int8 model folder that the service runs, checked against torch."""

import logging
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from numpy.typing import NDArray
from onnxruntime.quantization import quantize_dynamic
from scipy.special import expit
from tokenizers import Tokenizer

from faqmatch.errors import InvalidInputError
from faqmatch.training.networks import Input, Network, load_network
from faqmatch_index.model_folder import GRAPH, SPEC, TOKENIZER, Kind, ModelError, ModelSpec, cached_folder, staged
from faqmatch_index.models import CrossEncoder, Encoder

# Rounding to int8 costs about 0.01. A graph that was traced or tokenised wrongly is off by far more than this.
MAX_DEVIATION = 0.1

_PROBES = (
    "I lost my card",
    "My card has gone missing, what should I do?",
    "When does the shop open on Sundays and on public holidays such as 25 December?",
    "Wie ändere ich mein Passwort?",
)


def export_model(name: str, kind: Kind, destination: Path) -> float:
    """Convert a checkpoint into a new model folder, and return its deviation from torch."""
    with new_model_folder(destination) as folder:
        network = load_network(name, kind)
        if kind == "cross-encoder" and not network.was_classifier:
            raise InvalidInputError(
                f"{name!r} has no trained classifier, so it is not a cross-encoder.",
                f"Convert it as an encoder, or train it with `faqmatch train --base {name}`.",
            )
        if kind == "encoder" and network.was_classifier:
            raise InvalidInputError(f"{name!r} is a classifier, not an encoder.", "Add --cross-encoder.")
        return write_model(network, name, folder)


def ensure_exported(name: str, kind: Kind = "encoder") -> Path:
    """The cached folder of a Hugging Face model, converted first if it is not there."""
    folder = cached_folder(name)
    if not (folder / SPEC).exists():
        export_model(name, kind, folder)
    return folder


@contextmanager
def new_model_folder(destination: Path) -> Iterator[Path]:
    """A scratch folder that becomes `destination` if all goes well. A bad destination is refused before any work."""
    with ExitStack() as stack:
        try:
            if destination.exists() and (destination.is_file() or any(destination.iterdir())):
                raise InvalidInputError(f"{destination} exists already.", "Remove it, or name another with --out.")
            folder = stack.enter_context(staged(destination.resolve()))
        except OSError as error:
            raise InvalidInputError(
                f"{destination} cannot be written: {error.strerror}.", "Name another folder with --out."
            ) from error
        yield folder


def write_model(network: Network, name: str, folder: Path, probes: Sequence[Input] = ()) -> float:
    """Write the three files of a model, and return how far it strays from torch on `probes`, from 0 to 1.

    That is the mean cosine distance for an encoder, and the mean difference in probability for a cross-encoder.
    """
    probes = probes or (_PROBES if network.kind == "encoder" else list(product(_PROBES, _PROBES)))
    network.cpu().eval()
    with TemporaryDirectory() as scratch, _quietly():
        _trace(network, Path(scratch) / GRAPH)
        # Seven bits cannot saturate on a CPU without VNNI. ONNX Runtime fuses operators when it loads the graph.
        quantize_dynamic(Path(scratch) / GRAPH, folder / GRAPH, per_channel=True, reduce_range=True)
    tokenizer = Tokenizer.from_str(network.tokenizer.backend_tokenizer.to_str())
    tokenizer.no_padding()
    tokenizer.save(str(folder / TOKENIZER), pretty=False)
    ModelSpec(network.kind, name, pooling="none", max_tokens=network.max_tokens).write(folder)

    expected, served = network.predict(probes), serve(folder, probes)
    if network.kind == "encoder":
        deviation = float(1 - (expected * served).sum(axis=1).mean())
    else:
        deviation = float(np.abs(expit(expected) - expit(served)).mean())
    if not deviation <= MAX_DEVIATION:
        raise ModelError(
            f"The int8 export of {network.name!r} differs from torch by {deviation:.2f}; the limit is {MAX_DEVIATION}.",
            "This checkpoint does not bear quantisation: choose another.",
        )
    return deviation


def serve(folder: Path, inputs: Sequence[Input]) -> NDArray[np.float32]:
    """What the service computes for these inputs, in the shape of `Network.predict`."""
    if ModelSpec.read(folder).kind == "encoder":
        return Encoder(folder).encode_many([str(text) for text in inputs]).astype(np.float32)
    model = CrossEncoder(folder)
    return np.array([[model.logit(pair[0], pair[1])] for pair in inputs], dtype=np.float32)


class _Positional(torch.nn.Module):
    """The tracer passes inputs by position."""

    def __init__(self, network: Network, names: list[str]) -> None:
        super().__init__()
        self.network = network
        self.names = names

    def forward(self, *tokens: torch.Tensor) -> torch.Tensor:
        output: torch.Tensor = self.network(**dict(zip(self.names, tokens, strict=True)))
        return output


def _trace(network: Network, file: Path) -> None:
    example = network.tokenize(_PROBES[:2])  # of two lengths, or the mask would be traced away
    torch.onnx.export(
        _Positional(network, list(example)).eval(),
        tuple(example.values()),
        str(file),
        input_names=list(example),
        output_names=["output"],
        dynamic_axes={"output": {0: "batch"}} | {name: {0: "batch", 1: "tokens"} for name in example},
        opset_version=17,
        dynamo=False,  # tracing takes seconds and needs no further package
    )


@contextmanager
def _quietly() -> Iterator[None]:
    """The tracer and the quantiser warn of what might go wrong. The check against torch shows whether it did."""
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(logging.NOTSET)
