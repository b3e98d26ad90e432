"""Tensors and layers.

Settings change after `add_*` returns, while converters read shapes as they go. So a layer is
lowered only when a result is needed, and a change drops what was lowered from it onwards.
"""

from __future__ import annotations

import math
from typing import Any, Callable, Sequence, TypeVar

from ..._device import buffer_span
from ..enums import LayerType, TensorFormat, TensorLocation
from ..foundation import DataType, Dims, Sealed, Weights, from_onnx, item_or_none, to_onnx
from ..graph import Graph, GraphError, Value
from ..graph.model import in_order
from ..graph.value import FLOATS, Origin
from ..logger import ILogger, fails_with

Layer = TypeVar("Layer", bound="ILayer")


class LayerList(Sealed):
    """The part of a network that its layers and tensors use."""

    def __init__(self, logger: ILogger) -> None:
        self._logger = logger
        self._graph = Graph()
        self._layers: list[ILayer] = []
        self._inputs: list[ITensor] = []
        self._outputs: list[ITensor] = []
        self._weights_names: dict[tuple[int, int], str] = {}  # by address and size

    def __len__(self) -> int:
        return len(self._layers)

    def _add(self, kind: type[Layer], inputs: Sequence[ITensor], /, **settings: Any) -> Layer:
        layer = kind(self, inputs)
        for name, value in settings.items():
            setattr(layer, name, value)
        self._layers.append(layer)
        return layer


class Setting:
    """A layer's attribute. `convert` copies what is assigned, as TensorRT does."""

    def __init__(self, convert: Callable[[Any], Any], default: Any = None) -> None:
        self._convert = convert
        self._default = default

    def __set_name__(self, owner: type, name: str) -> None:
        # The last of several names wins, and all of them share it.
        self._key = "_setting_" + name

    def __get__(self, layer: Any, owner: type | None = None) -> Any:
        if layer is None:
            return self
        value = vars(layer).get(self._key, self._default)
        if isinstance(value, Weights):
            return value.numpy()
        return type(value)(value) if isinstance(value, Dims) else value

    def __set__(self, layer: ILayer, value: Any) -> None:
        vars(layer)[self._key] = self._convert(value)
        layer._invalidate()


class ITensor(Sealed):
    name = ""
    location = TensorLocation.DEVICE
    allowed_formats = 1 << TensorFormat.LINEAR
    dynamic_range: tuple[float, float] | None = None
    broadcast_across_batch = False
    is_shape_tensor = False
    is_execution_tensor = True

    def __init__(self, network: LayerList, name: str, source: ILayer | Value) -> None:
        self.name = name
        self._network = network
        self._logger: ILogger = network._logger
        self._source = source
        self._readers: list[ILayer] = []
        self._binding_type: DataType | None = None
        self._dimension_names: dict[int, str] = {}

    def _value(self) -> Value:
        if isinstance(self._source, Value):
            return self._source
        return self._source._results()[self._source._outputs.index(self)]

    @fails_with(Dims)
    def _get_shape(self) -> Dims:
        return Dims(self._value().dims)

    def _set_shape(self, shape: Sequence[int]) -> None:
        if not (self.is_network_input and isinstance(self._source, Value)):
            raise AttributeError("only the shape of a network input can be set")
        self._source = Value(self._source.dtype, Dims(shape))
        for layer in self._readers:
            layer._invalidate()

    @fails_with(DataType.FLOAT)
    def _get_dtype(self) -> DataType:
        return self._binding_type or from_onnx(self._value().dtype)

    def _set_dtype(self, dtype: DataType) -> None:
        self._binding_type = DataType(dtype)
        if isinstance(self._source, ILayer) and self._source._converts_to_output_type:
            self._source._invalidate()

    shape = property(_get_shape, _set_shape)
    dtype = property(_get_dtype, _set_dtype)
    is_network_input = property(lambda self: self in self._network._inputs)
    is_network_output = property(lambda self: self in self._network._outputs)

    def set_dynamic_range(self, min: float, max: float) -> bool:
        self.dynamic_range = float(min), float(max)
        return True

    def set_dimension_name(self, index: int, name: str) -> None:
        self._dimension_names[index] = name

    def get_dimension_name(self, index: int) -> str:
        return self._dimension_names.get(index, "")

    def reset_dynamic_range(self) -> None:
        self.dynamic_range = None


