"""Rewrites the ONNX operators that MIGraphX lacks or gets wrong, or else refuses them."""

from __future__ import annotations

import functools
import math
from typing import Any, Callable, Mapping

from ..._packages import Array, np, onnx
from ..graph import Graph, GraphError, Model, Value, export, load
from ..graph.builder import SIZED_BY_DATA, TAKES_PADDING, attributes_of, subgraphs
from ..graph.folding import windows_of
from ..graph.model import opset_of
from ..graph.value import BFLOAT16, BOOL, FLOAT, FLOATS

Repair = Callable[[Graph, Any, Any, Value], Any]  # gives the new results, or None to keep them


def repaired(model: Model, on_gpu: bool) -> Model:
    """An equivalent model that MIGraphX runs correctly. Its input shapes must be static."""
    _refuse_wrong_results(model.graph)
    repairs = _REPAIRS if on_gpu else {**_REPAIRS, "LRN": _lrn, "TopK": _top_k}
    if not any(node.op_type in repairs for node in model.graph.node):
        return model
    return export(opset_of(model), *load(model, {}, _RepairingGraph(opset_of(model), repairs)))


def with_flat_outputs(model: Model) -> Model:
    """The GPU target may return an output transposed or sliced, but not one of one dimension."""
    model = model.copy()
    for item in model.graph.output:
        value = Value.of_type(item.type)
        if value.is_static and value.rank > 1 and 0 not in value.dims:
            flat, shape = f"{item.name} (flat)", f"{item.name} (length)"
            model.weights[shape] = Graph.constant([-1])
            model.graph.node.append(onnx.helper.make_node("Reshape", [item.name, shape], [flat]))
            item.name = flat
            item.type.CopyFrom(Value(value.dtype, [math.prod(value.dims)]).type_proto())
    return model


def _refuse_wrong_results(graph: Any) -> None:
    read = {name for node in graph.node for name in node.input} | {o.name for o in graph.output}
    for node in graph.node:
        if node.op_type in SIZED_BY_DATA and node.doc_string != TAKES_PADDING:
            raise GraphError(
                f"the size of {node.op_type}'s result depends on the data, and MIGraphX would pad "
                "it with false rows. End the model before that step, or with EfficientNMS_TRT."
            )
        if node.op_type == "Resize" and attributes_of(node).get("antialias"):
            raise GraphError("MIGraphX would ignore Resize's antialias")
        if node.op_type == "BatchNormalization" and attributes_of(node).get("training_mode"):
            raise GraphError("MIGraphX would ignore BatchNormalization's training_mode")
        if node.op_type == "SpaceToDepth" and attributes_of(node).get("mode") == b"CRD":
            raise GraphError("MIGraphX would ignore SpaceToDepth's mode")
        if node.op_type == "MaxPool" and any(name in read for name in node.output[1:] if name):
            raise GraphError("MIGraphX does not compute MaxPool's indices")
        for inner in subgraphs(node):
            _refuse_wrong_results(inner)


class _RepairingGraph(Graph):
    def __init__(self, opset: int, repairs: Mapping[str, Repair]) -> None:
        super().__init__(opset)
        self._repairs = repairs

    def add(self, proto: Any, scope: Mapping[str, Value]) -> list[Value]:
        results, repair = super().add(proto, scope), self._repairs.get(proto.op_type)
        if not (repair and results[0].node and results[0].is_static):
            return results
        inputs = [scope.get(name) for name in proto.input]
        better = repair(Graph(self.opset), attributes_of(proto), inputs, results[0]) or results
        return better if isinstance(better, list) else [better]


def _top_k(g: Graph, attributes: Any, inputs: Any, result: Value) -> list[Value]:
    """The reference target sorts all rows in one shared buffer, so each is sorted alone."""
    axis = attributes.get("axis", -1)
    x = _swapped(g, inputs[0], axis)
    rows, options = g.reshape(x, -1, x.dims[-1]), {**attributes, "axis": 1}
    pairs = [
        g.op_with_outputs("TopK", 2, g.part(rows, row, row + 1), *inputs[1:], **options)
        for row in range(rows.dims[0])
    ]
    joined = (g.op("Concat", *parts, axis=0) for parts in zip(*pairs))
    return [_swapped(g, g.reshape(whole, *x.dims[:-1], -1), axis) for whole in joined]


