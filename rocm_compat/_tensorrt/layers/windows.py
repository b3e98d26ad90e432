"""Layers that slide a window: convolution, deconvolution and pooling."""

from __future__ import annotations

from typing import Any, Callable, Sequence

from ..enums import PaddingMode, PoolingType
from ..foundation import Dims, Weights, plain_int
from ..graph import Graph, GraphError, Value
from ..graph.folding import halves, same_pads
from .base import ILayer, Setting

_SAME = (PaddingMode.SAME_UPPER, PaddingMode.SAME_LOWER)
_ROUND_UP = (PaddingMode.EXPLICIT_ROUND_UP, PaddingMode.CAFFE_ROUND_UP)


class _WindowLayer(ILayer):
    _window = Setting(Dims)
    _dilation = Setting(Dims)
    stride = stride_nd = Setting(Dims)
    pre_padding = Setting(Dims)
    post_padding = Setting(Dims)
    padding_mode = Setting(PaddingMode, PaddingMode.EXPLICIT_ROUND_DOWN)

    def _set_padding(self, padding: Sequence[int]) -> None:
        self.pre_padding = self.post_padding = padding

    padding = padding_nd = property(lambda self: self.pre_padding, _set_padding)

    def _start(self, window: Sequence[int]) -> None:
        self._window = window
        self.stride = self._dilation = [1] * len(self._window)
        self.padding = [0] * len(self._window)

    _first_window = property(fset=_start)

    def _spans(self) -> list[int]:
        return [(size - 1) * step + 1 for size, step in zip(self._window, self._dilation)]

    def _pads(self, x: Value) -> tuple[list[int], list[int]] | None:
        """The padding before and after, or None if it depends on a dynamic size."""
        if self.padding_mode not in _SAME:
            return list(self.pre_padding), list(self.post_padding)
        windows = list(zip(self._spans(), self.stride))
        return same_pads(x.dims[2:], windows, self.padding_mode == PaddingMode.SAME_UPPER)

    def _overhang(self, x: Value, pre: list[int], post: list[int]) -> list[int]:
        """How far the last window reaches past the padding, when the output size rounds up."""
        overhang = []
        for size, span, step, before, after in zip(
            x.dims[2:], self._spans(), self.stride, pre, post
        ):
            extra = (span - size - before - after) % step if self.padding_mode in _ROUND_UP else 0
            overhang.append(extra if after + extra < span else 0)
        return overhang

    def _in_batch(self, g: Graph, x: Value, lower: Callable[[Value], Value]) -> Value:
        """ONNX wants exactly one batch dimension, and TensorRT takes any number."""
        spatial = len(self._window)
        settings = (self.stride, self._dilation, self.pre_padding, self.post_padding)
        if any(len(setting) != spatial for setting in settings) or min(self.stride) < 1:
            raise GraphError(f"stride, dilation and padding must each have {spatial} valid sizes")
        batch = x.rank - spatial - 1
        if batch < 0:
            raise GraphError(f"a window of {self._window} does not fit an input of {x.dims}")
        if batch == 1:
            return lower(x)
        y = lower(g.reshape(x, -1, g.sizes(x, batch, x.rank)))
        return g.reshape(y, g.sizes(x, 0, batch), g.sizes(y, 1, y.rank))


class _KernelLayer(_WindowLayer):
    kernel_size = kernel_size_nd = property(lambda self: self._window, _WindowLayer._window.__set__)
    dilation = dilation_nd = property(lambda self: self._dilation, _WindowLayer._dilation.__set__)
    num_output_maps = Setting(plain_int)
    num_groups = Setting(plain_int, 1)
    kernel = Setting(Weights)
    bias = Setting(Weights)

    def _lower(self, g: Graph, x: Value, kernel: Any = None, bias: Any = None) -> Value:
        if self.num_groups < 1 or self.num_output_maps % self.num_groups:
            raise GraphError(f"{self.num_groups} groups do not divide {self.num_output_maps} maps")
        if bias is None and self.bias.size:
            bias = self._constant("BIAS", self.bias, [self.num_output_maps])

        def lower(x: Value) -> Value:
            weights = kernel or self._constant("KERNEL", self.kernel, self._kernel_shape(x.dims[1]))
            return self._convolve(
                g,
                x,
                g.cast(weights, x.dtype),
                *([g.cast(bias, x.dtype)] if bias else []),
                kernel_shape=list(self._window),
                strides=list(self.stride),
                dilations=list(self._dilation),
                group=self.num_groups,
            )

        return self._in_batch(g, x, lower)

    def _kernel_shape(self, channels: int) -> list[int]:
        raise NotImplementedError

    def _convolve(self, g: Graph, x: Value, *weights: Value, **attributes: Any) -> Value:
        raise NotImplementedError