class ILayer(Sealed):
    name = ""
    metadata = ""
    type: Any = None
    _kind: str  # the name of its LayerType
    _output_count = 1
    _converts_to_output_type = False

    def __init__(self, network: LayerList, inputs: Sequence[ITensor]) -> None:
        self._network = network
        self._logger = network._logger
        self._inputs: list[ITensor | None] = []
        self._lowered: list[Value] | None = None
        self._precision: DataType | None = None
        self._output_types: dict[int, DataType] = {}
        self.name = f"(Unnamed Layer* {len(network)}) [{self._kind.title().replace('_', ' ')}]"
        if not isinstance(type(self).type, Setting):  # activations and pooling reuse the name
            self.type = LayerType[self._kind]
        suffixes = [f"_{index}" if index else "" for index in range(self._output_count)]
        self._outputs = [ITensor(network, f"{self.name}_output{s}", self) for s in suffixes]
        for index, tensor in enumerate(inputs):
            self.set_input(index, tensor)

    def __setattr__(self, name: str, value: Any) -> None:
        if name != "__class__":  # TensorRT's way to downcast what `get_layer` returns
            super().__setattr__(name, value)

    num_inputs = property(lambda self: len(self._inputs))
    num_outputs = property(lambda self: len(self._outputs))
    precision_is_set = property(lambda self: self._precision is not None)

    @property
    def precision(self) -> DataType:
        return self._precision or DataType.FLOAT

    @precision.setter
    def precision(self, dtype: DataType) -> None:
        self._precision = DataType(dtype)

    def reset_precision(self) -> None:
        self._precision = None

    def get_input(self, index: int) -> ITensor | None:
        return item_or_none(self._inputs, index)

    def get_output(self, index: int) -> ITensor | None:
        return item_or_none(self._outputs, index)

    def set_input(self, index: int, tensor: ITensor) -> None:
        if not isinstance(tensor, ITensor):
            raise TypeError(f"a layer's input must be an ITensor, not {type(tensor).__name__}")
        self._inputs += [None] * (index + 1 - len(self._inputs))
        self._inputs[index] = tensor
        tensor._readers.append(self)
        self._invalidate()

    def set_output_type(self, index: int, dtype: DataType) -> None:
        self._output_types[index] = DataType(dtype)
        self._invalidate()

    def get_output_type(self, index: int) -> DataType:
        return self._output_types.get(index) or DataType(self._outputs[index].dtype)

    def output_type_is_set(self, index: int) -> bool:
        return index in self._output_types

    def reset_output_type(self, index: int) -> None:
        self._output_types.pop(index, None)
        self._invalidate()

    def _lower(self, g: Graph, *inputs: Any, **unused: Any) -> Any:
        """The layer's result, or a list of them. An input that was never set is None."""
        raise NotImplementedError

    def _invalidate(self) -> None:
        stale = [self]
        while stale:
            layer = stale.pop()
            if layer._lowered is not None:
                layer._lowered = None
                stale += [reader for tensor in layer._outputs for reader in tensor._readers]

    def _operands(self) -> list[ITensor | None]:
        return self._inputs

    def _waits_for(self) -> list[ILayer]:
        sources = [tensor._source for tensor in self._operands() if tensor]
        return [layer for layer in sources if isinstance(layer, ILayer) and not layer._lowered]

    def _results(self) -> list[Value]:
        if self._lowered is None:
            for layer in in_order([self], ILayer._waits_for):
                inputs = [tensor and tensor._value() for tensor in layer._operands()]
                try:
                    results = layer._lower(self._network._graph, *inputs)
                except GraphError as error:
                    raise GraphError(f"{layer.name}: {error}") from None
                layer._lowered = results if isinstance(results, list) else [results]
        assert self._lowered is not None
        return self._lowered

    def _constant(self, role: str, weights: Any, shape: Sequence[int]) -> Value:
        """A constant from flat weights, which have this WeightsRole. One size may be -1."""
        try:
            value = Value.constant(weights.reshape(tuple(shape)))
        except ValueError:
            raise GraphError(
                f"the {role.lower()} has {weights.size} values, but its shape {tuple(shape)} "
                f"needs {abs(math.prod(shape))}"
            ) from None
        if value.dtype in FLOATS:
            names = self._network._weights_names
            name = names.get(buffer_span(weights)) if weights.flags.forc else None
            value.origin = Origin(name or f"{self.name} {role}", self.name, role)
        return value

    def _requested_type(self, default: int) -> int:
        return to_onnx(self._output_types[0]) if 0 in self._output_types else default


def axes_of(mask: int, tensor: Value) -> list[int]:
    if mask <= 0 or mask >> tensor.rank:
        raise GraphError(f"the axes mask {mask:#b} does not fit a tensor of rank {tensor.rank}")
    return [axis for axis in range(tensor.rank) if mask >> axis & 1]


def only_axis(mask: int, tensor: Value) -> int:
    axes = axes_of(mask, tensor)
    if len(axes) > 1:
        raise GraphError(f"the axes mask {mask:#b} must name one axis")
    return axes[0]


def channel_axis(tensor: Value) -> int:
    """TensorRT's default axis: C of (..., C, H, W)."""
    return max(0, tensor.rank - 3)