def _swapped(g: Graph, x: Value, axis: int) -> Value:
    """With `axis` and the last axis exchanged."""
    order = list(range(x.rank))
    order[axis], order[-1] = order[-1], order[axis]
    return g.op("Transpose", x, perm=order)


def _cast(g: Graph, attributes: Any, inputs: Any, result: Value) -> Value | None:
    """MIGraphX truncates to 8 bits, so that 0.5 and 256 would be false."""
    if result.dtype != BOOL or inputs[0].dtype == BOOL:
        return None
    return g.op("Not", g.op("Equal", g.cast(inputs[0], FLOAT), 0))


def _log_softmax(g: Graph, attributes: Any, inputs: Any, result: Value) -> Value:
    """MIGraphX takes the logarithm of a softmax, which underflows."""
    x, axis = inputs[0], attributes.get("axis", -1 if g.opset >= 13 else 1) % result.rank
    axes = [axis] if g.opset >= 13 else list(range(axis, x.rank))
    x = g.op("Sub", x, g.op("ReduceMax", x, axes=axes))
    return g.op("Sub", x, g.op("Log", g.op("ReduceSum", g.op("Exp", x), axes=axes)))


def _mish(g: Graph, attributes: Any, inputs: Any, result: Value) -> Value:
    return g.op("Mul", inputs[0], g.op("Tanh", g.op("Softplus", inputs[0])))


def _pow(g: Graph, attributes: Any, inputs: Any, result: Value) -> Value | None:
    """MIGraphX's parser refuses BF16."""
    if all(each.dtype != BFLOAT16 for each in inputs):
        return None
    return g.cast(g.op("Pow", *(g.cast(each, FLOAT) for each in inputs)), result.dtype)


def _softplus(g: Graph, attributes: Any, inputs: Any, result: Value) -> Value:
    """MIGraphX's exponential overflows: above 88, or above 11 in FP16."""
    decay = g.op("Exp", g.op("Neg", g.op("Abs", inputs[0])))
    return g.op("Add", g.op("Relu", inputs[0]), g.op("Log", g.op("Add", decay, 1)))


def _selu(g: Graph, attributes: Any, inputs: Any, result: Value) -> Value:
    """MIGraphX subtracts one overflowed exponential from another."""
    unit = g.op("Elu", inputs[0], alpha=attributes.get("alpha", 1.6732632423543772))
    return g.op("Mul", unit, attributes.get("gamma", 1.0507009873554805))


def _log_sum_exp(g: Graph, attributes: Any, inputs: Any, result: Value) -> Value:
    """MIGraphX does not take the largest term out first, and so overflows."""
    x, axes = inputs[0], inputs[1:]
    kept = {**attributes, "keepdims": 1}
    largest = g.op("ReduceMax", x, *axes, **kept)
    largest = g.op("Where", g.op("IsInf", g.cast(largest, FLOAT)), 0, largest)
    rest = g.op("ReduceLogSumExp", g.op("Sub", x, largest), *axes, **kept)
    return g.op("Reshape", g.op("Add", rest, largest), list(result.dims))


def _pad(g: Graph, attributes: Any, inputs: Any, result: Value) -> Value | None:
    """MIGraphX merges a Pad into the next Conv or MaxPool, whatever it pads with, and crashes on
    a negative size.
    """
    x, (sizes, fill, axes) = inputs[0], [*inputs[1:], None, None, None][:3]
    if not sizes or None in sizes.elements():
        return None
    pads, chosen = sizes.elements(), axes.elements() if axes else range(x.rank)
    mode = attributes.get("mode", b"constant").decode()
    for axis, before, after in zip(chosen, pads, pads[len(chosen) :]):
        x = _padded(g, x, axis, before, after, fill, mode)
    return x  # type: ignore[no-any-return]


