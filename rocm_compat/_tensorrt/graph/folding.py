"""Works out the contents of small tensors, since shapes are often computed from other shapes.

ONNX's own inference gives up on most such arithmetic, and on vectors that are only partly known.
"""

from __future__ import annotations

import functools
import math
from typing import Any, Callable, Sequence

from ..._packages import Array, np
from .value import MAX_FOLDED_SIZE, GraphError, Shape, Value, numpy_type

_UFUNCS = {
    "Abs": "abs",
    "Add": "add",
    "And": "logical_and",
    "Ceil": "ceil",
    "Equal": "equal",
    "Floor": "floor",
    "Greater": "greater",
    "GreaterOrEqual": "greater_equal",
    "Less": "less",
    "LessOrEqual": "less_equal",
    "Max": "maximum",
    "Min": "minimum",
    "Mul": "multiply",
    "Neg": "negative",
    "Not": "logical_not",
    "Or": "logical_or",
    "Pow": "power",
    "Reciprocal": "reciprocal",
    "Round": "rint",
    "Sqrt": "sqrt",
    "Sub": "subtract",
}
_REDUCTIONS = {"ReduceMax": "max", "ReduceMin": "min", "ReduceProd": "prod", "ReduceSum": "sum"}
_RESHAPES = ("Cast", "CastLike", "Flatten", "Identity", "Reshape", "Squeeze", "Unsqueeze")


def fold(op: str, attributes: dict[str, Any], inputs: Sequence[Any], output: Value) -> None:
    """Sets `output.data` and `output.known` if they follow from the inputs."""
    if not output.is_static or math.prod(output.dims) > MAX_FOLDED_SIZE or not inputs:
        return
    if op in ("Shape", "Size") and inputs[0] and inputs[0].shape is not None:
        dims = np.array(inputs[0].shape, "int64")[attributes.get("start") : attributes.get("end")]
        data, known = (abs(dims), dims >= 0) if op == "Shape" else (dims.prod(), all(dims >= 0))
    elif all(value is None or value.data is not None for value in inputs):
        try:
            with np.errstate(all="ignore"):
                data, known = _compute(op, attributes, inputs, output.dims)
        except (IndexError, ValueError) as error:
            raise GraphError(f"{op}: {error}") from None
    else:
        return
    if data is not None:
        with np.errstate(all="ignore"):
            output.data = np.asarray(data).astype(numpy_type(output.dtype)).reshape(output.dims)
        output.known = np.asarray(known).reshape(output.dims)


def _compute(
    op: str, attributes: dict[str, Any], inputs: Sequence[Any], shape: Shape
) -> tuple[Array, Array]:
    data = [value and value.data for value in inputs]
    known = [value.known for value in inputs if value]
    if op in _RESHAPES:
        return data[0], known[0]
    if op == "Concat":
        return np.concatenate(data, attributes["axis"]), np.concatenate(known, attributes["axis"])
    result = _elementwise(op, attributes, data)
    if result is not None:
        return result, functools.reduce(np.logical_and, known)
    if not all(mask.all() for mask in known[1:]):
        return None, None
    move = _movement(op, attributes, data, shape)
    if move:
        return move(data[0]), move(known[0])
    if not known[0].all():
        return None, None
    if op == "Range":
        result = data[0] + data[2] * np.arange(shape[0])
    elif op == "ConstantOfShape":
        fill = Value.constant(attributes["value"]).data.item() if "value" in attributes else 0
        result = np.full(shape, fill)
    elif op in _REDUCTIONS and math.prod(shape) == 1:
        result = getattr(np, _REDUCTIONS[op])(data[0])
    return result, np.ones(shape, bool)


def _elementwise(op: str, attributes: dict[str, Any], data: list[Array]) -> Array:
    if op in _UFUNCS:
        function = getattr(np, _UFUNCS[op])
        return function(data[0]) if function.nin == 1 else functools.reduce(function, data)
    if op == "Div" and data[0].dtype.kind in "iu":
        return (data[0] - np.fmod(*data)) // data[1]  # ONNX rounds towards zero
    if op == "Div":
        return data[0] / data[1]
    if op == "Mod":
        return np.fmod(*data) if attributes.get("fmod") else np.mod(*data)
    return np.where(*data) if op == "Where" else None


