"""Quantizes a graph to INT8, by the ranges that a calibrator or the program has given."""

from __future__ import annotations

from typing import Any, Mapping

from ..._packages import Array, np, onnx
from .builder import Graph, attributes_of
from .value import FLOAT, Value

QUANTIZED = ("Conv", "Gemm", "MatMul")
LEVELS = 127


class QuantizingGraph(Graph):
    """Wraps the operands of products in quantize and dequantize, which back ends fuse to INT8."""

    def __init__(self, opset: int, ranges: Mapping[str, float]) -> None:
        super().__init__(opset)
        self._ranges = ranges

    def add(self, proto: Any, scope: Mapping[str, Value]) -> list[Value]:
        if proto.op_type not in QUANTIZED:
            return super().add(proto, scope)
        a, b, *bias = (scope[name] for name in proto.input if name)
        if not (self._peak(a) > 0 and self._peak(b) > 0):
            return super().add(proto, scope)
        op, attributes = proto.op_type, attributes_of(proto)
        gains = None
        if b.weights is not None and b.rank > 1:
            b, gains = _levelled(op, attributes, b.array())
        operands = {"a": self._round(a), "b": self._round(b)}
        (y,) = super().add(onnx.helper.make_node(op, operands, ["y"], **attributes), operands)
        along_channels = [-1, *[1] * (b.rank - 2)] if op == "Conv" else [-1]
        if gains is not None:
            y = self.op("Mul", y, gains.reshape(along_channels))
        if bias and op == "Conv":
            y = self.op("Add", y, self.op("Reshape", bias[0], along_channels))
        elif bias:
            y = self.op("Add", y, self.op("Mul", bias[0], attributes.get("beta", 1.0)))
        return [y]

    def _peak(self, value: Value) -> float:
        if value.dtype != FLOAT:
            return 0
        if value.weights is not None:
            return float(np.abs(value.array()).max(initial=0))
        return self._ranges.get(value.label, 0)

    def _round(self, value: Value) -> Value:
        scale, zero = np.float32(self._peak(value) / LEVELS), np.int8(0)
        return self.op(
            "DequantizeLinear", self.op("QuantizeLinear", value, scale, zero), scale, zero
        )


def _levelled(op: str, attributes: Mapping[str, Any], weights: Array) -> tuple[Value, Array]:
    """Weights whose output channels all peak at 1, and what each channel was divided by.

    With one scale for all, a weak channel would round to zero. ONNX has a scale for each channel
    only from operator set 13 on.
    """
    channel = 0 if op == "Conv" or attributes.get("transB") else weights.ndim - 1
    others = tuple(axis for axis in range(weights.ndim) if axis != channel)
    gains = np.abs(weights).max(others, keepdims=True)
    gains[gains == 0] = 1
    return Value.constant(weights / gains), gains
