"""Writes ONNX graphs whose matrix products run in 8 bits."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import DTypeLike, NDArray
from onnx import helper, numpy_helper

Operand = str | NDArray[Any] | np.generic
RUNTIME_DOMAIN = "com.microsoft"
RUNTIME_OPERATORS = {
    "DynamicQuantizeLSTM",
    "Gelu",
    "GroupQueryAttention",
    "MultiHeadAttention",
}
# GELU never falls below -0.17, so nearly all of its 8 bits can go to positive values.
GELU_ZERO, GELU_DEPTH = 32, 0.17


def ints(*values: int) -> NDArray[np.int64]:
    return np.array(values, np.int64)


@dataclass(frozen=True)
class Quantized:
    """A tensor equal to `(values - zero) * scale`: a number, or a tensor with one for each row."""

    values: str
    scale: str | float
    zero: int = 128


class GraphBuilder:
    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []
        self._inputs: list[onnx.ValueInfoProto] = []
        self._outputs: list[onnx.ValueInfoProto] = []

    def input(self, name: str, dtype: DTypeLike, shape: list[int | str]) -> str:
        self._inputs.append(helper.make_tensor_value_info(name, _element_type(dtype), shape))
        return name

    def output(self, name: str, dtype: DTypeLike, value: str | None = None) -> None:
        """Expose `value` as `name`, or the tensor that a node already wrote under that name."""
        if value:
            self._nodes.append(helper.make_node("Identity", [value], [name]))
        self._outputs.append(helper.make_tensor_value_info(name, _element_type(dtype), None))

    def op(self, kind: str, *operands: Operand, also: tuple[str, ...] = (), **attrs: Any) -> str:
        """Add a node and return its first output; `also` names any further ones."""
        name = f"{kind}_{len(self._nodes)}"
        domain = RUNTIME_DOMAIN if kind in RUNTIME_OPERATORS else ""
        inputs = [x if isinstance(x, str) else self._constant(x) for x in operands]
        self._nodes.append(helper.make_node(kind, inputs, [name, *also], domain=domain, **attrs))
        return name

    def peak(self, x: str, axis: int) -> str:
        """The largest magnitude along an axis, never zero."""
        return self.op(
            "Max", self.op("ReduceMax", self.op("Abs", x), axes=[axis]), np.float32(1e-6)
        )

    def quantize(self, x: str, zero: int = 128) -> Quantized:
        """Scale each row by its own peak.

        One scale for the whole tensor would let a model's few huge activations flatten the rest,
        and would make a result depend on what else is in the batch.
        """
        if zero == GELU_ZERO:
            # In a row with no large value, it is the negative ones that have to fit.
            least = np.float32(GELU_DEPTH / zero * (255 - zero))
            peak = self.op("Max", self.op("ReduceMax", x, axes=[-1]), least)
        else:
            peak = self.peak(x, -1)
        scale = self.op("Div", peak, np.float32(255 - zero))
        values = self.op("QuantizeLinear", self.op("Div", x, scale), np.float32(1), np.uint8(zero))
        return Quantized(values, scale, zero)

    def linear(self, x: Quantized, weight: NDArray[Any], bias: NDArray[Any] | None = None) -> str:
        """Spelled so that ONNX Runtime and OpenVINO both make one 8-bit product of it."""
        weight_scale = (np.maximum(np.abs(weight).max(axis=1), 1e-9) / 127).astype(np.float32)
        packed = np.round(weight / weight_scale[:, None]).astype(np.int8).T
        zeros = np.zeros(len(weight), np.int8)
        fixed_scale = np.float32(1 if isinstance(x.scale, str) else x.scale)
        product = self.op(
            "MatMul",
            self.op("DequantizeLinear", x.values, fixed_scale, np.uint8(x.zero)),
            self.op("DequantizeLinear", packed, weight_scale, zeros, axis=1),
        )
        if isinstance(x.scale, str):
            product = self.op("Mul", product, x.scale)
        return product if bias is None else self.op("Add", product, bias.astype(np.float32))

    def save(self, path: Path) -> None:
        graph = helper.make_graph(
            self._nodes, path.stem, self._inputs, self._outputs, self._constants
        )
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(RUNTIME_DOMAIN, 1)]
        onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=9), path)

    def _constant(self, value: NDArray[Any] | np.generic) -> str:
        name = f"constant_{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name


def _element_type(dtype: DTypeLike) -> int:
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
