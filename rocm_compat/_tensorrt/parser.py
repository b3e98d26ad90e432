"""Reads an ONNX model into a network, one layer for each node."""

from __future__ import annotations

import contextlib
import importlib
import os
from typing import Any, Sequence

from .._packages import onnx
from .._unsupported import PARSED_LAYER, PLUGIN, refuse
from .enums import ErrorCode, NetworkDefinitionCreationFlag
from .foundation import CHOSEN_VERSION, IS_BEFORE_10, DataType, Flagged, item_or_none
from .graph import Graph, GraphError, Value
from .graph.builder import attributes_of, names_read, subgraphs
from .graph.model import in_order, opset_of
from .layers.base import ILayer, ITensor
from .logger import ILogger, log_error, warn_of_int64
from .network import INetworkDefinition
from .plugins import PLUGINS, IPluginV2

_OLDEST_OPSET = 11  # the layers are lowered to this one or any later one
_OPERATORS_BY_LAYER_TYPE = {
    "ACTIVATION": "Clip Elu Gelu HardSigmoid LeakyRelu Relu Selu Sigmoid Softplus Softsign Tanh",
    "CAST": "Cast",
    "CONCATENATION": "Concat",
    "CONSTANT": "Constant",
    "CONVOLUTION": "Conv",
    "DECONVOLUTION": "ConvTranspose",
    "DEQUANTIZE": "DequantizeLinear",
    "ELEMENTWISE": "Add And Div Equal Greater Less Max Min Mul Or Pow Sub Sum Xor",
    "GATHER": "Gather GatherElements GatherND",
    "MATRIX_MULTIPLY": "Gemm MatMul",
    "NORMALIZATION": "GroupNormalization InstanceNormalization LayerNormalization",
    "POOLING": "AveragePool MaxPool",
    "QUANTIZE": "QuantizeLinear",
    "REDUCE": "GlobalAveragePool ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum",
    "RESIZE": "Resize",
    "SCALE": "BatchNormalization",
    "SELECT": "Where",
    "SHAPE": "Shape",
    "SHUFFLE": "Flatten Reshape Squeeze Transpose Unsqueeze",
    "SLICE": "Expand Pad Slice Split Tile",
    "SOFTMAX": "LogSoftmax Softmax",
    "TOPK": "ArgMax ArgMin TopK",
    "UNARY": "Abs Ceil Cos Erf Exp Floor Log Neg Not Reciprocal Sin Sqrt",
}
_LAYER_TYPES = {op: kind for kind, ops in _OPERATORS_BY_LAYER_TYPE.items() for op in ops.split()}


class ParserError(Exception):
    def __init__(self, code: Any, desc: str, node: int = -1, proto: Any = None) -> None:
        super().__init__(f"In node {node}: {code.name}: {desc}")
        self._code, self._desc, self._node, self._proto = code, desc, node, proto

    def code(self) -> Any:
        return self._code

    def desc(self) -> str:
        return self._desc

    def node(self) -> int:
        return self._node

    def node_name(self) -> str:
        return self._proto.name if self._proto else ""

    def node_operator(self) -> str:
        return self._proto.op_type if self._proto else ""

    def file(self) -> str:
        return __file__

    def line(self) -> int:
        return 0

    def func(self) -> str:
        return "parse"


class _ParsedLayer(ILayer):
    def __init__(self, network: INetworkDefinition, node: Any, scope: dict[str, ITensor]) -> None:
        self._node = node
        self._kind = _LAYER_TYPES.get(node.op_type, "IDENTITY")
        self._output_count = len(node.output)
        self._names = list(names_read(node))
        super().__init__(network, [scope[name] for name in self._names])

    def __getattr__(self, name: str) -> Any:
        refuse("tensorrt.ILayer", name, PARSED_LAYER)

    def _lower(self, g: Graph, *inputs: Value) -> list[Value]:
        # One tensor may be read twice, and `set_input` must be able to replace just one use.
        node = onnx.NodeProto()
        node.CopyFrom(self._node)
        own = [index for index, name in enumerate(node.input) if name]
        names = [f"input {index}" for index in own] + self._names[len(own) :]
        for index, name in zip(own, names):
            node.input[index] = name
        return g.add(node, dict(zip(names, inputs)))


