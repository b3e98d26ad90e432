"""An engine's inputs and outputs, in the terms of both TensorRT 8 and 10."""

from __future__ import annotations

from typing import Any, Iterator

from .engine_file import Plan
from .enums import TensorFormat, TensorIOMode, TensorLocation
from .foundation import IS_BEFORE_10, DataType, Dims, Sealed, from_onnx
from .graph import GraphError, Shape, Value
from .interfaces import IGpuAllocator
from .logger import ILogger, fails_with
from .programs import Programs


class EngineBindings(Sealed):
    """The part of ICudaEngine that an execution context uses."""

    name = property(lambda self: self._plan.name)
    num_io_tensors = property(lambda self: len(self._names))
    num_bindings = property(lambda self: len(self._names) * len(self._plan.profiles))
    num_optimization_profiles = property(lambda self: len(self._plan.profiles))
    has_implicit_batch_dimension = property(lambda self: self._plan.max_batch_size > 0)
    max_batch_size = property(lambda self: self._plan.max_batch_size or 1)

    def __init__(self, plan: Plan, logger: ILogger, allocator: IGpuAllocator | None = None) -> None:
        self._logger, self._allocator = logger, allocator
        graph = plan.model.graph
        self._tensors = {i.name: Value.of_type(i.type) for i in (*graph.input, *graph.output)}
        self._names: list[str] = list(self._tensors)
        self._inputs = self._names[: len(graph.input)]
        self._programs = Programs(plan, {n: self._tensors[n] for n in self._inputs}, logger)

    @property
    def _plan(self) -> Plan:
        return self._programs.plan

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
        on_host = self._name(name) in self._plan.host_tensors and not self._programs.backend.on_gpu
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
