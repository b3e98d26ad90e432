"""Layers that make tensors, or rearrange them."""

from __future__ import annotations

from typing import Any

from ..enums import FillOperation
from ..foundation import IS_BEFORE_10, DataType, Dims, Permutation, Weights, plain_int, to_onnx
from ..graph import Graph, Value
from ..graph.value import FLOAT, INT32, INT64
from .base import ILayer, Setting, channel_axis


class IConstantLayer(ILayer):
    _kind = "CONSTANT"
    shape = Setting(Dims)
    weights = Setting(Weights)

    def _lower(self, g: Graph) -> Value:
        return self._constant("CONSTANT", self.weights, self.shape)


class IFillLayer(ILayer):
    _kind = "FILL"
    shape = Setting(Dims)
    operation = Setting(FillOperation)
    alpha = Setting(float, 0.0)
    beta = Setting(float, 1.0)
    to_type = Setting(DataType)

    def _lower(self, g: Graph, shape: Any = None, alpha: Any = None, beta: Any = None) -> Value:
        sizes = g.cast(shape, INT64) if shape else g.constant(list(self.shape))
        alpha, beta = g.promote(
            alpha or g.constant(self.alpha, FLOAT), beta or g.constant(self.beta, FLOAT)
        )
        if self.operation == FillOperation.LINSPACE:
            rank = len(sizes.elements())
            result, steps = alpha, g.op("Expand", beta, [rank])
            for axis in range(rank):
                index = g.cast(g.arange(g.part(sizes, axis, axis + 1)), alpha.dtype)
                offsets = g.op("Mul", index, g.part(steps, axis, axis + 1))
                result = g.op("Add", result, g.unsqueeze(offsets, range(1, rank - axis)))
        else:
            uniform = self.operation == FillOperation.RANDOM_UNIFORM
            op = "RandomUniformLike" if uniform else "RandomNormalLike"
            noise = g.cast(g.op(op, g.op("ConstantOfShape", sizes)), alpha.dtype)
            spread = g.op("Sub", beta, alpha) if uniform else beta
            result = g.op("Add", g.op("Mul", noise, spread), alpha)
        dtype = to_onnx(self.to_type) if self.to_type else result.dtype
        return g.cast(result, self._requested_type(dtype))


class IShapeLayer(ILayer):
    _kind = "SHAPE"

    def _lower(self, g: Graph, x: Value) -> Value:
        return g.cast(g.op("Shape", x), INT32 if IS_BEFORE_10 else INT64)


class IShuffleLayer(ILayer):
    _kind = "SHUFFLE"
    first_transpose = Setting(Permutation, Permutation(range(Dims.MAX_DIMS)))
    reshape_dims = Setting(Dims)
    second_transpose = Setting(Permutation, Permutation(range(Dims.MAX_DIMS)))
    zero_is_placeholder = Setting(bool, True)

    def _lower(self, g: Graph, x: Value, shape: Value | None = None) -> Value:
        x = _transpose(g, x, self.first_transpose)
        if shape or self.reshape_dims is not None:
            sizes = g.cast(shape, INT64) if shape else list(self.reshape_dims)
            literal_zeros = not self.zero_is_placeholder and g.opset >= 14
            x = g.op("Reshape", x, sizes, **({"allowzero": 1} if literal_zeros else {}))
        return _transpose(g, x, self.second_transpose)


def _transpose(g: Graph, x: Value, permutation: Permutation) -> Value:
    order = list(permutation[: x.rank])
    return x if order == list(range(len(order))) else g.op("Transpose", x, perm=order)


class ISqueezeLayer(ILayer):
    _kind = "SQUEEZE"

    def _lower(self, g: Graph, x: Value, axes: Value) -> Value:
        return g.squeeze(x, axes.elements())


class IUnsqueezeLayer(ILayer):
    _kind = "UNSQUEEZE"

    def _lower(self, g: Graph, x: Value, axes: Value) -> Value:
        return g.unsqueeze(x, axes.elements())


class IConcatenationLayer(ILayer):
    _kind = "CONCATENATION"
    axis = Setting(plain_int)

    def _lower(self, g: Graph, *inputs: Value) -> Value:
        axis = channel_axis(inputs[0]) if self.axis is None else self.axis
        return g.op("Concat", *g.promote(*inputs), axis=axis)
