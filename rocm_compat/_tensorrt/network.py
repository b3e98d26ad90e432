"""A network under construction."""

from __future__ import annotations

from typing import Any, Sequence

from .. import _parts
from .._device import buffer_span
from .enums import NetworkDefinitionCreationFlag, TensorFormat
from .foundation import DataType, Dims, Weights, from_onnx, item_or_none, to_onnx
from .graph import Graph, GraphError, Model, Value, export
from .graph.model import add_model
from .layers.base import ILayer, ITensor, LayerList
from .logger import fails_with
from .plugins import IPluginV2, IPluginV2Layer


class _LayerMethod:
    """An `add_*` method. It comes from `layers.adding`, which a project's copy may lack."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, network: Any, owner: type) -> Any:
        method = vars(_parts.load("_tensorrt.layers.adding").LayerAdder)[self._name]
        setattr(INetworkDefinition, self._name, method)
        return method.__get__(network, owner)


class INetworkDefinition(LayerList):
    name = "Unnamed Network 0"
    has_explicit_precision = False
    error_recorder = None
    builder = property(lambda self: self._builder)
    flags = property(lambda self: self._flags)
    num_layers = property(lambda self: len(self._layers))
    num_inputs = property(lambda self: len(self._inputs))
    num_outputs = property(lambda self: len(self._outputs))

    def __init__(self, builder: Any, flags: int) -> None:
        super().__init__(builder.logger)
        self._builder = builder
        self._flags = flags
        self._marked_refittable: set[str] = set()

    def __getitem__(self, index: int) -> ILayer:
        return self._layers[index]

    def get_flag(self, flag: int) -> bool:
        return bool(self._flags >> flag & 1)

    @property
    def has_implicit_batch_dimension(self) -> bool:
        """No flag means an implicit batch in 8 but not in 10; only 8 has `max_batch_size`."""
        explicit = self.get_flag(NetworkDefinitionCreationFlag.EXPLICIT_BATCH)
        return not explicit and "max_batch_size" in vars(self._builder)

    @fails_with(None)
    def add_input(self, name: str, dtype: DataType, shape: Sequence[int]) -> ITensor:
        if any(tensor.name == name for tensor in self._inputs):
            raise GraphError(f"there is already an input called {name!r}")
        if min(Dims(shape), default=0) < -1:
            raise GraphError(f"{Dims(shape)} is not a valid shape")
        self._inputs.append(ITensor(self, name, Value(to_onnx(dtype), Dims(shape))))
        return self._inputs[-1]

    def mark_output(self, tensor: ITensor) -> None:
        if not isinstance(tensor, ITensor):
            raise TypeError(f"an output must be an ITensor, not {type(tensor).__name__}")
        if tensor not in self._outputs:
            self._outputs.append(tensor)

    def unmark_output(self, tensor: ITensor) -> None:
        if tensor in self._outputs:
            self._outputs.remove(tensor)

    def set_weights_name(self, weights: Any, name: str) -> bool:
        self._weights_names[buffer_span(Weights(weights).numpy())] = name
        return True

    def mark_weights_refittable(self, name: str) -> bool:
        self._marked_refittable.add(name)
        return True

    def unmark_weights_refittable(self, name: str) -> bool:
        self._marked_refittable.discard(name)
        return True

    def are_weights_marked_refittable(self, name: str) -> bool:
        return name in self._marked_refittable

    def add_plugin_v2(self, inputs: Sequence[ITensor], plugin: IPluginV2) -> IPluginV2Layer:
        if not isinstance(plugin, IPluginV2):
            raise TypeError(f"expected a plugin from the registry, not {type(plugin).__name__}")
        return self._add(IPluginV2Layer, inputs, plugin=plugin)

    def add_plugin_v3(
        self, inputs: Sequence[ITensor], shape_inputs: Sequence[ITensor], plugin: IPluginV2
    ) -> IPluginV2Layer:
        return self.add_plugin_v2([*inputs, *shape_inputs], plugin)

    def get_input(self, index: int) -> ITensor | None:
        return item_or_none(self._inputs, index)

    def get_output(self, index: int) -> ITensor | None:
        return item_or_none(self._outputs, index)

    def get_layer(self, index: int) -> ILayer | None:
        return item_or_none(self._layers, index)

    def _tensors(self) -> list[ITensor]:
        return self._inputs + [tensor for layer in self._layers for tensor in layer._outputs]

    def _lower_on(self, graph: Graph) -> None:
        """Drops what was lowered so far, but keeps what a model declared about its outputs."""
        declared = [(t, t._value()) for t in self._outputs if graph.opset == self._graph.opset]
        self._graph = graph
        for layer in self._layers:
            layer._invalidate()
        for tensor, value in declared:
            tensor._value().complete(value)

    def _export(self) -> Model:
        """The network as an ONNX model, whose values are named after the tensors."""
        if not self._outputs:
            raise GraphError("the network has no output: call mark_output")
        bindings = self._inputs + self._outputs
        names = [tensor.name for tensor in bindings]
        for tensor in bindings:
            if names.count(tensor.name) > 1:
                raise GraphError(f"two inputs or outputs are called {tensor.name!r}")
            if not tensor.allowed_formats >> TensorFormat.LINEAR & 1:
                raise GraphError(f"{tensor.name} must allow TensorFormat.LINEAR")

        g = self._graph
        outputs = {t.name: g.cast(t._value(), _binding_type(t)) for t in self._outputs}
        for tensor in reversed(self._tensors()):
            if isinstance(tensor._source, Value) or tensor._source._lowered:
                tensor._value().label = tensor.name
        inputs = {tensor.name: tensor._value() for tensor in self._inputs}
        model = export(g.opset, inputs, outputs)
        for tensor in self._inputs:
            if _binding_type(tensor) != tensor._value().dtype:
                model = _retype_input(g, model, tensor.name, _binding_type(tensor))
        return model


for _name in _parts.NETWORK_METHODS:
    setattr(INetworkDefinition, _name, _LayerMethod(_name))


def _binding_type(tensor: ITensor) -> int:
    own = from_onnx(tensor._value().dtype)
    if tensor._binding_type == DataType.INT8 and own in (DataType.FLOAT, DataType.HALF):
        raise GraphError(f"{tensor.name} cannot be bound as scaled INT8: leave its type as {own}")
    return to_onnx(tensor._binding_type or own)


def _retype_input(g: Graph, model: Model, name: str, dtype: int) -> Model:
    """The caller passes `dtype`, and the layers still get the type that they were made for."""
    inputs = {item.name: Value.of_type(item.type) for item in model.graph.input}
    old = inputs[name]
    inputs[name] = Value(dtype, old.shape)
    outputs = add_model(g, model, {**inputs, name: g.cast(inputs[name], old.dtype)})
    return export(g.opset, inputs, outputs)
