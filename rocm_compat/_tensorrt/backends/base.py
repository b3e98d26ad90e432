"""The interface that each back end implements."""

from __future__ import annotations

import abc
import math
from typing import Any, Callable, ContextManager, Sequence

from ... import _device
from ..._device import DeviceError, Location
from ..._packages import Array, np
from ..foundation import from_onnx
from ..graph import GraphError, Model, Value
from ..graph.value import numpy_type

Run = Callable[[int], None]  # takes the stream
Scratch = Callable[[int], ContextManager[int]]  # lends device memory of a size


class Unavailable(Exception):
    """This back end cannot be used here. The message says why."""


class Backend(abc.ABC):
    name: str
    on_gpu: bool
    precisions: Sequence[str] = ()
    takes_any_shape = False
    is_fallback = False  # it runs on the CPU, although the user did not ask for that

    @abc.abstractmethod
    def compile(self, model: Model, precisions: Sequence[str]) -> Program:
        """The model's input shapes are static, unless `takes_any_shape`."""

    @abc.abstractmethod
    def check(self, model: Model) -> None:
        """Raises if the model could not be compiled, in less time than compiling takes."""


class Program(abc.ABC):
    """A compiled model. Tensors and their addresses come in its order, inputs first."""

    def __init__(self, model: Model, on_gpu: bool) -> None:
        self.input_names = [item.name for item in model.graph.input]
        self.output_names = [item.name for item in model.graph.output]
        self.on_gpu = on_gpu

    @abc.abstractmethod
    def _bind(self, tensors: Sequence[Value], addresses: Sequence[int]) -> Run: ...

    @abc.abstractmethod
    def _evaluate(
        self, inputs: Sequence[Value], addresses: Sequence[int], scratch: Scratch
    ) -> list[Array]: ...

    def bind(self, tensors: Sequence[Value], addresses: Sequence[int]) -> Run:
        """A function that reads and writes these buffers, in order with the stream's work."""
        device = _device.current()
        reachable, host_arrays = self._usable_addresses(tensors, addresses)
        run = self._bind(tensors, reachable)
        if self.on_gpu or not device.is_gpu:
            return run

        def run_on_host(stream: int) -> None:
            device.synchronize_stream(stream)
            for index, array in host_arrays.items():
                if index < len(self.input_names):
                    device.copy(reachable[index], addresses[index], array.nbytes)
            run(0)
            for index, array in host_arrays.items():
                if index >= len(self.input_names):
                    device.copy(addresses[index], reachable[index], array.nbytes)

        return run_on_host

    def evaluate(
        self, inputs: Sequence[Value], addresses: Sequence[int], scratch: Scratch | None = None
    ) -> list[Array]:
        """Runs once, and returns the outputs on the host, whatever their shapes."""
        reachable, host_arrays = self._usable_addresses(inputs, addresses)
        for index, array in host_arrays.items():
            _device.current().copy(reachable[index], addresses[index], array.nbytes)
        return self._evaluate(inputs, reachable, scratch or _device.current().scratch)

    def _usable_addresses(
        self, tensors: Sequence[Value], addresses: Sequence[int]
    ) -> tuple[list[int], dict[int, Array]]:
        """Checks each buffer. A program on the CPU gets host arrays in place of GPU memory."""
        device, reachable, host_arrays = _device.current(), list(addresses), {}
        for index, (name, value) in enumerate(zip(self.input_names + self.output_names, tensors)):
            size = byte_size(value)
            if size and not addresses[index]:
                raise GraphError(f"{name} has no address")
            try:
                location = device.locate(addresses[index], size) if size else Location.BOTH
            except DeviceError as error:
                raise GraphError(f"{name} {value.dims}: {error}") from None
            if self.on_gpu and location is Location.HOST:
                raise GraphError(f"{name} is in host memory, but the engine runs on the GPU")
            if device.is_gpu and not self.on_gpu and location is Location.DEVICE:
                host_arrays[index] = np.empty(size, "uint8")
                reachable[index] = host_arrays[index].ctypes.data
        return reachable, host_arrays


def byte_size(value: Value) -> int:
    return math.prod(value.dims) * from_onnx(value.dtype).itemsize


def element_type(value: Value) -> Any:
    """BF16 and FP8 have no type in NumPy, so they go by their number in ONNX."""
    return value.dtype if value.dtype >= 16 else numpy_type(value.dtype).type
