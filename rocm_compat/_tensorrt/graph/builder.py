"""Adds ONNX operators to a graph, and infers each result as it is made."""

from __future__ import annotations

from typing import Any, Iterable, Iterator, Mapping, Sequence

from ..._packages import np, onnx
from . import folding
from .value import (
    BFLOAT16,
    BOOL,
    FLOAT,
    FLOATS,
    INT8,
    INT32,
    INT64,
    UINT8,
    GraphError,
    Node,
    Value,
    numpy_type,
)

SIZED_BY_DATA = ("Compress", "NonMaxSuppression", "NonZero", "Unique")
# The doc_string of such a node, where what follows it is right with or without rows of zeros.
TAKES_PADDING = "rocm_compat: the result may be padded"
_NARROW_TO_WIDE = (BOOL, UINT8, INT8, INT32, INT64, *FLOATS)


class Graph:
    """Each value points to the node that makes it, so a graph stores only its operator set."""

    keeps_weights = False  # whether each of the user's weights must stay in the graph, as it is

    def __init__(self, opset: int = 17) -> None:
        self.opset = opset

    def op(self, op: str, *inputs: Any, **attributes: Any) -> Value:
        return self.op_with_outputs(op, 1, *inputs, **attributes)[0]

    def op_with_outputs(self, op: str, count: int, *inputs: Any, **attributes: Any) -> list[Value]:
        """An input is a Value, None, an array, a list of sizes, or a number of the others' type.

        `axes` is passed as an attribute or as an input, whichever the operator set wants.
        """
        if "axes" in attributes and "axes" not in self._schema(op).attributes:
            inputs = (*inputs, list(attributes.pop("axes")))
        types = [value.dtype for value in inputs if isinstance(value, Value)]
        scope = {
            f"input{index}": self.constant(value, types[-1] if types else INT64)
            for index, value in enumerate(inputs)
            if value is not None
        }
        names = ["" if value is None else f"input{index}" for index, value in enumerate(inputs)]
        outputs = [f"output{index}" for index in range(count)]
        return self.add(onnx.helper.make_node(op, names, outputs, **attributes), scope)

    def add(self, proto: Any, scope: Mapping[str, Value]) -> list[Value]:
        """The outputs of a NodeProto that reads from `scope`."""
        op = proto.op_type
        attributes = attributes_of(proto)
        named = {name: _look_up(scope, name) for name in names_read(proto)}
        inputs = [named.get(name) for name in proto.input]
        if op == "Constant" and len(attributes) == 1 and "sparse_value" not in attributes:
            ((kind, content),) = attributes.items()
            dtype = "float32" if "float" in kind else "int64" if "int" in kind else None
            return [Value.constant(content if kind == "value" else np.array(content, dtype))]
        if op == "ConstantOfShape" and getattr(attributes.get("value"), "data_type", 0) == BFLOAT16:
            fill = Value.constant(attributes["value"]).array().reshape(())
            return [self.op("Expand", fill, inputs[0])]  # which takes BF16 in older operator sets
        if op == "If" and inputs[0] and inputs[0].is_known:
            branch = attributes["then_branch" if inputs[0].data.item() else "else_branch"]
            inner = self.add_all(branch, named)
            return [_look_up(inner, output.name) for output in branch.output]

        if op == "Conv":
            proto = _with_explicit_pads(proto, attributes, inputs)
        outputs = self._infer(proto, named)
        folding.refine_shape(op, attributes, inputs, outputs[0])
        if op == "AveragePool" and (mean := _average_of_padded(self, attributes, inputs, outputs)):
            return [mean]
        folding.fold(op, attributes, inputs, outputs[0])
        if outputs[0].is_known and self._may_fold(named.values()):
            return [Value.constant(outputs[0].data)]
        node = Node(proto, named, outputs)
        by_data = op in SIZED_BY_DATA or any(value.sized_by_data for value in named.values())
        for output in outputs:
            output.node = node
            output.sized_by_data = by_data and (op == "Shape" or not output.is_static)
        return outputs

    def add_all(self, proto: Any, outer: Mapping[str, Value]) -> dict[str, Value]:
        """Adds the nodes of a GraphProto, and returns every value by its name."""
        scope = {item.name: Value.constant(item, item.name) for item in proto.initializer}
        scope = {**outer, **scope}
        for node in proto.node:
            for name, value in zip(node.output, self.add(node, scope)):
                value.label = value.label or name
                scope[name] = value
        return scope

    def _may_fold(self, operands: Iterable[Value]) -> bool:
        """Whether a constant may replace an operator that has these operands."""
        return True

    def _schema(self, op: str) -> Any:
        try:
            return onnx.defs.get_schema(op, self.opset)
        except onnx.defs.SchemaError:
            raise GraphError(
                f"{op} is not in ONNX operator set {self.opset}: export the model with a later one"
            ) from None

    def _infer(self, proto: Any, inputs: dict[str, Value]) -> list[Value]:
        try:
            return self._infer_by_schema(proto, inputs)
        except GraphError:
            narrow = {n: Value(FLOAT, v.shape) for n, v in inputs.items() if v.dtype == BFLOAT16}
            if not narrow:
                raise
        # PyTorch exports BF16 for operators whose schemas lack it, and TensorRT accepts that.
        outputs = self._infer_by_schema(proto, {**inputs, **narrow})
        for output in outputs:
            output.dtype = BFLOAT16 if output.dtype == FLOAT else output.dtype
        return outputs

    def _infer_by_schema(self, proto: Any, inputs: dict[str, Value]) -> list[Value]:
        types = {}
        if all(value.dtype or value.other_type for value in inputs.values()):
            constants = {
                name: onnx.numpy_helper.from_array(value.data)
                for name, value in inputs.items()
                if value.is_known
            }
            try:
                types = onnx.shape_inference.infer_node_outputs(
                    self._schema(proto.op_type),
                    proto,
                    {"": onnx.TypeProto(), **{n: v.type_proto() for n, v in inputs.items()}},
                    constants,
                    opset_imports=[onnx.helper.make_opsetid("", self.opset)],
                )
            except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError) as error:
                shapes = ", ".join(str(value.shape) for value in inputs.values())
                raise GraphError(f"{proto.op_type} of {shapes}: {error}") from None
        return [Value.of_type(types.get(name, onnx.TypeProto())) for name in proto.output]

    @staticmethod
    def constant(content: Any, dtype: int = INT64) -> Value:
        if isinstance(content, Value):
            return content
        if isinstance(content, (list, tuple)):
            return Value.constant(np.array(content, "int64"))
        if isinstance(content, (np.ndarray, np.generic)):
            return Value.constant(content)
        return Value.constant(np.array(content, numpy_type(dtype)))

    def cast(self, value: Value, dtype: int) -> Value:
        if value.dtype == dtype:
            return value
        if value.weights is not None and dtype in FLOATS and self._may_fold([value]):
            return Value.constant(value.array().astype(numpy_type(dtype)))
        return self.op("Cast", value, to=dtype)

    def transposed(self, value: Value) -> Value:
        if value.weights is not None and self._may_fold([value]):
            return Value.constant(value.array().T)
        return self.op("Transpose", value)

    def promote(self, *values: Value) -> list[Value]:
        """TensorRT converts between precisions by itself, where ONNX wants one type."""
        types = {value.dtype for value in values}
        widest = max(types, key=_NARROW_TO_WIDE.index) if len(types) > 1 else values[0].dtype
        return [self.cast(value, widest) for value in values]

    def part(self, value: Value, start: int, end: int, axis: int = 0) -> Value:
        return self.op("Slice", value, [start], [end], [axis])

    def sizes(self, value: Value, start: int, end: int | None = None) -> Value:
        """Dimensions `start` to `end` as a vector, or just the one at `start`."""
        return self.part(self.op("Shape", value), start, start + 1 if end is None else end)

    def vector(self, *pieces: Any) -> Value:
        """Joins integers and vectors."""
        vectors = [[piece] if isinstance(piece, int) else piece for piece in pieces]
        return self.op("Concat", *vectors, axis=0)

    def reshape(self, value: Value, *pieces: Any) -> Value:
        return self.op("Reshape", value, self.vector(*pieces))

    def unsqueeze(self, value: Value, axes: Sequence[int]) -> Value:
        return self.op("Unsqueeze", value, axes=list(axes)) if axes else value

    def squeeze(self, value: Value, axes: Sequence[int]) -> Value:
        return self.op("Squeeze", value, axes=list(axes)) if axes else value

    # Min and Max take integers only from operator set 12 on.
    def smaller(self, a: Value, b: Any) -> Value:
        return self.op("Where", self.op("Less", a, b), a, b)

    def larger(self, a: Value, b: Any) -> Value:
        return self.op("Where", self.op("Greater", a, b), a, b)

    def arange(self, length: Value) -> Value:
        return self.op("Range", 0, self.op("Reshape", length, []), 1)


