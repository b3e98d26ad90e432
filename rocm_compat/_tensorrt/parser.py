"""Reads an ONNX model into a network, one layer for each node."""

from __future__ import annotations

from typing import Any, Callable, Sequence

from .._packages import onnx
from .._unsupported import PARSED_LAYER, PLUGIN, refuse
from .enums import ErrorCode, NetworkDefinitionCreationFlag
from .foundation import HAS_INT64, DataType, Flagged, item_or_none
from .graph import Graph, GraphError, Model, Value
from .graph.builder import attributes_of, names_read, subgraphs
from .graph.model import in_order, opset_of
from .graph.value import FLOATS, Origin
from .layers.base import ILayer, ITensor
from .logger import ILogger, log_error, warn_of_int64
from .network import INetworkDefinition
from .onnx_file import UnreadableModel, read_file, read_model
from .plugins import PLUGINS, IPluginV2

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

    def local_function_stack(self) -> list[str]:
        return []  # functions are inlined before the nodes are read

    def local_function_stack_size(self) -> int:
        return 0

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
        results = g.add(node, dict(zip(names, inputs)))
        if node.op_type == "Constant":
            _name_weights(results[0], node.output[0])
        elif node.op_type in ("Conv", "ConvTranspose"):
            for value, role in zip(inputs[1:], ("KERNEL", "BIAS")):
                if value.origin and value.origin.role == "CONSTANT":
                    value.origin = Origin(value.origin.name, self.name, role)
        return results


class ModelReader(Flagged):
    """What the parser and its refitter share: reading a model, and the list of errors."""

    num_errors = property(lambda self: len(self._errors))

    def __init__(self, logger: ILogger) -> None:
        self._logger = logger
        self._errors: list[ParserError] = []

    def get_error(self, index: int) -> ParserError | None:
        return item_or_none(self._errors, index)

    def clear_errors(self) -> None:
        self._errors.clear()

    def _read(self, content: Any, path: str | None, use: Callable[[Model], None]) -> bool:
        """With no content, the file at `path` is read."""
        try:
            use(read_model(read_file(path or "") if content is None else content, path))
        except ParserError as error:
            self._errors.append(error)
        except GraphError as error:
            is_unread = isinstance(error, UnreadableModel)
            code = ErrorCode.MODEL_DESERIALIZE_FAILED if is_unread else ErrorCode.INVALID_GRAPH
            self._errors.append(ParserError(code, str(error)))
        else:
            return True
        log_error(self._logger, str(self._errors[-1]))
        return False


class OnnxParser(ModelReader):
    def __init__(self, network: INetworkDefinition, logger: ILogger) -> None:
        super().__init__(logger)
        self._network = network

    def supports_operator(self, op_name: str) -> bool:
        return op_name in PLUGINS or onnx.defs.has(op_name)

    def get_used_vc_plugin_libraries(self) -> list[str]:
        return []

    def get_layer_output_tensor(self, name: str, i: int) -> ITensor | None:
        layers = (layer for layer in self._network._layers if layer.name == name)
        return next((layer.get_output(i) for layer in layers), None)

    def set_builder_config(self, builder_config: Any) -> bool:
        """TensorRT's parser reads only the settings for DLA."""
        return True

    def parse_from_file(self, model: str) -> bool:
        return self._read(None, model, self._add_model)

    def parse(self, model: Any, path: str | None = None) -> bool:
        return self._read(model, path, self._add_model)

    def _add_model(self, model: Model) -> None:
        network, graph = self._network, model.graph
        is_second = any(isinstance(layer, _ParsedLayer) for layer in network._layers)
        if is_second and opset_of(model) != network._graph.opset:
            raise GraphError("models in one network must use the same operator set")
        network._lower_on(Graph(opset_of(model)))
        network._flags |= 1 << NetworkDefinitionCreationFlag.EXPLICIT_BATCH

        scope = {n: ITensor(network, n, _name_weights(w, n)) for n, w in model.weights.items()}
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
            scope[item.name]._value().complete(Value.of_type(item.type))
            network.mark_output(scope[item.name])

        wide = [t for t in network._inputs + network._outputs if t.dtype == DataType.INT64]
        if not HAS_INT64:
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


def _name_weights(value: Value, name: str) -> Value:
    if value.dtype in FLOATS:
        value.origin = Origin(name, name, "CONSTANT")
    return value