def _padded(
    g: Graph, x: Value, axis: int, before: int, after: int, fill: Any = None, mode: str = "constant"
) -> Value:
    """Pads or crops one axis, with no Pad."""
    if min(before, after) < 0:
        x = g.part(x, max(-before, 0), x.dims[axis] + min(after, 0), axis)
    sizes = max(before, 0), max(after, 0)
    if not any(sizes):
        return x
    if mode != "constant":
        return g.op("Gather", x, np.pad(np.arange(x.dims[axis]), sizes, mode), axis=axis)

    def border(size: int) -> list[Value]:
        dims = list(x.dims)
        dims[axis] = size
        return [g.op("Expand", fill or g.constant(0, x.dtype), dims)] if size else []

    return g.op("Concat", *border(sizes[0]), x, *border(sizes[1]), axis=axis)


def _conv_transpose(g: Graph, attributes: Any, inputs: Any, result: Value) -> Value:
    """MIGraphX fills `output_padding` with zeros, even where the padding has cropped results."""
    x, kernel, bias = inputs[0], inputs[1], inputs[2] if inputs[2:] else None
    options = {k: v for k, v in attributes.items() if k in ("dilations", "group", "strides")}
    count = x.rank - 2
    if count == 1:  # MIGraphX cannot parse a 1D ConvTranspose
        options = {k: v if k == "group" else [*v, 1] for k, v in options.items()}
        x, kernel = g.unsqueeze(x, [3]), g.unsqueeze(kernel, [3])
    y = g.squeeze(g.op("ConvTranspose", x, kernel, **options), [3] * (count == 1))
    auto_pad = attributes.get("auto_pad", b"NOTSET")
    for index in range(count):
        excess = y.dims[index + 2] - result.dims[index + 2]
        before = attributes.get("pads", [0] * count)[index]
        if "output_shape" in attributes or auto_pad.startswith(b"SAME"):
            total = max(excess + attributes.get("output_padding", [0] * count)[index], 0)
            before = (total + (auto_pad != b"SAME_UPPER")) // 2
        y = _padded(g, y, index + 2, -before, before - excess)
    return g.op("Add", y, g.reshape(bias, -1, *[1] * count)) if bias else y


def _pool(op: str, g: Graph, attributes: Any, inputs: Any, result: Value) -> Value | None:
    """In `ceil_mode`, MIGraphX keeps a last window that starts in the padding."""
    if not attributes.get("ceil_mode") or attributes.get("auto_pad", b"NOTSET") != b"NOTSET":
        return None
    x, count = inputs[0], result.rank - 2
    pads = list(attributes.get("pads", [0] * 2 * count))
    for index, (span, step) in enumerate(windows_of(attributes)):
        axis = index + 2
        reach = (result.dims[axis] - 1) * step + span
        pads[index + count] = max(reach - pads[index] - x.dims[axis], 0)
    options = {k: v for k, v in attributes.items() if k in ("dilations", "kernel_shape", "strides")}
    return g.op(op, x, pads=pads, **options)


def _scatter_nd(g: Graph, attributes: Any, inputs: Any, result: Value) -> Value:
    """MIGraphX writes outside the tensor for a negative index."""
    x, index, updates = inputs
    wrapped = g.op("Add", index, list(x.dims[: index.dims[-1]]))
    index = g.op("Where", g.op("Less", index, 0), wrapped, index)
    return g.op("ScatterND", x, index, updates, **attributes)


def _lrn(g: Graph, attributes: Any, inputs: Any, result: Value) -> Value:
    """MIGraphX's reference target sums over the wrong channels."""
    x, size = inputs[0], attributes["size"]
    pads = [0] * (2 * x.rank)
    pads[1], pads[x.rank + 1] = (size - 1) // 2, size // 2
    squares = g.op("Pad", g.op("Mul", x, x), pads)
    total = g.op("Sum", *(g.part(squares, first, first + x.dims[1], 1) for first in range(size)))
    total = g.op("Mul", total, attributes.get("alpha", 0.0001) / size)
    base = g.op("Add", total, attributes.get("bias", 1.0))
    return g.op("Div", x, g.op("Pow", base, attributes.get("beta", 0.75)))


