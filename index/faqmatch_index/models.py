"""Encoders and cross-encoders on ONNX Runtime. Both are safe to call from many threads.

A model's `fingerprint` stands for its exact files. Its `identity` says which model they hold, under whatever name
or folder: it is the Hugging Face name of a known model, and otherwise the name in the spec.
"""

import os
import weakref
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import ClassVar

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from faqmatch_index.cpus import usable_cpus
from faqmatch_index.hub import locate, state_of
from faqmatch_index.known_models import known_name
from faqmatch_index.memo import memoised
from faqmatch_index.model_folder import (
    ENTAILMENT,
    GRAPH,
    WEIGHTS,
    Kind,
    ModelError,
    ModelSpec,
    checked_spec,
    file_digests,
    fingerprint_of,
)
from faqmatch_index.tokenization import load_tokenizer

Vector = NDArray[np.float32]
# Vectors are stored in half precision, so fresh ones are rounded likewise and a restart changes no result.
StoredVectors = NDArray[np.float16]

_TEXTS_PER_TASK = 32

# The variable comes too late for a program that has imported ONNX Runtime before this package.
if os.environ["ORT_DISABLE_TELEMETRY"] == "1":
    onnxruntime.disable_telemetry_events()


class _WatchedFile:
    """It follows the open file, so one that is deleted or replaced by another has not changed."""

    def __init__(self, file: Path) -> None:
        self._descriptor = os.open(file, os.O_RDONLY)
        weakref.finalize(self, os.close, self._descriptor)
        self._written = os.fstat(self._descriptor).st_mtime_ns

    def has_changed(self) -> bool:
        return os.fstat(self._descriptor).st_mtime_ns != self._written


class _Network:
    """Runs one unpadded text at a time, because int8 scales come from the whole input and would vary with a batch."""

    def __init__(self, folder: Path, kind: Kind) -> None:
        self.spec = checked_spec(folder)
        if self.spec.kind != kind:
            raise ModelError(
                f"The model {self.spec.name!r} is of the kind {self.spec.kind!r}, not {kind!r}.",
                "Name it in the setting of its own kind.",
            )
        self.fingerprint = fingerprint_of(file_digests(folder).values())
        self.identity = known_name(self.spec.source_digest) or self.spec.name
        self._weights = _WatchedFile(folder / WEIGHTS) if (folder / WEIGHTS).exists() else None
        self._graph = folder.absolute() / GRAPH
        # An encoder's work on one text is too small to split.
        self.load(CrossEncoder.threads if kind == "cross-encoder" else 1)
        self._inputs = [node.name for node in self._session.get_inputs()]
        self._outputs = [self._session.get_outputs()[0].name]
        self.tokenizer = load_tokenizer(folder, self.spec.max_tokens)

    def load(self, threads: int) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = self.threads = threads
        # A thread stays awake between the operators of one pair, and sleeps between pairs.
        options.add_session_config_entry("session.intra_op.spin_duration_us", "200")
        options.log_severity_level = 4
        # On a CPU, this fused operator takes five times as long as the two that it replaces.
        self._session = onnxruntime.InferenceSession(
            self._graph, options, ["CPUExecutionProvider"], disabled_optimizers=["SkipLayerNormFusion"]
        )

    def run(self, text: str, other: str | None = None) -> Vector:
        # The weights are mapped from their file, so a write to it would give wrong results or a crash.
        if self._weights and self._weights.has_changed():
            raise ModelError(f"The weights of the model {self.spec.name!r} changed while in use.", "Restart faqmatch.")
        ids, type_ids = self.tokenizer.encode(text, other)
        rows = np.array([[ids], [[1] * len(ids)], [type_ids]], dtype=np.int64)
        feed = {"input_ids": rows[0], "attention_mask": rows[1], "token_type_ids": rows[2]}
        (batch,) = self._session.run(self._outputs, {name: feed[name] for name in self._inputs})
        output: Vector = batch[0]
        return output

    def embed(self, text: str, is_query: bool) -> Vector:
        vector = self.run((self.spec.query_prompt if is_query else self.spec.document_prompt) + text)
        if vector.ndim == 2:
            vector = vector[0] if self.spec.pooling == "cls" else vector.sum(axis=0)
        unit: Vector = vector / np.sqrt(vector @ vector)
        return unit


_networks = weakref.WeakValueDictionary[tuple[str, Kind], _Network]()


