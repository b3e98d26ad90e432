"""An engine: its bindings, and the programs compiled from it."""

from __future__ import annotations

import threading
from typing import Any, Callable, Iterator, TypeVar

from .. import _device
from . import backends
from .config import IRuntimeConfig, ISerializationConfig
from .context import IExecutionContext, Variant
from .engine_file import Plan
from .enums import (
    EngineCapability,
    HardwareCompatibilityLevel,
    ProfilingVerbosity,
    TensorFormat,
    TensorIOMode,
    TensorLocation,
)
from .foundation import IS_BEFORE_10, DataType, Dims, IHostMemory, Sealed, from_onnx
from .graph import Graph, GraphError, Shape, Value, export, load
from .graph.model import opset_of
from .graph.quantizing import QuantizingGraph
from .inspector import EngineInspector
from .interfaces import IGpuAllocator
from .logger import ILogger, fails_with, log_info, log_warning

T = TypeVar("T")

_CACHED_SHAPES = 32  # each program holds its own copy of the weights


class ICudaEngine(Sealed):
    device_memory_size = device_memory_size_v2 = num_aux_streams = 0
    engine_capability = EngineCapability.STANDARD
    profiling_verbosity = ProfilingVerbosity.LAYER_NAMES_ONLY
    hardware_compatibility_level = HardwareCompatibilityLevel.NONE
    tactic_sources = streamable_weights_size = 0
    # The back end keeps all weights on the GPU, so a budget for streaming them has no effect.
    weight_streaming_budget = weight_streaming_budget_v2 = minimum_weight_streaming_budget = 0
    weight_streaming_scratch_memory_size = 0
    error_recorder = None
    refittable = property(lambda self: self._plan.refittable is not None)
    name = property(lambda self: self._plan.name)
    num_layers = property(lambda self: len(self._plan.model.graph.node))
    num_io_tensors = property(lambda self: len(self._names))
    num_bindings = property(lambda self: len(self._names) * len(self._plan.profiles))
    num_optimization_profiles = property(lambda self: len(self._plan.profiles))
    has_implicit_batch_dimension = property(lambda self: self._plan.max_batch_size > 0)
    max_batch_size = property(lambda self: self._plan.max_batch_size or 1)

    def __init__(self, plan: Plan, logger: ILogger, allocator: IGpuAllocator | None = None) -> None:
        self._plan, self._logger, self._allocator = plan, logger, allocator
        self._refits = 0  # lets a context know that its program is stale
        graph = plan.model.graph
        self._tensors = {i.name: Value.of_type(i.type) for i in (*graph.input, *graph.output)}
        self._names: list[str] = list(self._tensors)
        self._inputs = self._names[: len(graph.input)]
        self._variants: dict[object, Variant] = {}
        self._programs: dict[object, backends.Program] = {}
        self._lock = threading.RLock()
        self._use(backends.first())

    def _use(self, backend: backends.Backend) -> None:
        plan, logger, self._backend = self._plan, self._logger, backend
        self._precisions = [name for name in plan.precisions if name in backend.precisions]
        if "FP16" in self._precisions and "BF16" in self._precisions:
            self._precisions.remove("BF16")
        backends.announce(backend, logger)
        for name in plan.precisions:
            if name not in backend.precisions:
                log_warning(logger, f"{name} is not available on {backend.name}, and is not used.")

    def serialize(self) -> IHostMemory:
        return self._plan.serialize()

    def create_serialization_config(self) -> ISerializationConfig:
        return ISerializationConfig()

    def serialize_with_config(self, config: ISerializationConfig) -> IHostMemory:
        return self.serialize()

    def create_runtime_config(self) -> IRuntimeConfig:
        return IRuntimeConfig()

    def get_device_memory_size_for_profile(self, profile_index: int) -> int:
        """The back end has its own scratch memory, so the engine asks for none."""
        return 0

    get_device_memory_size_for_profile_v2 = get_device_memory_size_for_profile

    def get_weight_streaming_automatic_budget(self) -> int:
        return 0

    def get_aliased_input_tensor(self, name: str) -> None:
        """Only a plugin can make an output share an input's memory."""

    def create_execution_context(
        self, strategy: Any = None, runtime_config: Any = None
    ) -> IExecutionContext:
        return IExecutionContext(self)

    def create_engine_inspector(self) -> EngineInspector:
        return EngineInspector(self._plan.model.graph)

    create_execution_context_without_device_memory = create_execution_context

    def _replace_weights(self, weights: dict[str, Value]) -> None:
        with self._lock:
            self._plan.model.weights.update(weights)
            self._variants.clear()
            self._programs.clear()
            self._refits += 1

    def _variant(self, shapes: tuple[Shape, ...]) -> Variant:
        def make() -> Variant:
            opset, ranges = opset_of(self._plan.model), self._plan.int8_ranges
            g = QuantizingGraph(opset, ranges) if "INT8" in self._precisions else Graph(opset)
            inputs, outputs = load(self._plan.model, dict(zip(self._inputs, shapes)), g)
            return Variant(inputs, outputs)

        return self._cached(self._variants, shapes, make)

    def _program(self, variant: Variant) -> backends.Program:
        def run_on(backend: backends.Backend) -> backends.Program:
            if backend.name != self._backend.name:
                self._use(backend)
            return self._compiled(variant)

        with self._lock:
            if self._programs:  # the back end is settled
                return self._compiled(variant)
            return backends.attempt(run_on, self._logger)

    def _compiled(self, variant: Variant) -> backends.Program:
        backend, model = self._backend, self._plan.model
        # One program that takes any shape saves compiling, and a copy of the weights, for each.
        is_general = backend.takes_any_shape and not all(
            self._tensors[name].is_static for name in self._inputs
        )

        def make() -> backends.Program:
            if is_general:
                return backend.compile(model, self._precisions)
            log_info(self._logger, f"Compiling for the input shapes {variant.shapes}.")
            static = export(opset_of(model), variant.inputs, variant.outputs)
            return backend.compile(static, self._precisions)

        key = _device.current().index(), is_general or variant.shapes
        return self._cached(self._programs, key, make)

    def _cached(self, cache: dict[object, T], key: object, make: Callable[[], T]) -> T:
        with self._lock:
            item = cache[key] = cache.pop(key) if key in cache else make()
            if len(cache) > _CACHED_SHAPES:
                del cache[next(iter(cache))]  # the least recently used
            return item

    def _name(self, binding: int | str) -> str:
        index = self.get_binding_index(binding) if isinstance(binding, str) else binding
        if not 0 <= index < self.num_bindings:
            raise GraphError(f"there is no tensor {binding!r}; there are {', '.join(self._names)}")
        return self._names[index % len(self._names)]

    def _limits(self, name: str, profile_index: int) -> tuple[Shape, ...]:
        if not 0 <= profile_index < len(self._plan.profiles):
            raise GraphError(f"there is no optimization profile {profile_index}")
        if name not in self._inputs:
            raise GraphError(f"{name} is not an input")
        return self._plan.profiles[profile_index][name]

    # Named tensors, the API of TensorRT 10.

    @fails_with(None)
    def get_tensor_name(self, index: int) -> str:
        return self._name(index)

    def get_tensor_mode(self, name: str) -> Any:
        if name not in self._tensors:
            return TensorIOMode.NONE
        return TensorIOMode.INPUT if name in self._inputs else TensorIOMode.OUTPUT

    @fails_with(Dims)
    def get_tensor_shape(self, name: int | str) -> Dims:
        return Dims(self._tensors[self._name(name)].dims)

    @fails_with(DataType.FLOAT)
    def get_tensor_dtype(self, name: int | str) -> DataType:
        return from_onnx(self._tensors[self._name(name)].dtype)

    @fails_with(TensorLocation.DEVICE)
    def get_tensor_location(self, name: int | str) -> Any:
        on_host = self._name(name) in self._plan.host_tensors and not self._backend.on_gpu
        return TensorLocation.HOST if on_host else TensorLocation.DEVICE

    @fails_with(list)
    def get_tensor_profile_shape(self, name: int | str, profile_index: int) -> list[Dims]:
        name = self._name(name)
        if name not in self._inputs:  # TensorRT gives three shapes all the same, and programs ask
            return [self.get_tensor_shape(name) for _ in range(3)]
        return [Dims(shape) for shape in self._limits(name, profile_index)]

    def get_tensor_format(self, name: int | str, profile_index: int = 0) -> Any:
        return TensorFormat.LINEAR

    def get_tensor_format_desc(self, name: int | str, profile_index: int = 0) -> str:
        return f"Row major linear {self.get_tensor_dtype(name).name} format (kLINEAR)"

    def get_tensor_bytes_per_component(self, name: int | str, profile_index: int = 0) -> int:
        return self.get_tensor_dtype(name).itemsize

    def get_tensor_vectorized_dim(self, name: int | str, profile_index: int = 0) -> int:
        return -1

    def get_tensor_components_per_element(self, name: int | str, profile_index: int = 0) -> int:
        return 1

    def is_shape_inference_io(self, name: int | str) -> bool:
        return False

    # Bindings, the API of TensorRT 8. Each profile has its own run of binding numbers.

    def __len__(self) -> int:
        return int(self.num_bindings if IS_BEFORE_10 else self.num_io_tensors)

    def __iter__(self) -> Iterator[str]:
        return map(self.get_binding_name, range(len(self)))

    def __getitem__(self, key: int | str) -> int | str:
        return self.get_binding_index(key) if isinstance(key, str) else list(self)[key]

    @fails_with(None)
    def get_binding_name(self, index: int) -> str:
        profile = index // len(self._names)
        return self._name(index) + (f" [profile {profile}]" if profile else "")

    def get_binding_index(self, name: str) -> int:
        names = self._names if name in self._tensors else list(self)
        return names.index(name) if name in names else -1

    @fails_with(False)
    def binding_is_input(self, index: int | str = 0, name: str = "") -> bool:
        return self._name(name or index) in self._inputs

    def get_binding_shape(self, index: int | str = 0, name: str = "") -> Dims:
        return self.get_tensor_shape(name or index)

    def get_binding_dtype(self, index: int | str = 0, name: str = "") -> DataType:
        return self.get_tensor_dtype(name or index)

    def get_location(self, index: int | str = 0, name: str = "") -> Any:
        return self.get_tensor_location(name or index)

    def get_profile_shape(self, profile_index: int, binding: int | str) -> list[Dims]:
        return self.get_tensor_profile_shape(binding, profile_index)

    def is_execution_binding(self, binding: int) -> bool:
        return True

    is_shape_binding = is_shape_inference_io
    get_binding_format_desc = get_tensor_format_desc
    get_binding_bytes_per_component = get_tensor_bytes_per_component
    get_binding_format = get_tensor_format
    get_binding_vectorized_dim = get_tensor_vectorized_dim
    get_binding_components_per_element = get_tensor_components_per_element
