"""A network's `add_*` methods, with TensorRT's names for their parameters."""

from __future__ import annotations

from typing import Any, Sequence

from ..enums import GatherMode
from ..foundation import DataType
from . import detection, indexing, linear, loops, pointwise, reductions, sampling, shapes, windows
from .base import ITensor, LayerList

Sizes = Sequence[int]


class LayerAdder(LayerList):
    """INetworkDefinition borrows these methods. `_parts.NETWORK_METHODS` must list each one."""

    def add_activation(self, input: ITensor, type: Any) -> pointwise.IActivationLayer:
        return self._add(pointwise.IActivationLayer, [input], type=type)

    def add_elementwise(
        self, input1: ITensor, input2: ITensor, op: Any
    ) -> pointwise.IElementWiseLayer:
        return self._add(pointwise.IElementWiseLayer, [input1, input2], op=op)

    def add_unary(self, input: ITensor, op: Any) -> pointwise.IUnaryLayer:
        return self._add(pointwise.IUnaryLayer, [input], op=op)

    def add_parametric_relu(
        self, input: ITensor, slopes: ITensor
    ) -> pointwise.IParametricReLULayer:
        return self._add(pointwise.IParametricReLULayer, [input, slopes])

    def add_select(
        self, condition: ITensor, then_input: ITensor, else_input: ITensor
    ) -> pointwise.ISelectLayer:
        return self._add(pointwise.ISelectLayer, [condition, then_input, else_input])

    def add_scale(
        self, input: ITensor, mode: Any, shift: Any = None, scale: Any = None, power: Any = None
    ) -> pointwise.IScaleLayer:
        kind = pointwise.IScaleLayer
        return self._add(kind, [input], mode=mode, shift=shift, scale=scale, power=power)

    def add_scale_nd(
        self,
        input: ITensor,
        mode: Any,
        shift: Any = None,
        scale: Any = None,
        power: Any = None,
        channel_axis: int = 1,
    ) -> pointwise.IScaleLayer:
        layer = self.add_scale(input, mode, shift, scale, power)
        layer.channel_axis = channel_axis
        return layer

    def add_identity(self, input: ITensor) -> pointwise.IIdentityLayer:
        return self._add(pointwise.IIdentityLayer, [input])

    def add_cast(self, input: ITensor, to_type: DataType) -> pointwise.ICastLayer:
        return self._add(pointwise.ICastLayer, [input], to_type=to_type)

    def add_quantize(
        self, input: ITensor, scale: ITensor, output_type: DataType = DataType.INT8
    ) -> pointwise.IQuantizeLayer:
        return self._add(pointwise.IQuantizeLayer, [input, scale], to_type=output_type)

    def add_dequantize(
        self, input: ITensor, scale: ITensor, output_type: DataType = DataType.FLOAT
    ) -> pointwise.IDequantizeLayer:
        return self._add(pointwise.IDequantizeLayer, [input, scale], to_type=output_type)

    def add_convolution_nd(
        self,
        input: ITensor,
        num_output_maps: int,
        kernel_shape: Sizes,
        kernel: Any,
        bias: Any = None,
    ) -> windows.IConvolutionLayer:
        settings = {"num_output_maps": num_output_maps, "kernel": kernel, "bias": bias}
        return self._add(windows.IConvolutionLayer, [input], _first_window=kernel_shape, **settings)

    def add_deconvolution_nd(
        self,
        input: ITensor,
        num_output_maps: int,
        kernel_shape: Sizes,
        kernel: Any,
        bias: Any = None,
    ) -> windows.IDeconvolutionLayer:
        kind = windows.IDeconvolutionLayer
        settings = {"num_output_maps": num_output_maps, "kernel": kernel, "bias": bias}
        return self._add(kind, [input], _first_window=kernel_shape, **settings)

    def add_pooling_nd(
        self, input: ITensor, type: Any, window_size: Sizes
    ) -> windows.IPoolingLayer:
        return self._add(windows.IPoolingLayer, [input], type=type, _first_window=window_size)

    def add_padding_nd(
        self, input: ITensor, pre_padding: Sizes, post_padding: Sizes
    ) -> windows.IPaddingLayer:
        kind = windows.IPaddingLayer
        return self._add(kind, [input], pre_padding=pre_padding, post_padding=post_padding)

    add_convolution = add_convolution_nd
    add_deconvolution = add_deconvolution_nd
    add_pooling = add_pooling_nd
    add_padding = add_padding_nd

    def add_matrix_multiply(
        self, input0: ITensor, op0: Any, input1: ITensor, op1: Any
    ) -> linear.IMatrixMultiplyLayer:
        return self._add(linear.IMatrixMultiplyLayer, [input0, input1], op0=op0, op1=op1)

    def add_fully_connected(
        self, input: ITensor, num_outputs: int, kernel: Any, bias: Any = None
    ) -> linear.IFullyConnectedLayer:
        kind = linear.IFullyConnectedLayer
        return self._add(kind, [input], num_output_channels=num_outputs, kernel=kernel, bias=bias)

    def add_einsum(self, inputs: Sequence[ITensor], equation: str) -> linear.IEinsumLayer:
        return self._add(linear.IEinsumLayer, inputs, equation=equation)

    def add_reduce(
        self, input: ITensor, op: Any, axes: int, keep_dims: bool
    ) -> reductions.IReduceLayer:
        return self._add(reductions.IReduceLayer, [input], op=op, axes=axes, keep_dims=keep_dims)

    def add_softmax(self, input: ITensor) -> reductions.ISoftMaxLayer:
        return self._add(reductions.ISoftMaxLayer, [input])

    def add_topk(
        self, input: ITensor, op: Any, k: int, axes: int, indices_type: DataType = DataType.INT32
    ) -> reductions.ITopKLayer:
        kind = reductions.ITopKLayer
        return self._add(kind, [input], op=op, k=k, axes=axes, indices_type=indices_type)

    def add_cumulative(
        self, input: ITensor, axis: ITensor, op: Any, exclusive: bool, reverse: bool
    ) -> reductions.ICumulativeLayer:
        kind = reductions.ICumulativeLayer
        return self._add(kind, [input, axis], op=op, exclusive=exclusive, reverse=reverse)

    def add_normalization(
        self, input: ITensor, scale: ITensor, bias: ITensor, axesMask: int
    ) -> reductions.INormalizationLayer:
        return self._add(reductions.INormalizationLayer, [input, scale, bias], axes=axesMask)

    add_normalization_v2 = add_normalization

    def add_lrn(
        self, input: ITensor, window: int, alpha: float, beta: float, k: float
    ) -> reductions.ILRNLayer:
        kind = reductions.ILRNLayer
        return self._add(kind, [input], window_size=window, alpha=alpha, beta=beta, k=k)

    def add_constant(self, shape: Sizes, weights: Any) -> shapes.IConstantLayer:
        return self._add(shapes.IConstantLayer, [], shape=shape, weights=weights)

    def add_fill(
        self, shape: Sizes, op: Any, output_type: DataType | None = None
    ) -> shapes.IFillLayer:
        settings = {"to_type": output_type} if output_type else {}
        return self._add(shapes.IFillLayer, [], shape=shape, operation=op, **settings)

    def add_shape(self, input: ITensor) -> shapes.IShapeLayer:
        return self._add(shapes.IShapeLayer, [input])

    def add_shuffle(self, input: ITensor) -> shapes.IShuffleLayer:
        return self._add(shapes.IShuffleLayer, [input])

    def add_squeeze(self, input: ITensor, axes: ITensor) -> shapes.ISqueezeLayer:
        return self._add(shapes.ISqueezeLayer, [input, axes])

    def add_unsqueeze(self, input: ITensor, axes: ITensor) -> shapes.IUnsqueezeLayer:
        return self._add(shapes.IUnsqueezeLayer, [input, axes])

    def add_concatenation(self, inputs: Sequence[ITensor]) -> shapes.IConcatenationLayer:
        return self._add(shapes.IConcatenationLayer, inputs)

    def add_slice(
        self, input: ITensor, start: Sizes, shape: Sizes, stride: Sizes
    ) -> indexing.ISliceLayer:
        return self._add(indexing.ISliceLayer, [input], start=start, shape=shape, stride=stride)

    def add_gather(self, input: ITensor, indices: ITensor, axis: int) -> indexing.IGatherLayer:
        return self._add(indexing.IGatherLayer, [input, indices], axis=axis)

    def add_gather_v2(
        self, input: ITensor, indices: ITensor, mode: Any = GatherMode.DEFAULT
    ) -> indexing.IGatherLayer:
        return self._add(indexing.IGatherLayer, [input, indices], mode=mode)

    def add_scatter(
        self, data: ITensor, indices: ITensor, updates: ITensor, mode: Any
    ) -> indexing.IScatterLayer:
        return self._add(indexing.IScatterLayer, [data, indices, updates], mode=mode)

    def add_one_hot(
        self, indices: ITensor, values: ITensor, depth: ITensor, axis: int
    ) -> indexing.IOneHotLayer:
        return self._add(indexing.IOneHotLayer, [indices, values, depth], axis=axis)

    def add_non_zero(self, input: ITensor) -> indexing.INonZeroLayer:
        return self._add(indexing.INonZeroLayer, [input])

    def add_resize(self, input: ITensor) -> sampling.IResizeLayer:
        return self._add(sampling.IResizeLayer, [input])

    def add_grid_sample(self, input: ITensor, grid: ITensor) -> sampling.IGridSampleLayer:
        return self._add(sampling.IGridSampleLayer, [input, grid])

    def add_nms(
        self, boxes: ITensor, scores: ITensor, max_output_boxes_per_class: ITensor
    ) -> detection.INMSLayer:
        return self._add(detection.INMSLayer, [boxes, scores, max_output_boxes_per_class])

    def add_loop(self) -> loops.ILoop:
        return loops.ILoop(self)
