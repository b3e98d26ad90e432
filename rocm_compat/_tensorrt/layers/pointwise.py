"""Layers that work on each element by itself."""

from __future__ import annotations

import math
from typing import Any

from ..enums import ActivationType, ElementWiseOperation, ScaleMode, UnaryOperation
from ..foundation import DataType, Weights, plain_int, to_onnx
from ..graph import Graph, GraphError, Value
from ..graph.value import BOOL, FLOAT, FLOATS, INT8, INT32, UINT8
from .base import ILayer, Setting, channel_axis

# The ONNX operators whose names are not TensorRT's in title case.
_OPERATORS = {
    "SUM": "Add",
    "PROD": "Mul",
    "RECIP": "Reciprocal",
    "ISINF": "IsInf",
    "ISNAN": "IsNaN",
}
_ALPHA_AND_BETA = {
    "LEAKY_RELU": (0.01, 0.0),
    "ELU": (1.0, 0.0),
    "SELU": (1.6732632423543772, 1.0507009873554805),
    "SOFTPLUS": (1.0, 1.0),
    "HARD_SIGMOID": (0.2, 0.5),
    "SCALED_TANH": (1.0, 1.0),
    "THRESHOLDED_RELU": (1.0, 0.0),
}


def _operator(member: Any) -> str:
    return str(_OPERATORS.get(member.name, member.name.title().replace("_", "")))


class IActivationLayer(ILayer):
    _kind = "ACTIVATION"
    type = Setting(ActivationType)
    alpha = Setting(float)
    beta = Setting(float)

    def _lower(self, g: Graph, x: Value) -> Value:
        name = self.type.name
        alpha, beta = _ALPHA_AND_BETA.get(name, (0.0, 0.0))
        alpha = alpha if self.alpha is None else self.alpha
        beta = beta if self.beta is None else self.beta
        if name in ("LEAKY_RELU", "ELU", "THRESHOLDED_RELU"):
            return g.op(_operator(self.type), x, alpha=alpha)
        if name == "SELU":
            return g.op("Mul", g.op("Elu", x, alpha=alpha), beta)
        if name == "HARD_SIGMOID":
            return g.op("HardSigmoid", x, alpha=alpha, beta=beta)
        if name == "CLIP":
            return g.op("Clip", x, alpha, beta)
        if name in ("SOFTPLUS", "SCALED_TANH"):
            inner = g.op("Softplus" if name == "SOFTPLUS" else "Tanh", g.op("Mul", x, beta))
            return g.op("Mul", inner, alpha)
        if name == "GELU_ERF":
            gate = g.op("Erf", g.op("Mul", x, math.sqrt(0.5)))
        elif name == "GELU_TANH":
            cubic = g.op("Mul", x, g.op("Add", g.op("Mul", g.op("Mul", x, x), 0.044715), 1))
            gate = g.op("Tanh", g.op("Mul", cubic, math.sqrt(2 / math.pi)))
        else:
            return g.op(_operator(self.type), x)
        return g.op("Mul", g.op("Mul", x, 0.5), g.op("Add", gate, 1))


class IElementWiseLayer(ILayer):
    _kind = "ELEMENTWISE"
    op = Setting(ElementWiseOperation)

    def _lower(self, g: Graph, a: Value, b: Value) -> Value:
        a, b = g.promote(a, b)
        if self.op.name in ("MAX", "MIN") and a.dtype not in FLOATS:
            return g.larger(a, b) if self.op == ElementWiseOperation.MAX else g.smaller(a, b)
        if self.op != ElementWiseOperation.FLOOR_DIV:
            return g.op(_operator(self.op), a, b)
        if a.dtype in FLOATS:
            return g.op("Floor", g.op("Div", a, b))
        return g.op("Div", g.op("Sub", a, g.op("Mod", a, b)), b)


class IUnaryLayer(ILayer):
    _kind = "UNARY"
    op = Setting(UnaryOperation)

    def _lower(self, g: Graph, x: Value) -> Value:
        return g.op(_operator(self.op), g.cast(x, FLOAT) if self.op.name == "ISINF" else x)


