"""Checks a network against its settings, and makes an engine of it."""

from __future__ import annotations

from typing import Any, Iterable, Mapping

from .. import _parts
from .._unsupported import DLA
from . import backends
from .config import IBuilderConfig, IOptimizationProfile
from .engine import ICudaEngine
from .engine_file import Plan, Profile
from .enums import BuilderFlag, DeviceType, LayerType, TensorLocation
from .foundation import DataType, IHostMemory, Sealed
from .graph import Graph, GraphError, Model, Value, export, load
from .graph.model import opset_of
from .interfaces import CHUNK, IGpuAllocator, IProgressMonitor, IStreamWriter
from .layers.base import ILayer
from .logger import ILogger, call_back, fails_with, log_warning
from .network import INetworkDefinition
from .plugins import IPluginRegistry, get_plugin_registry

_PRECISIONS = ("FP16", "BF16", "INT8", "FP8", "INT4", "FP4")
_REFIT_FLAGS = ("REFIT", "REFIT_IDENTICAL", "REFIT_INDIVIDUAL", "STRIP_PLAN")
_PHASE = "Building engine"


class _RefittableGraph(Graph):
    """Folds nothing that comes from the user's weights, so that the engine still contains them."""

    keeps_weights = True

    def add(self, proto: Any, scope: Mapping[str, Value]) -> list[Value]:
        results = super().add(proto, scope)
        if proto.op_type == "Shape" and results[0].is_known:
            return [Value.constant(results[0].data)]
        return results

    def _may_fold(self, operands: Iterable[Value]) -> bool:
        return not any(value.origin or (value.node and value.is_known) for value in operands)


class Builder(Sealed):
    # True on every back end, so that a program builds the same engine file on any machine.
    platform_has_fast_fp16 = platform_has_fast_int8 = True
    platform_has_tf32 = False
    num_DLA_cores = max_DLA_batch_size = 0
    max_batch_size = max_threads = 1
    error_recorder = None
    gpu_allocator: IGpuAllocator | None = None
    # Before TensorRT 8, these settings were on the builder.
    fp16_mode = int8_mode = strict_type_constraints = debug_sync = refittable = False
    max_workspace_size = min_find_iterations = average_find_iterations = 0
    int8_calibrator: Any = None
    logger = property(lambda self: self._logger)

    def __init__(self, logger: ILogger) -> None:
        self._logger = logger

    def reset(self) -> None:
        self.__dict__ = {"_logger": self._logger}

    def create_network(self, flags: int = 0) -> INetworkDefinition:
        return INetworkDefinition(self, int(flags))

    def create_builder_config(self) -> IBuilderConfig:
        return IBuilderConfig()

    def create_optimization_profile(self) -> IOptimizationProfile:
        return IOptimizationProfile()

    def get_plugin_registry(self) -> IPluginRegistry:
        return get_plugin_registry()

    @fails_with(False)
    def is_network_supported(self, network: INetworkDefinition, config: IBuilderConfig) -> bool:
        self._checked_model(network, config)
        return True

    @fails_with(None)
    def build_serialized_network(
        self, network: INetworkDefinition, config: IBuilderConfig
    ) -> IHostMemory:
        return self._build(network, config).serialize()

    @fails_with(None)
    def build_engine(self, network: INetworkDefinition, config: IBuilderConfig) -> ICudaEngine:
        engine = self._build(network, config)
        # Through the file's format, because the plan still refers to the caller's arrays.
        engine._programs.plan = Plan.deserialize(engine.serialize())
        return engine

    build_engine_with_config = build_engine

    def build_cuda_engine(self, network: INetworkDefinition) -> ICudaEngine:
        config = IBuilderConfig()
        config.int8_calibrator = self.int8_calibrator
        config.flags |= self.fp16_mode << BuilderFlag.FP16 | self.int8_mode << BuilderFlag.INT8
        config.flags |= self.strict_type_constraints << BuilderFlag.STRICT_TYPES
        config.flags |= self.refittable << BuilderFlag.REFIT
        return self.build_engine(network, config)

    @fails_with(False)
    def build_serialized_network_to_stream(
        self, network: INetworkDefinition, config: IBuilderConfig, writer: IStreamWriter
    ) -> bool:
        content = memoryview(self._build(network, config).serialize())
        for start in range(0, len(content), CHUNK):
            chunk = bytes(content[start : start + CHUNK])
            if call_back(writer, "write", chunk) != len(chunk):
                raise GraphError("the writer did not take the whole engine")
        return True

    def _build(self, network: INetworkDefinition, config: IBuilderConfig) -> ICudaEngine:
        monitor = config.progress_monitor or IProgressMonitor()
        call_back(monitor, "phase_start", _PHASE, None, 1)
        try:
            plan = self._plan(network, config)
            if call_back(monitor, "step_complete", _PHASE, 0) is False:
                raise GraphError("the progress monitor cancelled the build")
            return ICudaEngine(plan, self._logger, self.gpu_allocator)
        finally:
            call_back(monitor, "phase_finish", _PHASE)

    def _plan(self, network: INetworkDefinition, config: IBuilderConfig) -> Plan:
        is_refittable = any(config.get_flag(BuilderFlag[name]) for name in _REFIT_FLAGS)
        if is_refittable or network._graph.keeps_weights:
            network._lower_on((_RefittableGraph if is_refittable else Graph)(network._graph.opset))
        model, profiles = self._checked_model(network, config)
        origins = {name: value.origin for name, value in model.weights.items() if value.origin}
        self._warn_of_differences(network, config)
        precisions = self._precisions(network, config)
        implicit_batch = network.has_implicit_batch_dimension
        ranges = self._ranges(network, config, model, profiles[0]) if "INT8" in precisions else {}
        tensors = network._inputs + network._outputs
        return Plan(
            model=model,
            name=network.name,
            profiles=profiles,
            precisions=precisions,
            int8_ranges=ranges,
            host_tensors=[t.name for t in tensors if t.location == TensorLocation.HOST],
            max_batch_size=self.max_batch_size if implicit_batch else 0,
            refittable=origins if is_refittable else None,
        )

    def _checked_model(
        self, network: INetworkDefinition, config: IBuilderConfig
    ) -> tuple[Model, list[Profile]]:
        model = network._export()
        inputs = {tensor.name: tensor._value() for tensor in network._inputs}
        given = [profile._shapes for profile in config._profiles] or [{}]
        profiles = [_complete_profile(profile, inputs) for profile in given]
        corners = [
            {name: shapes[which] for name, shapes in profile.items()}
            for profile in profiles
            for which in (1, 0, 2)
        ]
        graphs = [load(model, corners[0])]
        usual = export(opset_of(model), *graphs[0])
        backends.attempt(lambda backend: backend.check(usual), self._logger)
        try:
            graphs += [load(model, s) for i, s in enumerate(corners) if s not in corners[:i] and i]
        except GraphError as error:
            log_warning(self._logger, f"Some shapes in the profiles will not run: {error}")
        else:
            _fix_constant_dimensions(model, graphs)
        return model, profiles

    def _warn_of_differences(self, network: INetworkDefinition, config: IBuilderConfig) -> None:
        if DeviceType.DLA in (config.default_device_type, *config._device_types.values()):
            if not config.get_flag(BuilderFlag.GPU_FALLBACK):
                raise GraphError(DLA)
            log_warning(self._logger, "There is no DLA, so every layer falls back to the GPU.")
        if any(layer.type == LayerType.NMS for layer in network._layers):
            log_warning(self._logger, "add_nms pads its indices: use only NumOutputBoxes rows.")

    def _precisions(self, network: INetworkDefinition, config: IBuilderConfig) -> list[str]:
        precisions = [name for name in _PRECISIONS if config.get_flag(BuilderFlag[name])]
        floats = [name for name in precisions if name != "INT8"]
        pinned = _pinned(network, DataType.FLOAT)
        if not (floats and pinned):
            return precisions
        # A layer is pinned because it overflows, so a binding pin matters more than speed.
        outcome = "it is not used" if _obeys_pins(config) else "that layer's setting is ignored"
        log_warning(
            self._logger,
            f"{pinned[0].name} asks for FP32. {' or '.join(floats)} can only be used for the "
            f"whole network, so {outcome}.",
        )
        return [name for name in precisions if name not in floats or not _obeys_pins(config)]

    def _ranges(
        self, network: INetworkDefinition, config: IBuilderConfig, model: Model, first: Profile
    ) -> dict[str, float]:
        ranges: dict[str, float] = {}
        if config.int8_calibrator is not None:
            chosen = config._calibration_profile
            profile = {**first, **(chosen._shapes if chosen else {})}
            ranges = _parts.load("_tensorrt.calibration").calibrate(
                config.int8_calibrator,
                model,
                {name: profile[name][1] for name in first},
                network.has_implicit_batch_dimension,
                self._logger,
            )
        for tensor in network._tensors():
            if tensor.dynamic_range:
                ranges[tensor.name] = float(max(map(abs, tensor.dynamic_range)))
        if not (ranges or any(node.op_type == "DequantizeLinear" for node in model.graph.node)):
            log_warning(self._logger, "INT8 is not used: it needs a calibrator or dynamic ranges.")
        if _obeys_pins(config):  # a product is in INT8 only if all its operands have a range
            for layer in _pinned(network, DataType.FLOAT) + _pinned(network, DataType.HALF):
                for tensor in filter(None, layer._inputs):
                    ranges.pop(tensor.name, None)
        return ranges