class IConvolutionLayer(_KernelLayer):
    _kind = "CONVOLUTION"

    def _kernel_shape(self, channels: int) -> list[int]:
        return [self.num_output_maps, channels // self.num_groups, *self._window]

    def _convolve(self, g: Graph, x: Value, *weights: Value, **attributes: Any) -> Value:
        pads = self._pads(x)
        if pads is None:
            return g.op("Conv", x, *weights, auto_pad=self.padding_mode.name, **attributes)
        if self.padding_mode in _ROUND_UP and -1 in x.dims[2:]:
            raise GraphError("a convolution that rounds up needs a fixed height and width")
        post = [after + extra for after, extra in zip(pads[1], self._overhang(x, *pads))]
        return g.op("Conv", x, *weights, pads=pads[0] + post, **attributes)


class IDeconvolutionLayer(_KernelLayer):
    _kind = "DECONVOLUTION"

    def _kernel_shape(self, channels: int) -> list[int]:
        return [channels, self.num_output_maps // self.num_groups, *self._window]

    def _convolve(self, g: Graph, x: Value, *weights: Value, **attributes: Any) -> Value:
        pre, post = list(self.pre_padding), list(self.post_padding)
        if self.padding_mode in _SAME:
            totals = [span - step for span, step in zip(self._spans(), self.stride)]
            pre, post = halves(totals, self.padding_mode == PaddingMode.SAME_UPPER)
        # Padding crops the result. Done as a step of its own, it may be uneven or negative.
        if pre == post and min(pre) >= 0:
            return g.op("ConvTranspose", x, *weights, pads=pre + post, **attributes)
        y = g.op("ConvTranspose", x, weights[0], **attributes)
        y = pad(g, y, [-size for size in pre], [-size for size in post])
        return g.op("Add", y, g.reshape(weights[1], -1, *[1] * len(pre))) if weights[1:] else y


class IPoolingLayer(_WindowLayer):
    _kind = "POOLING"
    type = Setting(PoolingType)
    window_size = window_size_nd = property(lambda self: self._window, _WindowLayer._window.__set__)
    average_count_excludes_padding = Setting(bool, True)
    blend_factor = Setting(float, 0.0)

    def _lower(self, g: Graph, x: Value) -> Value:
        def pool(op: str) -> Value:
            return self._in_batch(g, x, lambda batch: self._pool(g, op, batch))

        if self.type != PoolingType.MAX_AVERAGE_BLEND:
            return pool("MaxPool" if self.type == PoolingType.MAX else "AveragePool")
        most = g.op("Mul", pool("MaxPool"), 1 - self.blend_factor)
        return g.op("Add", most, g.op("Mul", pool("AveragePool"), self.blend_factor))

    def _pool(self, g: Graph, op: str, x: Value) -> Value:
        options: dict[str, Any] = {"kernel_shape": list(self._window), "strides": list(self.stride)}
        counts_padding = op == "AveragePool" and not self.average_count_excludes_padding
        if counts_padding:
            options["count_include_pad"] = 1
        pads = self._pads(x)
        if pads is None:
            return g.op(op, x, auto_pad=self.padding_mode.name, **options)
        pre, post = pads
        if -1 in x.dims[2:]:
            rounds_up = int(self.padding_mode in _ROUND_UP)
            return g.op(op, x, pads=pre + post, ceil_mode=rounds_up, **options)
        overhang = self._overhang(x, pre, post)
        if counts_padding and any(overhang):
            # The padding counts, but the overhang does not.
            x, options["count_include_pad"] = pad(g, x, pre, post), 0
            pre = post = [0] * len(pre)
        return g.op(op, x, pads=pre + [a + b for a, b in zip(post, overhang)], **options)


class IPaddingLayer(ILayer):
    _kind = "PADDING"
    pre_padding = pre_padding_nd = Setting(Dims)
    post_padding = post_padding_nd = Setting(Dims)

    def _lower(self, g: Graph, x: Value) -> Value:
        return pad(g, x, list(self.pre_padding), list(self.post_padding))


def pad(g: Graph, x: Value, pre: list[int], post: list[int]) -> Value:
    """Adds zeros around the last axes. A negative size crops."""
    if min(pre + post) < 0:
        starts = [max(0, -size) for size in pre]
        ends = [size if size < 0 else 2**31 - 1 for size in post]
        x = g.op("Slice", x, starts, ends, list(range(x.rank - len(pre), x.rank)))
    if max(pre + post) <= 0:
        return x
    outer = [0] * (x.rank - len(pre))
    return g.op("Pad", x, [max(0, size) for size in outer + pre + outer + post])
