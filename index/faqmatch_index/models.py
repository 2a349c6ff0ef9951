"""Encoders and cross-encoders on ONNX Runtime. Both are safe to call from many threads."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import ClassVar

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

from faqmatch_index.model_folder import GRAPH, TOKENIZER, Kind, ModelError, ModelSpec, content_hash

Vector = NDArray[np.float32]
# Half precision is what is stored, so every path rounds to it and a restart changes no result.
StoredVectors = NDArray[np.float16]

_TEXTS_PER_TASK = 32


class _Model:
    """Runs one unpadded text at a time: int8 scales come from the whole input, so batch-mates would change it."""

    kind: ClassVar[Kind]

    def __init__(self, folder: Path) -> None:
        self.spec = ModelSpec.read(folder)
        if self.spec.kind != self.kind:
            raise ModelError(
                f"The model {self.spec.name!r} is of the kind {self.spec.kind!r}, not {self.kind!r}.",
                "Name it in the setting of its own kind.",
            )
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # requests share out the cores better than one request's operators do
        options.log_severity_level = 4
        try:
            self.fingerprint = content_hash(folder)
            self._session = onnxruntime.InferenceSession(folder / GRAPH, options, ["CPUExecutionProvider"])
            self._inputs = [node.name for node in self._session.get_inputs()]
            self._outputs = [self._session.get_outputs()[0].name]
            self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
            self._tokenizer.no_padding()
            self._tokenizer.enable_truncation(self.spec.max_tokens)
            self._warm_up()
        except Exception as error:  # neither library has a narrower base for its errors
            raise ModelError(
                f"The model {self.spec.name!r} cannot be run: {' '.join(str(error).split())[:200]}.",
                "Make it again with `faqmatch export-model`.",
            ) from error

    def _warm_up(self) -> None:
        raise NotImplementedError

    def _run(self, text: str, other: str | None = None) -> Vector:
        encoding = self._tokenizer.encode(text, other)
        rows = np.array([[encoding.ids], [encoding.attention_mask], [encoding.type_ids]], dtype=np.int64)
        feed = {"input_ids": rows[0], "attention_mask": rows[1], "token_type_ids": rows[2]}
        output: Vector = self._session.run(self._outputs, {name: feed[name] for name in self._inputs})[0][0]
        return output


class Encoder(_Model):
    kind = "encoder"

    def _warm_up(self) -> None:
        (self.dimensions,) = self.encode("warm up").shape
        if self.dimensions <= 2:
            raise ValueError("it gives a score, as a cross-encoder does, and not a vector")

    def encode(self, text: str) -> Vector:
        """The text's vector, of length 1."""
        vector = self._run(text)
        if vector.ndim == 2:
            vector = vector[0] if self.spec.pooling == "cls" else vector.sum(axis=0)
        unit: Vector = vector / np.sqrt(vector @ vector)
        return unit

    def encode_many(
        self, texts: Sequence[str], threads: int = 1, advance: Callable[[int], object] | None = None
    ) -> StoredVectors:
        """A row a text. `advance` is told how many more are done, as they are."""
        vectors = np.empty((len(texts), self.dimensions), dtype=np.float16)

        def fill(start: int) -> int:
            part = texts[start : start + _TEXTS_PER_TASK]
            vectors[start : start + len(part)] = [self.encode(text) for text in part]
            return len(part)

        pool = ThreadPoolExecutor(threads)
        try:
            for done in pool.map(fill, range(0, len(texts), _TEXTS_PER_TASK)):
                if advance:
                    advance(done)
        finally:
            pool.shutdown(cancel_futures=True)  # Ctrl-C must not wait for the rest of a large file
        return vectors

    def pieces(self, text: str) -> list[str]:
        """The text's tokens. A word that the encoder knows well is one piece."""
        tokens: list[str] = self._tokenizer.encode(text, add_special_tokens=False).tokens
        return tokens


class CrossEncoder(_Model):
    kind = "cross-encoder"

    def _warm_up(self) -> None:
        self.logit("warm", "up")

    def logit(self, text: str, other: str) -> float:
        """The log odds that the two texts mean the same."""
        return float(self._run(text, other).item())