def attributes_of(proto: Any) -> dict[str, Any]:
    return {item.name: onnx.helper.get_attribute_value(item) for item in proto.attribute}


def _with_explicit_pads(conv: Any, attributes: dict[str, Any], inputs: Sequence[Any]) -> Any:
    """ONNX Runtime loads a dilated convolution with SAME padding, but cannot run it."""
    mode = attributes.get("auto_pad", b"")
    if not mode.startswith(b"SAME") or max(attributes.get("dilations", [1])) == 1:
        return conv
    windows = folding.windows_of({"kernel_shape": inputs[1].dims[2:], **attributes})
    pads = folding.same_pads(inputs[0].dims[2:], windows, upper=mode == b"SAME_UPPER")
    if pads is None:
        return conv
    attributes = {**attributes, "auto_pad": "NOTSET", "pads": pads[0] + pads[1]}
    return onnx.helper.make_node("Conv", conv.input, conv.output, **attributes)


def _average_of_padded(
    g: Graph, attributes: dict[str, Any], inputs: Sequence[Any], outputs: Sequence[Value]
) -> Value | None:
    """In `ceil_mode`, a window's overhang must not count where the padding does. MIGraphX and
    ONNX Runtime 1.23 count both, so the padding is made a part of the input.
    """
    if g.opset < 11 or not (attributes.get("ceil_mode") and attributes.get("count_include_pad")):
        return None
    if attributes.get("auto_pad", b"NOTSET") != b"NOTSET" or outputs[0].shape is None:
        return None
    windows, sizes = folding.windows_of(attributes), outputs[0].dims[2:]
    pads = attributes.get("pads", [0] * 2 * len(sizes))
    before, after = pads[: len(sizes)], pads[len(sizes) :]
    if any(
        n < 0 and pad > max(span - step, 0) for n, pad, (span, step) in zip(sizes, after, windows)
    ):
        return None  # the input's size decides whether a last window lies wholly in the padding
    options = {k: v for k, v in attributes.items() if k not in ("count_include_pad", "pads")}
    padded = g.op("Pad", inputs[0], [0, 0, *before, 0, 0, *after]) if any(pads) else inputs[0]
    mean = g.op("AveragePool", padded, **options)
    for axis, size in enumerate(sizes, 2):
        if mean.dims[axis] != size:
            mean = g.part(mean, 0, size, axis)
    return mean


def subgraphs(proto: Any) -> list[Any]:
    return [item.g for item in proto.attribute if item.HasField("g")]


def names_read(proto: Any) -> Iterator[str]:
    """A node's inputs, then the outer values that its subgraphs use."""
    yield from filter(None, proto.input)
    for graph in subgraphs(proto):
        local = {item.name for item in (*graph.input, *graph.initializer)}
        local.update(name for node in graph.node for name in node.output)
        read = [name for node in graph.node for name in names_read(node)]
        yield from (name for name in (*read, *(o.name for o in graph.output)) if name not in local)


def _look_up(scope: Mapping[str, Value], name: str) -> Value:
    if name not in scope:
        raise GraphError(f"nothing produces the tensor {name!r}")
    return scope[name]