class IParametricReLULayer(ILayer):
    _kind = "PARAMETRIC_RELU"

    def _lower(self, g: Graph, x: Value, slopes: Value) -> Value:
        return g.op("PRelu", *g.promote(x, slopes))


class ISelectLayer(ILayer):
    _kind = "SELECT"

    def _lower(self, g: Graph, condition: Value, then: Value, otherwise: Value) -> Value:
        choices = g.promote(then, otherwise)
        if choices[0].dtype != BOOL:
            return g.op("Where", condition, *choices)
        return g.cast(g.op("Where", condition, *(g.cast(c, INT32) for c in choices)), BOOL)


class IScaleLayer(ILayer):
    _kind = "SCALE"
    mode = Setting(ScaleMode)
    shift = Setting(Weights)
    scale = Setting(Weights)
    power = Setting(Weights)
    channel_axis = Setting(plain_int)

    def _lower(self, g: Graph, x: Value) -> Value:
        axis = channel_axis(x) if self.channel_axis is None else self.channel_axis
        shape = x.dims[axis:]
        if self.mode == ScaleMode.CHANNEL:
            shape = shape[:1] + (1,) * len(shape[1:])
        steps = (("Mul", "SCALE", 1), ("Add", "SHIFT", 0), ("Pow", "POWER", 1))
        for op, role, neutral in steps:
            weights = getattr(self, role.lower())
            if (weights != neutral).any() or (weights.size and g.keeps_weights and op != "Pow"):
                uniform = self.mode == ScaleMode.UNIFORM
                operand = self._constant(role, weights, () if uniform else shape)
                if op == "Pow":
                    operand.origin = None  # TensorRT has no role for it
                x = g.op(op, x, g.cast(operand, x.dtype))
        return x


class IIdentityLayer(ILayer):
    _kind = "IDENTITY"
    _converts_to_output_type = True  # before add_cast, this was the way to convert

    def _lower(self, g: Graph, x: Value) -> Value:
        dtype = self._requested_type(x.dtype)
        if self._outputs[0]._binding_type and not self._output_types:
            dtype = to_onnx(self._outputs[0]._binding_type)
        return x if dtype == INT8 and x.dtype in FLOATS else g.cast(x, dtype)


class ICastLayer(ILayer):
    _kind = "CAST"
    to_type = Setting(DataType)

    def _lower(self, g: Graph, x: Value) -> Value:
        return g.cast(x, to_onnx(self.to_type))


class _QuantizationLayer(ILayer):
    axis = Setting(plain_int, -1)
    to_type = Setting(DataType)

    def _convert(self, g: Graph, op: str, x: Value, scale: Value, zero: Value | None) -> Value:
        per_axis = math.prod(scale.dims) > 1
        scale = g.op("Reshape", g.cast(scale, FLOAT), [-1] if per_axis else [])
        zero = g.op("Reshape", zero or g.op("Mul", scale, 0), g.op("Shape", scale))
        zero = g.cast(zero, UINT8 if x.dtype == UINT8 else INT8)
        return g.op(op, x, scale, zero, **({"axis": self.axis} if per_axis else {}))


class IQuantizeLayer(_QuantizationLayer):
    _kind = "QUANTIZE"

    def _lower(self, g: Graph, x: Value, scale: Value, zero: Value | None = None) -> Value:
        if self.to_type not in (None, DataType.INT8):
            raise GraphError(f"only INT8 quantization is supported, not {self.to_type}")
        return self._convert(g, "QuantizeLinear", g.cast(x, FLOAT), scale, zero)


class IDequantizeLayer(_QuantizationLayer):
    _kind = "DEQUANTIZE"

    def _lower(self, g: Graph, x: Value, scale: Value, zero: Value | None = None) -> Value:
        result = self._convert(g, "DequantizeLinear", x, scale, zero)
        return g.cast(result, to_onnx(self.to_type or DataType.FLOAT))
