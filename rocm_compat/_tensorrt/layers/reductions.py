"""Layers that combine the elements along some axes."""

from __future__ import annotations

from ..enums import CumulativeOperation, ReduceOperation, TopKOperation
from ..foundation import DataType, plain_int, to_onnx
from ..graph import Graph, Value
from ..graph.value import FLOAT, INT64
from .base import ILayer, Setting, axes_of, channel_axis, only_axis


class IReduceLayer(ILayer):
    _kind = "REDUCE"
    op = Setting(ReduceOperation)
    axes = Setting(plain_int)
    keep_dims = Setting(bool)

    def _lower(self, g: Graph, x: Value) -> Value:
        op = "ReduceMean" if self.op == ReduceOperation.AVG else "Reduce" + self.op.name.title()
        return g.op(op, x, axes=axes_of(self.axes, x), keepdims=int(self.keep_dims))


class ISoftMaxLayer(ILayer):
    _kind = "SOFTMAX"
    axes = Setting(plain_int)

    def _lower(self, g: Graph, x: Value) -> Value:
        axis = channel_axis(x) if self.axes is None else only_axis(self.axes, x)
        if g.opset >= 13 or axis == x.rank - 1:
            return g.op("Softmax", x, axis=axis)
        # Before operator set 13, Softmax took in every axis from the given one on.
        swap = list(range(x.rank))
        swap[axis], swap[-1] = swap[-1], swap[axis]
        last = g.op("Softmax", g.op("Transpose", x, perm=swap), axis=x.rank - 1)
        return g.op("Transpose", last, perm=swap)


class ITopKLayer(ILayer):
    _kind = "TOPK"
    _output_count = 2
    op = Setting(TopKOperation)
    k = Setting(plain_int)
    indices_type = Setting(DataType)
    axes = Setting(plain_int)

    def _lower(self, g: Graph, x: Value, k: Value | None = None) -> list[Value]:
        count = g.reshape(g.cast(k, INT64), 1) if k else [self.k]
        axis, largest = only_axis(self.axes, x), int(self.op == TopKOperation.MAX)
        values, indices = g.op_with_outputs("TopK", 2, x, count, axis=axis, largest=largest)
        return [values, g.cast(indices, to_onnx(self.indices_type))]


class ICumulativeLayer(ILayer):
    _kind = "CUMULATIVE"
    op = Setting(CumulativeOperation)
    exclusive = Setting(bool)
    reverse = Setting(bool)

    def _lower(self, g: Graph, x: Value, axis: Value) -> Value:
        return g.op("CumSum", x, axis, exclusive=int(self.exclusive), reverse=int(self.reverse))


class INormalizationLayer(ILayer):
    _kind = "NORMALIZATION"
    axes = Setting(plain_int)
    epsilon = Setting(float, 1e-5)
    num_groups = Setting(plain_int, 1)
    compute_precision = Setting(DataType, DataType.FLOAT)

    def _lower(self, g: Graph, x: Value, scale: Value, bias: Value) -> Value:
        y, axes, groups = g.cast(x, FLOAT), axes_of(self.axes, x), self.num_groups
        if groups > 1:
            y, axes = g.reshape(y, 0, groups, -1), [2]
        y = g.op("Sub", y, g.op("ReduceMean", y, axes=axes))
        variance = g.op("ReduceMean", g.op("Mul", y, y), axes=axes)
        y = g.op("Div", y, g.op("Sqrt", g.op("Add", variance, self.epsilon)))
        if groups > 1 and scale.dims[1:2] == (groups,):
            scale, bias = g.reshape(scale, groups, 1), g.reshape(bias, groups, 1)
        elif groups > 1:
            y = g.op("Reshape", y, g.op("Shape", x))
        y = g.op("Add", g.op("Mul", y, g.cast(scale, FLOAT)), g.cast(bias, FLOAT))
        return g.cast(g.op("Reshape", y, g.op("Shape", x)) if groups > 1 else y, x.dtype)


class ILRNLayer(ILayer):
    _kind = "LRN"
    window_size = Setting(plain_int)
    alpha = Setting(float)
    beta = Setting(float)
    k = Setting(float)

    def _lower(self, g: Graph, x: Value) -> Value:
        added = range(4 - x.rank)
        options = {"size": self.window_size, "alpha": self.alpha, "beta": self.beta, "bias": self.k}
        return g.squeeze(g.op("LRN", g.unsqueeze(x, added), **options), added)