def _fix_constant_dimensions(model: Model, graphs: list[Any]) -> None:
    """A dimension is dynamic only if it differs between the graphs at the profiles' limits."""
    for side, items in enumerate((model.graph.input, model.graph.output)):
        for item in items:
            values = [graph[side][item.name] for graph in graphs]
            if all(v.shape is not None and v.rank == values[0].rank for v in values):
                sizes = zip(*(value.dims for value in values))
                shape = [row[0] if len(set(row)) == 1 else -1 for row in sizes]
                item.type.CopyFrom(Value(values[0].dtype, shape).type_proto())


def _pinned(network: INetworkDefinition, dtype: DataType) -> list[ILayer]:
    return [
        layer
        for layer in network._layers
        if dtype in (layer._precision, *layer._output_types.values())
    ]


def _obeys_pins(config: IBuilderConfig) -> bool:
    flags = ("OBEY_PRECISION_CONSTRAINTS", "PREFER_PRECISION_CONSTRAINTS", "STRICT_TYPES")
    return any(config.get_flag(BuilderFlag[name]) for name in flags)


def _complete_profile(profile: Profile, inputs: dict[str, Value]) -> Profile:
    complete = {}
    for name, value in inputs.items():
        if name not in profile and not value.is_static:
            raise GraphError(f"the input {name} {value.dims} needs an optimization profile")
        complete[name] = profile.get(name, (value.dims,) * 3)
        for shape in complete[name]:
            if len(shape) != value.rank or any(a not in (-1, b) for a, b in zip(value.dims, shape)):
                raise GraphError(
                    f"the profile's {shape} does not fit the input {name} {value.dims}"
                )
    return complete
