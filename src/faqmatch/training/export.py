"""From a torch network to the int8 model folder that the service runs, checked against torch.

Torch traces the network only where the converter in faqmatch_index does not know its architecture.
"""

import logging
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from numpy.typing import NDArray
from onnxruntime.quantization import quantize_dynamic
from scipy.special import expit

from faqmatch.training.networks import CHECKPOINT, Input, Network, load_network
from faqmatch_index.conversion.convert import convert_source, inline_weights
from faqmatch_index.conversion.sources import Source, UnsupportedModelError
from faqmatch_index.conversion.tokenizer_files import write_tokenizer
from faqmatch_index.model_folder import GRAPH, TOKENIZER, WEIGHTS, Kind, ModelError, ModelSpec, new_model_folder
from faqmatch_index.models import CrossEncoder, Encoder

# Rounding to int8 costs about 0.01. A graph that was traced or tokenised wrongly is off by far more than this.
MAX_DEVIATION = 0.1

_SAMPLES = (
    "I lost my card",
    "My card has gone missing, what should I do?",
    "When does the shop open on Sundays and on public holidays such as 25 December?",
    "Wie ändere ich mein Passwort?",
)


def export_trained(network: Network, name: str, folder: Path, samples: Sequence[Input]) -> float:
    """Turn the checkpoint that a run has saved in `folder` into a model, and return its deviation from torch."""
    try:
        convert_source(Source(name, folder / CHECKPOINT), network.kind, folder)
        inline_weights(folder)
    except UnsupportedModelError:
        (folder / WEIGHTS).unlink(missing_ok=True)
        _write_traced(network, name, folder)
    return _checked_deviation(network, folder, samples)


def export_by_tracing(name: str, kind: Kind, destination: Path) -> float:
    """Convert a checkpoint that only torch can read into a new model folder, and return its deviation from torch."""
    with new_model_folder(destination) as folder:
        network = load_network(name, kind)
        _write_traced(network, name, folder)
        return _checked_deviation(network, folder, _SAMPLES if kind == "encoder" else list(product(_SAMPLES, _SAMPLES)))


def _write_traced(network: Network, name: str, folder: Path) -> None:
    network.cpu().eval()
    with TemporaryDirectory() as scratch, _quietly():
        _trace(network, Path(scratch) / GRAPH)
        # Seven bits cannot overflow on a CPU without VNNI. ONNX Runtime fuses operators when it loads the graph.
        quantize_dynamic(Path(scratch) / GRAPH, folder / GRAPH, per_channel=True, reduce_range=True)
        network.tokenizer.backend_tokenizer.save(str(Path(scratch) / TOKENIZER), pretty=False)
        write_tokenizer(Path(scratch) / TOKENIZER, folder, network.lowercase)
    spec = ModelSpec(network.kind, name, pooling="none", max_tokens=network.max_tokens)
    replace(spec, query_prompt=network.query_prompt, document_prompt=network.document_prompt).write(folder)


def _checked_deviation(network: Network, folder: Path, samples: Sequence[Input]) -> float:
    """The mean cosine distance from torch for an encoder, or the mean difference in probability for a cross-encoder."""
    expected, served = network.predict(samples), serve(folder, samples)
    if network.kind == "encoder":
        deviation = float(1 - (expected * served).sum(axis=1).mean())
    else:
        deviation = float(np.abs(expit(expected) - expit(served)).mean())
    if not deviation <= MAX_DEVIATION:
        raise ModelError(
            f"The int8 export of {network.name!r} differs from torch by {deviation:.2f}; the limit is {MAX_DEVIATION}.",
            "This checkpoint loses too much in quantisation. Choose another.",
        )
    return deviation


def serve(folder: Path, inputs: Sequence[Input]) -> NDArray[np.float32]:
    """What the service computes for these inputs, in the shape of `Network.predict`."""
    if ModelSpec.read(folder).kind == "encoder":
        return Encoder(folder).encode_many([str(text) for text in inputs], queries=True).astype(np.float32)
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
    example = network.tokenize(_SAMPLES[:2])  # With texts of one length, tracing would drop the mask.
    torch.onnx.export(
        _Positional(network, list(example)).eval(),
        tuple(example.values()),
        str(file),
        input_names=list(example),
        output_names=["output"],
        dynamic_axes={"output": {0: "batch"}} | {name: {0: "batch", 1: "tokens"} for name in example},
        opset_version=17,
        dynamo=False,  # The older tracer takes only seconds, and needs no further package.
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