def _network(folder: Path, kind: Kind) -> _Network:
    """ONNX Runtime repacks most weights in private memory, which workers share only if they fork with it loaded."""
    key = state_of(folder), kind
    network = _networks[key] = _networks.get(key) or _Network(folder, kind)
    return network


def give_up_threads() -> None:
    """A forked child has none of a session's threads, and would wait for them for ever when it exits."""
    CrossEncoder.threads = 1
    for network in list(_networks.values()):
        if network.threads > 1:
            network.load(threads=1)


os.register_at_fork(before=give_up_threads)


class Encoder:
    """With several parts, a vector holds theirs side by side, so that a cosine is the mean of their cosines."""

    kind: ClassVar[Kind] = "encoder"

    def __init__(self, folder: Path) -> None:
        self.spec = ModelSpec.read(folder)
        with _failures_explained(self.spec):
            folders = [locate(name, self.kind) for name in self.spec.parts] or [folder]
            self.parts = [_network(folder, self.kind) for folder in folders]
            self.part_dimensions = [len(part.embed("warm up", is_query=True)) for part in self.parts]
            if min(self.part_dimensions) <= 2:
                raise ValueError("it gives a score, as a cross-encoder does, and not a vector")
        self.dimensions = sum(self.part_dimensions)
        self.identity = "+".join(part.identity for part in self.parts)
        fingerprints = [part.fingerprint for part in self.parts]
        self.fingerprint = fingerprint_of(fingerprints) if self.spec.parts else fingerprints[0]

    @memoised
    def encode(self, text: str) -> Vector:
        """The vector of a query, of length 1."""
        return self._embed(text, is_query=True)

    def encode_many(
        self,
        texts: Sequence[str],
        threads: int = 1,
        advance: Callable[[int], object] | None = None,
        *,
        queries: bool = False,
    ) -> StoredVectors:
        """One row for each stored text, or each query if `queries`. `advance` gets the size of each finished part."""
        vectors = np.empty((len(texts), self.dimensions), dtype=np.float16)

        def fill(start: int) -> int:
            part = texts[start : start + _TEXTS_PER_TASK]
            vectors[start : start + len(part)] = [self._embed(text, queries) for text in part]
            return len(part)

        pool = ThreadPoolExecutor(threads)
        try:
            for done in pool.map(fill, range(0, len(texts), _TEXTS_PER_TASK)):
                if advance:
                    advance(done)
        finally:
            pool.shutdown(cancel_futures=True)  # Ctrl-C must not wait for the rest of a large file.
        return vectors

    def pieces(self, text: str) -> list[str]:
        """The text's tokens. A word that the encoder knows well is one piece."""
        return self.parts[0].tokenizer.pieces(text)

    def _embed(self, text: str, is_query: bool) -> Vector:
        joined: Vector = np.concatenate([part.embed(text, is_query) for part in self.parts])
        joined /= len(self.parts) ** 0.5
        return joined


class CrossEncoder:
    """One pair is read on up to `threads` idle cores, until the process forks and shares them with its children."""

    kind: ClassVar[Kind] = "cross-encoder"
    threads: ClassVar[int] = min(usable_cpus(), 4)

    def __init__(self, folder: Path) -> None:
        self.spec = ModelSpec.read(folder)
        with _failures_explained(self.spec):
            self._network = _network(folder, self.kind)
            outputs = self._network.run("warm", "up").size
            if outputs > 2 and outputs != len(self.spec.labels):
                raise ValueError(f"it gives {outputs} numbers for a pair, but has {len(self.spec.labels)} labels")
        self.identity, self.fingerprint = self._network.identity, self._network.fingerprint

    def logits(self, text: str, other: str) -> Vector:
        """One logit for each of `spec.labels`."""
        return self._network.run(text, other).reshape(-1)

    @memoised
    def logit(self, text: str, other: str) -> float:
        """The log odds that the two texts mean the same: those of entailment, or else of the last label."""
        logits = self.logits(text, other)
        if len(logits) == 1:
            return float(logits[0])
        same = self.spec.labels.index(ENTAILMENT) if ENTAILMENT in self.spec.labels else -1
        return float(logits[same] - np.logaddexp.reduce(np.delete(logits, same)))


@contextmanager
def _failures_explained(spec: ModelSpec) -> Iterator[None]:
    try:
        yield
    except ModelError:
        raise
    except Exception as error:  # The libraries have no narrower base class for their errors.
        raise ModelError(
            f"The model {spec.name!r} cannot be run: {' '.join(str(error).split())[:200]}.",
            "Remove its folder, and download or convert it again.",
        ) from error
