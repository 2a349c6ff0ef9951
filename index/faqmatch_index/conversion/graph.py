"""Writes an ONNX graph from the layers of a transformer, with ONNX Runtime's fused operators."""

from collections.abc import Callable, Iterable
from itertools import count
from typing import IO, Any

import numpy as np
import onnx
from numpy.typing import ArrayLike, NDArray
from onnx import TensorProto, helper, numpy_helper

from faqmatch_index.conversion.checkpoint import Floats
from faqmatch_index.model_folder import WEIGHTS

_RUNTIME = "com.microsoft"
_RUNTIME_OPERATORS = {"DynamicQuantizeMatMul", "FastGelu", "Gelu", "MultiHeadAttention", "RotaryEmbedding"}
_ACTIVATIONS = {"gelu": "Gelu", "gelu_new": "FastGelu", "relu": "Relu", "tanh": "Tanh", "sigmoid": "Sigmoid"}
_LARGEST_INLINE_TENSOR = 1024
_ALIGNMENT = 64
_LARGEST_WEIGHT = 63  # Weights use 7 bits, because 8 can overflow on processors without VNNI.


class Graph:
    """Values are named by strings, as in ONNX. Large tensors go straight to `weights_file`, to keep memory low."""

    def __init__(self, weights_file: IO[bytes], model: onnx.ModelProto | None = None) -> None:
        """Start an empty graph, or continue `model`."""
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME, 1)]
        self.model = model or helper.make_model(helper.make_graph([], "", [], []), opset_imports=versions, ir_version=8)
        self.model.graph.name = self.model.graph.name or "faqmatch"
        self._weights_file = weights_file
        self._names = (f"faqmatch/{number}" for number in count())

    def input(self, name: str) -> str:
        self.model.graph.input.append(helper.make_tensor_value_info(name, TensorProto.INT64, [1, "tokens"]))
        return name

    def finish(self, output: str) -> onnx.ModelProto:
        del self.model.graph.output[:]
        self.model.graph.output.append(helper.make_tensor_value_info(output, TensorProto.FLOAT, [1, None]))
        return self.model

    def node(self, operator: str, *inputs: str | ArrayLike | None, **attributes: Any) -> str:
        """Add an operator. An input is a value's name, a constant, or None for one that is left out."""
        return self._add(operator, inputs, 1, attributes)[0]

    def split(self, value: str, *sizes: int) -> list[str]:
        return self._add("Split", (value, sizes), len(sizes), {"axis": -1})

    def choice(self, condition: str, value: str, otherwise: Callable[[], str]) -> str:
        """`value` if the condition holds. The operators that `otherwise` adds run only if it does not."""

        def branch(build: Callable[[], str]) -> onnx.GraphProto:
            nodes = self.model.graph.node
            start, output = len(nodes), helper.make_tensor_value_info(build(), TensorProto.FLOAT, None)
            graph = helper.make_graph(nodes[start:], output.name, [], [output])
            del nodes[start:]
            return graph

        same = branch(lambda: self.node("Identity", value))
        return self.node("If", condition, then_branch=same, else_branch=branch(otherwise))

    def constant(self, value: ArrayLike) -> str:
        array = np.asarray(value)
        return self._tensor([array.astype(np.float32) if array.dtype.kind == "f" else array])

    def embedding(self, table: Iterable[Floats], ids: str) -> str:
        """Look up rows of a table that is stored in int8, with a scale for each row."""
        scales: list[Floats] = []

        def quantize(part: Floats) -> NDArray[np.int8]:
            integers, part_scales = _quantized(part, 127)
            scales.append(part_scales)
            return integers

        rows = self.node("Cast", self.node("Gather", self._tensor(map(quantize, table)), ids), to=TensorProto.FLOAT)
        return self.node("Mul", rows, self.node("Gather", np.concatenate(scales), ids))

    def linear(self, value: str, weight: Floats, bias: Floats | None, *, per_token: bool = False) -> str:
        """An int8 linear layer.

        The input gets one scale in all, or with `per_token` one for each token. That is for inputs in which a few
        tokens have far larger values than the others, which would otherwise be rounded to nothing.
        """
        integers, scales = _quantized(weight, _LARGEST_WEIGHT)
        if not per_token:
            return self.node("DynamicQuantizeMatMul", value, integers.T, scales[:, 0], None, bias)
        largest = self.node("Max", self.node("ReduceMax", self.node("Abs", value), axes=[-1]), 1e-12)
        scaled = self.node("DynamicQuantizeMatMul", self.node("Div", value, largest), integers.T, scales[:, 0])
        product = self.node("Mul", scaled, largest)
        return product if bias is None else self.node("Add", product, bias)

    def product_with_columns(self, value: str, matrices: Floats, start: str, end: str) -> str:
        """An int8 product with a range of the columns of each of a stack of matrices."""
        sliced = (self.node("Slice", one, start, end, [2]) for one in _quantized(matrices, _LARGEST_WEIGHT))
        return self.node("DynamicQuantizeMatMul", value, *sliced)

    def float_linear(self, value: str, weight: Floats, bias: Floats | None) -> str:
        product = self.node("MatMul", value, weight.T)
        return product if bias is None else self.node("Add", product, bias)

    def activation(self, value: str, name: str) -> str:
        if name in ("silu", "swish"):
            return self.node("Mul", value, self.node("Sigmoid", value))
        if name not in (*_ACTIVATIONS, "identity"):
            raise NotImplementedError(f"the activation {name!r}")
        return value if name == "identity" else self.node(_ACTIVATIONS[name], value)

    def first_token(self, states: str) -> str:
        """The states of the first token alone, still with the axis of tokens."""
        return self.node("Slice", states, [0], [1], [1])

    def _add(self, operator: str, inputs: Iterable[Any], outputs: int, attributes: dict[str, Any]) -> list[str]:
        sources = ["" if item is None else item if isinstance(item, str) else self.constant(item) for item in inputs]
        # ONNX Runtime crashes on some operators whose last input is named but empty.
        while not sources[-1]:
            sources.pop()
        results = [next(self._names) for _ in range(outputs)]
        domain = _RUNTIME if operator in _RUNTIME_OPERATORS else None
        self.model.graph.node.append(helper.make_node(operator, sources, results, domain=domain, **attributes))
        return results

    def _tensor(self, parts: Iterable[NDArray[Any]]) -> str:
        """Add the tensor whose rows are those of `parts`."""
        tensor = self.model.graph.initializer.add()
        if isinstance(parts, list) and parts[0].nbytes <= _LARGEST_INLINE_TENSOR:
            tensor.CopyFrom(numpy_helper.from_array(parts[0]))
        else:
            self._weights_file.write(bytes(-self._weights_file.tell() % _ALIGNMENT))
            offset, rows = self._weights_file.tell(), 0
            for part in parts:
                self._weights_file.write(part.tobytes())
                rows += len(part)
            tensor.data_type = helper.np_dtype_to_tensor_dtype(part.dtype)
            tensor.dims.extend([rows, *part.shape[1:]])
            tensor.data_location = TensorProto.EXTERNAL
            for key, value in ("location", WEIGHTS), ("offset", offset), ("length", self._weights_file.tell() - offset):
                tensor.external_data.add(key=key, value=str(value))
        tensor.name = name = next(self._names)
        return name


def _quantized(matrix: Floats, largest: int) -> tuple[NDArray[np.int8], Floats]:
    """Integers up to `largest`, and their scales, each of which holds along the second axis."""
    scales = np.maximum(np.abs(matrix).max(axis=1, keepdims=True), np.float32(1e-12)) / np.float32(largest)
    return np.rint(matrix / scales).astype(np.int8), scales
