"""Layers that pick elements by position."""

from __future__ import annotations

from typing import Any

from ..enums import GatherMode, SampleMode, ScatterMode
from ..foundation import Dims, plain_int
from ..graph import Graph, GraphError, Value
from ..graph.value import INT32, INT64
from .base import ILayer, Setting


class ISliceLayer(ILayer):
    _kind = "SLICE"
    start = Setting(Dims)
    shape = Setting(Dims)
    stride = Setting(Dims)
    axes = Setting(Dims)
    mode = Setting(SampleMode, SampleMode.STRICT_BOUNDS)

    def _lower(self, g: Graph, x: Value, *tensors: Any) -> Value:
        *dynamic, fill, axes_tensor = [*tensors, *[None] * 5][:5]
        vectors = [
            g.cast(tensor, INT64) if tensor else g.constant(list(setting))
            for tensor, setting in zip(dynamic, (self.start, self.shape, self.stride))
        ]
        axes = axes_tensor.elements() if axes_tensor else self.axes or range(x.rank)
        if any(vector.dims != (len(axes),) for vector in vectors):
            raise GraphError(f"start, shape and stride must each have {len(axes)} sizes")
        for index, axis in enumerate(axes):
            start, size, stride = (g.part(vector, index, index + 1) for vector in vectors)
            x = self._slice_axis(g, x, axis % x.rank, start, size, stride, fill)
        return x

    def _slice_axis(
        self, g: Graph, x: Value, axis: int, start: Value, size: Value, stride: Value, fill: Any
    ) -> Value:
        first, count, step = (value.elements()[0] for value in (start, size, stride))
        extent, inside = x.dims[axis], self.mode == SampleMode.STRICT_BOUNDS
        if None not in (first, count, step) and extent >= 0:
            if (first, count, step) == (0, extent, 1):
                return x
            fits = count == 0 or (0 <= first < extent and 0 <= first + (count - 1) * step < extent)
            if count < 0 or (inside and not fits):
                raise GraphError(
                    f"{count} elements from {first} in steps of {step} "
                    f"do not fit axis {axis} of {x.dims}"
                )
            inside = fits
        if inside and step is not None and step > 0:
            end = g.op("Add", start, g.op("Mul", size, stride))
            result = g.op("Slice", x, start, end, [axis], stride)
            if result.node:  # ONNX forgets every size when one bound is dynamic
                result.shape = (*x.dims[:axis], -1 if count is None else count, *x.dims[axis + 1 :])
            return result
        wanted = g.op("Add", start, g.op("Mul", g.arange(size), stride))
        index = wanted if inside else self._bring_inside(g, wanted, g.sizes(x, axis))
        result = g.op("Gather", x, index, axis=axis)
        if inside or self.mode != SampleMode.FILL:
            return result
        is_inside = g.unsqueeze(g.op("Equal", wanted, index), range(1, x.rank - axis))
        return g.op("Where", is_inside, result, g.cast(fill, x.dtype) if fill else 0)

    def _bring_inside(self, g: Graph, index: Value, extent: Value) -> Value:
        if self.mode == SampleMode.WRAP:
            return g.op("Mod", index, extent)
        last = g.op("Sub", extent, 1)
        if self.mode == SampleMode.REFLECT:
            period = g.larger(g.op("Mul", last, 2), 1)
            return g.op("Sub", last, g.op("Abs", g.op("Sub", g.op("Mod", index, period), last)))
        return g.smaller(g.larger(index, 0), last)


class IGatherLayer(ILayer):
    _kind = "GATHER"
    axis = Setting(plain_int, 0)
    mode = Setting(GatherMode, GatherMode.DEFAULT)
    num_elementwise_dims = Setting(plain_int, 0)

    def _lower(self, g: Graph, x: Value, indices: Value) -> Value:
        indices, batch = g.cast(indices, INT64), self.num_elementwise_dims
        if self.mode == GatherMode.ELEMENT:
            return g.op("GatherElements", x, indices, axis=self.axis)
        if self.mode == GatherMode.ND:
            return g.op("GatherND", x, indices, **({"batch_dims": batch} if batch else {}))
        if not batch:
            return g.op("Gather", x, indices, axis=self.axis)
        if self.axis < batch:
            raise GraphError("the axis must come after the num_elementwise_dims")
        if set(indices.dims[:batch]) == {1}:  # the same indices for every sample
            return g.op("Gather", x, g.squeeze(indices, range(batch)), axis=self.axis)
        # GatherND takes the axis that follows the batch, so the axes between them are moved back.
        between, added = range(batch, self.axis), indices.rank - batch
        order = [*range(batch), self.axis, *between, *range(self.axis + 1, x.rank)]
        x = g.op("Transpose", x, perm=order)
        y = g.op("GatherND", x, g.unsqueeze(indices, [indices.rank]), batch_dims=batch)
        order = [*range(batch), *(axis + added for axis in between), *range(batch, batch + added)]
        return g.op("Transpose", y, perm=[*order, *range(len(order), y.rank)])


class IScatterLayer(ILayer):
    _kind = "SCATTER"
    axis = Setting(plain_int, 0)
    mode = Setting(ScatterMode)

    def _lower(self, g: Graph, x: Value, indices: Value, updates: Value) -> Value:
        inputs = x, g.cast(indices, INT64), g.cast(updates, x.dtype)
        if self.mode == ScatterMode.ND:
            return g.op("ScatterND", *inputs)
        return g.op("ScatterElements", *inputs, axis=self.axis)


class IOneHotLayer(ILayer):
    _kind = "ONE_HOT"
    axis = Setting(plain_int)

    def _lower(self, g: Graph, indices: Value, values: Value, depth: Value) -> Value:
        axis, count = self.axis % (indices.rank + 1), g.cast(depth, INT64)
        classes = g.unsqueeze(g.arange(count), range(1, indices.rank + 1 - axis))
        indices = g.unsqueeze(g.cast(indices, INT64), [axis])
        indices = g.op("Where", g.op("Less", indices, 0), g.op("Add", indices, count), indices)
        off, on = g.part(values, 0, 1), g.part(values, 1, 2)
        return g.op("Where", g.op("Equal", indices, classes), on, off)


class INonZeroLayer(ILayer):
    _kind = "NON_ZERO"

    def _lower(self, g: Graph, x: Value) -> Value:
        return g.cast(g.op("NonZero", x), INT32)