def _resize(g: Graph, attributes: Any, inputs: Any, result: Value) -> Value | None:
    """MIGraphX has no cubic mode, misreads a transposed input in linear mode, and picks the
    wrong sample in nearest mode. So each axis is sampled separately.
    """
    x, scales = inputs[0], inputs[2] if len(inputs) > 2 else None
    mode = attributes.get("mode", b"nearest")
    transformation = attributes.get("coordinate_transformation_mode", b"half_pixel").decode()
    if transformation not in _POSITIONS or "axes" in attributes:
        return None
    given = scales.elements() if scales else []
    for axis, (old, new) in enumerate(zip(x.dims, result.dims)):
        scale = given[axis] if given else new / old
        if scale == 1:
            continue
        positions = _POSITIONS[transformation](np.arange(new), scale, old, new)
        if mode == b"cubic":
            matrix = g.cast(g.constant(_cubic_weights(positions, old, attributes)), x.dtype)
            x = _swapped(g, g.op("MatMul", _swapped(g, x, axis), matrix), axis)
        elif mode == b"linear":
            x = _interpolated(g, x, axis, positions.clip(0, old - 1))
        else:
            rounding = _ROUNDINGS[attributes.get("nearest_mode", b"round_prefer_floor").decode()]
            index = rounding(positions.round(5)).clip(0, old - 1)
            x = g.op("Gather", x, index.astype("int64"), axis=axis)
    return x  # type: ignore[no-any-return]


def _interpolated(g: Graph, x: Value, axis: int, positions: Array) -> Value:
    real = x if x.dtype in FLOATS else g.cast(x, FLOAT)
    share = (positions % 1).reshape(-1, *[1] * (x.rank - axis - 1))
    terms = (
        g.op(
            "Mul",
            g.op("Gather", real, index.astype("int64"), axis=axis),
            g.cast(g.constant(weight), real.dtype),
        )
        for index, weight in ((np.floor(positions), 1 - share), (np.ceil(positions), share))
    )
    return g.cast(g.op("Add", *terms), x.dtype)


def _cubic_weights(positions: Array, length: int, attributes: Any) -> Array:
    """How much each of `length` samples counts at each position."""
    a = attributes.get("cubic_coeff_a", -0.75)
    samples = np.floor(positions).astype("int64") + np.arange(-1, 3)[:, None]
    d = abs(samples - positions)
    weights = np.where(d <= 1, ((a + 2) * d - a - 3) * d * d + 1, a * (((d - 5) * d + 8) * d - 4))
    if attributes.get("exclude_outside"):
        weights = weights * ((samples >= 0) & (samples < length))
        weights /= weights.sum(0)
    matrix = np.zeros((length, len(positions)))
    np.add.at(matrix, (samples.clip(0, length - 1), np.arange(len(positions))), weights)
    return matrix


# Where each output index lies in the input.
_POSITIONS: dict[str, Callable[[Array, float, int, int], Array]] = {
    "align_corners": lambda index, scale, old, new: index * (old - 1) / max(new - 1, 1),
    "asymmetric": lambda index, scale, old, new: index / scale,
    "half_pixel": lambda index, scale, old, new: (index + 0.5) / scale - 0.5,
    "pytorch_half_pixel": lambda index, scale, old, new: ((index + 0.5) / scale - 0.5) * (new > 1),
}
_ROUNDINGS: dict[str, Callable[[Array], Array]] = {
    "ceil": lambda position: np.ceil(position),
    "floor": lambda position: np.floor(position),
    "round_prefer_ceil": lambda position: np.floor(position + 0.5),
    "round_prefer_floor": lambda position: np.ceil(position - 0.5),
}
_REPAIRS: dict[str, Repair] = {
    "AveragePool": functools.partial(_pool, "AveragePool"),
    "Cast": _cast,
    "ConvTranspose": _conv_transpose,
    "LogSoftmax": _log_softmax,
    "MaxPool": functools.partial(_pool, "MaxPool"),
    "Mish": _mish,
    "Pad": _pad,
    "Pow": _pow,
    "ReduceLogSumExp": _log_sum_exp,
    "Resize": _resize,
    "ScatterND": _scatter_nd,
    "Selu": _selu,
    "Softplus": _softplus,
}
