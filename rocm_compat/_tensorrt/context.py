"""Runs an engine on the caller's buffers."""

from __future__ import annotations

import contextlib
import copy
import math
import time
from typing import Any, Callable, Iterator, Sequence

from .. import _device
from .._device import DeviceError, Location, buffer_span
from .backends import byte_size
from .bindings import EngineBindings
from .foundation import Dims, Sealed
from .graph import GraphError, Shape, Value
from .graph.value import INT64
from .interfaces import IGpuAllocator, IOutputAllocator, IProfiler
from .logger import call_back, fails_with, warn_of_int64
from .programs import Variant

_ALIGNMENT = 256


class IExecutionContext(Sealed):
    name = "Unnamed"
    profiler: IProfiler | None = None
    temporary_allocator: IGpuAllocator | None = None
    debug_sync = False
    enqueue_emits_profile = all_shape_inputs_specified = True
    device_memory = persistent_cache_limit = 0
    error_recorder = nvtx_verbosity = None
    engine = property(lambda self: self._engine)
    all_binding_shapes_specified = property(lambda self: not self.infer_shapes())
    active_optimization_profile = property(
        lambda self: self._profile, lambda self, index: self.set_optimization_profile_async(index)
    )

    def __init__(self, engine: EngineBindings) -> None:
        self._engine, self._programs, self._logger = engine, engine._programs, engine._logger
        self._device = _device.current()
        self._profile = 0
        self._shapes = {name: engine._tensors[name].dims for name in engine._inputs}
        self._addresses = dict.fromkeys(engine._names, 0)
        self._allocators: dict[str, IOutputAllocator] = {}
        self._last_shapes: dict[str, Shape] = {}  # of the outputs whose size depends on the data
        self._input_consumed = 0
        self._milliseconds: float | None = None
        self._bound: tuple[object, Callable[[int], None]] | None = None

    @fails_with(False)
    def set_optimization_profile_async(self, profile_index: int, stream_handle: Any = 0) -> bool:
        if not 0 <= profile_index < self._engine.num_optimization_profiles:
            raise GraphError(f"there is no optimization profile {profile_index}")
        if profile_index != self._profile:
            self._shapes = {name: self._engine._tensors[name].dims for name in self._shapes}
        self._profile = profile_index
        return True

    @fails_with(False)
    def set_input_shape(self, name: int | str, shape: Sequence[int]) -> bool:
        name, shape = self._engine._name(name), tuple(Dims(shape))
        low, _, high = self._engine._limits(name, self._profile)
        if len(shape) != len(low) or not all(a <= b <= c for a, b, c in zip(low, shape, high)):
            raise GraphError(f"{name} cannot be {shape}: its profile allows {low} to {high}")
        if shape != self._shapes[name]:
            self._shapes[name] = shape
            self._last_shapes.clear()
        return True

    def infer_shapes(self) -> list[str]:
        """The inputs whose shapes are still to be set."""
        return [name for name, shape in self._shapes.items() if -1 in shape]

    @fails_with(Dims)
    def get_tensor_shape(self, name: int | str) -> Dims:
        name = self._engine._name(name)
        known = self._shapes.get(name, self._last_shapes.get(name))
        if known is not None:
            return Dims(known)
        if self.infer_shapes():
            return self._engine.get_tensor_shape(name)
        return Dims(self._variant().outputs[name].dims)

    def get_tensor_strides(self, name: int | str) -> Dims:
        shape = self.get_tensor_shape(name)
        return Dims(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))

    @fails_with(-1)
    def get_max_output_size(self, name: str) -> int:
        value = self._variant().tensors[self._engine._name(name)]
        if not value.is_static:
            raise GraphError(f"the size of {name} depends on the data: use set_output_allocator")
        return byte_size(value)

    @fails_with(False)
    def set_tensor_address(self, name: str, memory: Any) -> bool:
        tensor = self._engine._name(name)
        if isinstance(name, str) and name != tensor:  # it would replace the tensor's own address
            raise GraphError(
                f"{name!r} is a binding of TensorRT 8, not a tensor. To loop over an engine as in "
                "TensorRT 10, set ROCM_COMPAT_TRT_VERSION=10.0."
            )
        self._addresses[tensor] = int(memory or 0)
        return True

    def get_tensor_address(self, name: str) -> int:
        return self._addresses.get(name, 0)

    @fails_with(False)
    def set_output_allocator(self, name: str, output_allocator: IOutputAllocator | None) -> bool:
        self._allocators.pop(self._engine._name(name), None)
        if output_allocator is not None:
            self._allocators[name] = output_allocator
        return True

    def get_output_allocator(self, name: str) -> IOutputAllocator | None:
        return self._allocators.get(name)

    def set_input_consumed_event(self, event: Any) -> bool:
        self._input_consumed = int(event or 0)
        return True

    def get_input_consumed_event(self) -> int:
        return self._input_consumed

    def set_device_memory(self, memory: int, size: int) -> None:
        """The back end has its own scratch memory, so the engine asks for none."""

    def set_aux_streams(self, aux_streams: Sequence[int]) -> None:
        """The engine has `num_aux_streams` of 0, and TensorRT ignores streams beyond that."""

    def report_to_profiler(self) -> bool:
        if self.profiler is None or self._milliseconds is None:
            return False
        call_back(self.profiler, "report_layer_time", self._engine.name, self._milliseconds)
        return True

    def update_device_memory_size_for_shapes(self) -> int:
        return 0

    def set_binding_shape(self, binding: int, shape: Sequence[int]) -> bool:
        return self.set_input_shape(binding, shape)

    def get_binding_shape(self, binding: int) -> Dims:
        return self.get_tensor_shape(binding)

    def get_strides(self, binding: int) -> Dims:
        return self.get_tensor_strides(binding)

    @fails_with(False)
    def execute_async_v3(self, stream_handle: Any) -> bool:
        return self._run(list(self._addresses.values()), stream_handle, self._input_consumed)

    @fails_with(False)
    def execute_async_v2(
        self, bindings: Sequence[Any], stream_handle: Any, input_consumed: Any = None
    ) -> bool:
        if self._bound is None:  # only TensorRT 8 has this call, and the build ran earlier
            tensors = self._engine._tensors
            warn_of_int64(self._logger, [name for name in tensors if tensors[name].dtype == INT64])
        return self._run(self._of_profile(bindings), stream_handle, input_consumed)

    @fails_with(False)
    def execute_v2(self, bindings: Sequence[Any]) -> bool:
        self._run(self._of_profile(bindings), 0)
        self._device.synchronize_stream(0)
        return True

    @fails_with(False)
    def execute_async(
        self,
        batch_size: int = 1,
        bindings: Sequence[Any] = (),
        stream_handle: Any = 0,
        input_consumed: Any = None,
    ) -> bool:
        if not self._engine.has_implicit_batch_dimension:
            return self.execute_async_v2(bindings, stream_handle, input_consumed)
        if not 0 < batch_size <= self._engine.max_batch_size:
            raise GraphError(f"the batch size must be from 1 to {self._engine.max_batch_size}")
        rows = list(
            zip(self._of_profile(bindings), map(byte_size, self._variant().tensors.values()))
        )
        samples = ([address + n * size for address, size in rows] for n in range(batch_size))
        return all(self.execute_async_v2(s, stream_handle, input_consumed) for s in samples)

    @fails_with(False)
    def execute(self, batch_size: int = 1, bindings: Sequence[Any] = ()) -> bool:
        succeeded = self.execute_async(batch_size, bindings)
        self._device.synchronize_stream(0)
        return succeeded

    def _of_profile(self, bindings: Sequence[Any]) -> list[int]:
        count = len(self._addresses)
        start = self._profile * count if len(bindings) > count else 0
        addresses = [int(binding or 0) for binding in list(bindings)[start : start + count]]
        if len(addresses) < count:
            raise GraphError(f"there are {len(bindings)} bindings for {count} tensors")
        return addresses

    def _variant(self) -> Variant:
        if self.infer_shapes():
            raise GraphError(f"set the shape of {', '.join(self.infer_shapes())} first")
        variant = self._programs.variant(tuple(self._shapes.values()))
        if variant.has_unknown_shapes:
            self._measure_outputs(variant)
        return variant

    def _measure_outputs(self, variant: Variant) -> None:
        """Runs on zeros to learn the shapes that ONNX cannot infer, such as a loop's.

        If that fails or gives nothing, the size comes from the values of an input.
        """
        inputs = list(variant.inputs.values())
        size = max(map(byte_size, inputs), default=0)
        with self._scratch(size) as zeros:
            self._device.fill(zeros, 0, size)
            try:
                program = self._programs.program(variant)
                arrays = program.evaluate(inputs, [zeros] * len(inputs), self._scratch)
            except GraphError:
                arrays = [None] * len(variant.outputs)
        for (name, value), array in zip(variant.outputs.items(), arrays):
            if array is None or not array.size:
                value.sized_by_data = not value.is_static
            elif not (value.is_static or value.sized_by_data):
                value.shape, value.dtype = array.shape, self._engine._tensors[name].dtype
        variant.has_unknown_shapes = False

    @contextlib.contextmanager
    def _scratch(self, size: int) -> Iterator[int]:
        """Device memory for the adapter's own use, from the program's allocator if it has one."""
        allocator = self.temporary_allocator or self._engine._allocator
        if allocator is None:
            with self._device.scratch(size) as address:
                yield address
            return
        address = int(call_back(allocator, "allocate_async", max(size, 1), _ALIGNMENT, 0, 0) or 0)
        if not address:
            raise GraphError(f"{type(allocator).__name__} did not allocate {size} bytes")
        try:
            yield address
        finally:
            self._device.synchronize_stream(0)
            call_back(allocator, "deallocate_async", address, 0)

    def _capture(self, addresses: list[int], stream: int) -> bool:
        """Adds this run to the stream's CUDA graph, with the current shapes and addresses."""
        if self.infer_shapes():
            raise GraphError(f"set the shape of {', '.join(self.infer_shapes())} first")
        frozen = copy.copy(self)
        frozen._shapes, frozen._allocators = dict(self._shapes), dict(self._allocators)

        def replay(stream: int) -> None:
            try:
                frozen._run(addresses, stream)
            except GraphError as error:
                raise DeviceError(str(error)) from None

        self._device.capture_call(stream, replay)
        return True

    def _run(self, addresses: list[int], stream_handle: Any, input_consumed: Any = None) -> bool:
        stream = int(stream_handle or 0)
        if stream in self._device.captures:
            return self._capture(addresses, stream)
        key = addresses, list(self._shapes.values()), self._device.frees, self._programs.refits
        if self._allocators or self._bound is None or self._bound[0] != key:
            self._bound = key, self._bind(addresses, stream)
        start = time.perf_counter()
        self._bound[1](stream)
        if input_consumed:
            self._device.record_event(int(input_consumed), stream)
        if self.profiler is not None:
            self._device.synchronize_stream(stream)
            self._milliseconds = (time.perf_counter() - start) * 1000
            if self.enqueue_emits_profile:
                self.report_to_profiler()
        return True

    def _bind(self, addresses: list[int], stream: int) -> Callable[[int], None]:
        variant = self._variant()
        program, count = self._programs.program(variant), len(variant.inputs)
        inputs, outputs = list(variant.inputs.values()), variant.outputs
        if all(value.is_static for value in outputs.values()):
            targets = [
                self._output_address(name, address, value, stream)
                for (name, value), address in zip(outputs.items(), addresses[count:])
            ]
            return program.bind([*inputs, *outputs.values()], addresses[:count] + targets)

        def run_then_copy(stream: int) -> None:
            self._device.synchronize_stream(stream)
            arrays = program.evaluate(inputs, addresses[:count], self._scratch)
            for name, address, array in zip(outputs, addresses[count:], arrays):
                self._last_shapes[name] = array.shape
                value = Value(outputs[name].dtype, array.shape)
                target = self._output_address(name, address, value, stream)
                self._device.copy(target, *buffer_span(array), (Location.BOTH, Location.HOST))

        return run_then_copy

    def _output_address(self, name: str, address: int, value: Value, stream: int) -> int:
        allocator = self._allocators.get(name)
        if allocator is None:
            return address
        request = name, address, max(byte_size(value), 1), _ALIGNMENT, stream
        address = int(call_back(allocator, "reallocate_output_async", *request) or 0)
        call_back(allocator, "notify_shape", name, Dims(value.dims))
        return address
