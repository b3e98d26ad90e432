"""Rewrites the ONNX operators that MIGraphX lacks or gets wrong, or else refuses them."""

from __future__ import annotations

from typing import Any, Callable, Mapping

from ..._packages import Array, np
from ..graph import Graph, GraphError, Value, export, load
from ..graph.builder import SIZED_BY_DATA, TAKES_PADDING, attributes_of, subgraphs
from ..graph.model import opset_of
from ..graph.value import BOOL, FLOAT

Repair = Callable[[Graph, Any, Any, Value], Any]  # gives the new results, or None to keep them


def repaired(model: Any, on_gpu: bool) -> Any:
    """An equal model that MIGraphX runs correctly. Its input shapes must be static."""
    _refuse_wrong_results(model.graph)
    repairs = _REPAIRS if on_gpu else {**_REPAIRS, "LRN": _lrn, "TopK": _top_k}
    if not any(node.op_type in repairs for node in model.graph.node):
        return model
    return export(opset_of(model), *load(model, {}, _RepairingGraph(opset_of(model), repairs)))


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
    """The reference target's threads sort their rows in one shared buffer, so each goes alone."""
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


def _pad(g: Graph, attributes: Any, inputs: Any, result: Value) -> Value | None:
    """A negative size, which crops, crashes MIGraphX."""
    x, (sizes, fill, axes) = inputs[0], [*inputs[1:], None, None, None][:3]
    pads = sizes.elements() if sizes else []
    if None in pads or min(pads, default=0) >= 0:
        return None
    chosen = axes.elements() if axes else list(range(x.rank))
    ends = [x.dims[axis] + min(size, 0) for axis, size in zip(chosen, pads[len(chosen) :])]
    x = g.op("Slice", x, [max(-size, 0) for size in pads[: len(chosen)]], ends, chosen)
    rest = [fill, axes][: len(inputs) - 2]
    return g.op("Pad", x, [max(size, 0) for size in pads], *rest, **attributes)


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
    """MIGraphX has no cubic mode. Along each axis, that is a product with a constant matrix."""
    x, scales = inputs[0], inputs[2] if len(inputs) > 2 else None
    transformation = attributes.get("coordinate_transformation_mode", b"half_pixel").decode()
    is_plain = transformation in _POSITIONS and "axes" not in attributes
    if attributes.get("mode") != b"cubic" or not is_plain:
        return None
    given = scales.elements() if scales else []
    for axis, (old, new) in enumerate(zip(x.dims, result.dims)):
        scale = given[axis] if given else new / old
        if scale != 1:
            positions = _POSITIONS[transformation](np.arange(new), scale, old, new)
            matrix = g.cast(g.constant(_cubic_weights(positions, old, attributes)), x.dtype)
            x = _swapped(g, g.op("MatMul", _swapped(g, x, axis), matrix), axis)
    return x  # type: ignore[no-any-return]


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
_REPAIRS: dict[str, Repair] = {
    "Cast": _cast,
    "LogSoftmax": _log_softmax,
    "Mish": _mish,
    "Pad": _pad,
    "Resize": _resize,
}