def _movement(
    op: str, attributes: dict[str, Any], data: list[Array], shape: Shape
) -> Callable[[Array], Array] | None:
    """For an operator that only moves the elements of its first input, that move."""
    if op == "Gather":
        return lambda array: np.take(array, data[1], attributes.get("axis", 0))
    if op == "Expand":
        return lambda array: np.broadcast_to(array, shape)
    if op == "Transpose":
        return lambda array: np.transpose(array, attributes.get("perm"))
    if op == "Slice" and len(data) > 2:
        starts, ends = data[1:3]
        axes, steps = [*data[3:], None, None][:2]
        index = [slice(None)] * len(shape)
        for i, axis in enumerate(range(len(starts)) if axes is None else axes):
            index[axis] = slice(int(starts[i]), int(ends[i]), 1 if steps is None else int(steps[i]))
        return lambda array: array[tuple(index)]
    return None


def refine_shape(op: str, attributes: dict[str, Any], inputs: Sequence[Any], output: Value) -> None:
    """Fills in dimensions that come from a shape tensor which is only partly known."""
    if op in ("AveragePool", "MaxPool") and attributes.get("ceil_mode") and output.shape:
        output.shape = _pooled(attributes, inputs[0].dims, output.shape)
    position = {"ConstantOfShape": 0, "Expand": 1, "Reshape": 1, "Resize": 3}.get(op, len(inputs))
    sizes = inputs[position] if position < len(inputs) else None
    if sizes is None or not sizes.is_static or sizes.dims == (0,) or inputs[0].shape is None:
        return
    wanted, old = sizes.elements(), inputs[0].shape
    if op == "Reshape":
        output.shape = _reshaped(old, wanted, zero_copies=not attributes.get("allowzero"))
    elif not output.is_static and "axes" not in attributes:
        dims = [-1 if size is None else size for size in wanted]
        if op == "Expand":
            rank = max(len(old), len(dims))
            pairs = zip([1] * (rank - len(old)) + list(old), [1] * (rank - len(dims)) + dims)
            dims = [a if b == 1 else b if a == 1 else max(a, b) for a, b in pairs]
        output.shape = tuple(dims)


def _reshaped(old: Shape, wanted: list[Any], zero_copies: bool) -> Shape:
    copied = {axis for axis, size in enumerate(wanted) if size == 0 and zero_copies}
    mismatch = GraphError(f"cannot reshape {old} to {tuple(wanted)}")
    if any(axis >= len(old) for axis in copied):
        raise mismatch
    dims = [old[axis] if axis in copied else size for axis, size in enumerate(wanted)]
    before = [size for axis, size in enumerate(old) if axis not in copied]
    after = [size for axis, size in enumerate(wanted) if axis not in copied and size != -1]
    if -1 not in before and None not in after:
        volume, given = math.prod(before), math.prod(after)
        if -1 in wanted and given and volume % given == 0:
            dims[wanted.index(-1)] = volume // given
        elif volume != given:
            raise mismatch
    return tuple(-1 if size is None else size for size in dims)


def windows_of(attributes: dict[str, Any]) -> list[tuple[int, int]]:
    """The span and the step of an operator's window, along each of its axes."""
    sizes = attributes["kernel_shape"]
    steps, gaps = (attributes.get(name, [1] * len(sizes)) for name in ("strides", "dilations"))
    return [((size - 1) * gap + 1, step) for size, gap, step in zip(sizes, gaps, steps)]


def same_pads(
    sizes: Shape, windows: Sequence[tuple[int, int]], upper: bool
) -> tuple[list[int], list[int]] | None:
    """SAME padding, before and after, or None if it depends on a dynamic size."""
    rows = list(zip(sizes, windows))
    if any(size < 0 and step > 1 for size, (_, step) in rows):
        return None
    return halves([max(0, span - (size % step or step)) for size, (span, step) in rows], upper)


def halves(totals: Sequence[int], upper: bool) -> tuple[list[int], list[int]]:
    """Splits each total in two. An odd element goes after if `upper` is true, or else before."""
    small = [total // 2 for total in totals]
    large = [total - half for total, half in zip(totals, small)]
    return (small, large) if upper else (large, small)


def _pooled(attributes: dict[str, Any], old: Shape, inferred: Shape) -> Shape:
    """Before operator set 22, ONNX counts a last window that starts in the padding."""
    dims = list(inferred)
    befores = attributes.get("pads", [0] * len(dims))
    for axis, ((_, step), before) in enumerate(zip(windows_of(attributes), befores), 2):
        if dims[axis] > 0 and (dims[axis] - 1) * step >= old[axis] + before:
            dims[axis] -= 1
    return tuple(dims)