class OnnxParser(Flagged):
    num_errors = property(lambda self: len(self._errors))

    def __init__(self, network: INetworkDefinition, logger: ILogger) -> None:
        self._network = network
        self._logger = logger
        self._errors: list[ParserError] = []

    def get_error(self, index: int) -> ParserError | None:
        return item_or_none(self._errors, index)

    def clear_errors(self) -> None:
        self._errors.clear()

    def supports_operator(self, op_name: str) -> bool:
        return op_name in PLUGINS or onnx.defs.has(op_name)

    def get_used_vc_plugin_libraries(self) -> list[str]:
        return []

    def parse_from_file(self, model: str) -> bool:
        try:
            with open(model, "rb") as file:
                content = file.read()
        except OSError as error:
            return self._fail(ParserError(ErrorCode.MODEL_DESERIALIZE_FAILED, str(error)))
        return self.parse(content, model)

    def parse(self, model: Any, path: str | None = None) -> bool:
        try:
            self._add_model(_read(bytes(memoryview(model)), path))
        except ParserError as error:
            return self._fail(error)
        except GraphError as error:
            return self._fail(ParserError(ErrorCode.INVALID_GRAPH, str(error)))
        return True

    def _fail(self, error: ParserError) -> bool:
        self._errors.append(error)
        log_error(self._logger, str(error))
        return False

    def _add_model(self, model: Any) -> None:
        network, graph = self._network, model.graph
        is_second = any(isinstance(layer, _ParsedLayer) for layer in network._layers)
        if is_second and opset_of(model) != network._graph.opset:
            raise GraphError("models in one network must use the same operator set")
        for layer in network._layers:
            layer._invalidate()
        network._graph = Graph(opset_of(model))
        network._flags |= 1 << NetworkDefinitionCreationFlag.EXPLICIT_BATCH

        scope = {w.name: ITensor(network, w.name, Value.constant(w)) for w in graph.initializer}
        for item in graph.input:
            if item.name not in scope:
                value = Value.of_type(item.type, item.name)
                value.shape = tuple(max(size, -1) for size in value.dims)
                scope[item.name] = ITensor(network, item.name, value)
                network._inputs.append(scope[item.name])
        for index in _run_order(graph.node):
            self._add_node(index, graph.node[index], scope)
        for item in graph.output:
            if item.name not in scope:
                raise GraphError(f"nothing produces the output {item.name!r}")
            _complete(scope[item.name]._value(), Value.of_type(item.type))
            network.mark_output(scope[item.name])

        wide = [t for t in network._inputs + network._outputs if t.dtype == DataType.INT64]
        if CHOSEN_VERSION and IS_BEFORE_10:
            for tensor in wide:
                tensor.dtype = DataType.INT32
        else:
            warn_of_int64(self._logger, [tensor.name for tensor in wide])

    def _add_node(self, index: int, node: Any, scope: dict[str, ITensor]) -> None:
        network = self._network
        unknown = None if node.op_type in PLUGINS else _unknown_operator(node)
        if unknown is not None:
            message = f"{unknown!r} is not a standard ONNX operator. If it is a plugin: {PLUGIN}"
            raise ParserError(ErrorCode.UNSUPPORTED_NODE, message, index, node)
        try:
            missing = [name for name in names_read(node) if name not in scope]
            if missing or not node.output:
                raise GraphError(f"{node.op_type} lacks {missing[0] if missing else 'an output'}")
            layer: ILayer
            if node.op_type in PLUGINS:
                fields = _scalars(attributes_of(node))
                inputs = [scope[name] for name in node.input if name]
                layer = network.add_plugin_v2(inputs, IPluginV2(node.op_type, fields))
            else:
                layer = _ParsedLayer(network, node, scope)
                network._layers.append(layer)
            layer.name = node.name or layer.name
            layer._results()
        except GraphError as error:
            raise ParserError(ErrorCode.INVALID_NODE, str(error), index, node) from None
        for name, tensor in zip(node.output, layer._outputs):
            tensor.name = name
            scope[name] = tensor


def _read(content: bytes, path: str | None) -> Any:
    model = onnx.ModelProto()
    try:
        model.ParseFromString(content)
        onnx.load_external_data_for_model(model, os.path.dirname(path or ""))
    except Exception as error:  # protobuf, onnx and the disk each have their own
        message = f"cannot read the ONNX model: {error}"
        raise ParserError(ErrorCode.MODEL_DESERIALIZE_FAILED, message) from None
    if not model.graph.output:
        raise ParserError(ErrorCode.MODEL_DESERIALIZE_FAILED, "the model is empty, or not ONNX")
    if opset_of(model) > onnx.defs.onnx_opset_version():
        raise GraphError(f"operator set {opset_of(model)} needs a newer onnx package")
    if model.functions:
        model = importlib.import_module("onnx.inliner").inline_local_functions(model)
    if opset_of(model) < _OLDEST_OPSET:
        # A model that cannot be converted may well still run as it is.
        with contextlib.suppress(RuntimeError, onnx.version_converter.ConvertError):
            model = onnx.version_converter.convert_version(model, _OLDEST_OPSET)
    return model


def _run_order(nodes: Sequence[Any]) -> list[int]:
    """ONNX wants nodes sorted, but TensorRT does not, and graph editors rely on that."""
    maker = {name: index for index, node in enumerate(nodes) for name in node.output}
    return in_order(
        range(len(nodes)), lambda i: [maker[n] for n in names_read(nodes[i]) if n in maker]
    )


def _unknown_operator(node: Any) -> str | None:
    if node.domain not in ("", "ai.onnx") or not onnx.defs.has(node.op_type):
        return str(node.op_type)
    node.ClearField("domain")
    inner = (_unknown_operator(child) for graph in subgraphs(node) for child in graph.node)
    return next(filter(None, inner), None)


def _scalars(fields: dict[str, Any]) -> dict[str, Any]:
    """Exporters write a plugin's field as a number, a list of one, or a tensor."""
    for name, field in fields.items():
        if isinstance(field, onnx.TensorProto):
            field = onnx.numpy_helper.to_array(field).ravel().tolist()
        fields[name] = field[0] if isinstance(field, list) and field else field
    return fields


def _complete(value: Value, declared: Value) -> None:
    """Takes from an output's declaration what could not be inferred."""
    value.dtype = value.dtype or declared.dtype
    if value.shape is None:
        value.shape = declared.shape
    elif declared.shape is not None and declared.rank == value.rank and not value.sized_by_data:
        # Not the batch: tools that make an input dynamic often leave the old size here.
        pairs = zip(value.shape[1:], declared.shape[1:])
        value.shape = (*value.shape[:1], *(a if a >= 0 else b for a, b in pairs))
