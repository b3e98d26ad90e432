"""MIGraphX, on a GPU or on its reference target."""

from __future__ import annotations

import contextlib
import hashlib
import math
import os
import re
import threading
import weakref
from typing import Any, Mapping, Sequence

from ... import _device
from ..._device import buffer_span
from ..._packages import Array, np
from ..graph import GraphError, Model, Value
from ..graph.value import BFLOAT16, INT64, numpy_type
from . import migraphx_api
from .base import Backend, Program, Run, Scratch, Unavailable, byte_size
from .migraphx_api import Api, Layout, Result
from .migraphx_repairs import repaired, with_flat_outputs

_PASSES = {"FP16": "quantize_fp16", "BF16": "quantize_bf16"}
# The GPU target takes each output's buffer as main:#output_9, and then main:#output_:00010.
_OUTPUT_PARAMETER = re.compile(r"#output_:?(\d+)$")


class MigraphxBackend(Backend):
    def __init__(self, target: str) -> None:
        self._api, self._target_name = migraphx_api.find(), target
        try:
            self._api.target(target)
        except GraphError:
            raise Unavailable(f"this MIGraphX has no {target!r} target") from None
        self.name = f"MIGraphX's {target} target, through its {self._api.name}"
        self.on_gpu = target == "gpu"
        self.precisions = ["INT8", *(p for p, name in _PASSES.items() if self._api.has(name))]

    def check(self, model: Model) -> None:
        self._api_for(model)
        with repaired(model, self.on_gpu).outline().stored() as source:
            self._api.parse(source)

    def compile(self, model: Model, precisions: Sequence[str]) -> Program:
        api, ready = self._api_for(model), with_flat_outputs(repaired(model, self.on_gpu))
        passes = [_PASSES[p] for p in precisions if p in _PASSES]
        path, program = self._cache_path(ready, passes), None
        if path and os.path.exists(path):
            with contextlib.suppress(GraphError):  # another release of MIGraphX wrote it
                program = api.load(path)
        if program is None:
            with ready.stored() as source:
                program = api.parse(source)
            # From MIGraphX 2.16, fast math computes INT64 as INT32.
            fast_math = INT64 not in _types_of(model.graph.input)
            api.compile(program, api.target(self._target_name), passes, fast_math)
            if path:
                self._store(api, program, path)
        return _MigraphxProgram(model, self.on_gpu, api, program)

    def _api_for(self, model: Model) -> Api:
        types = _types_of([*model.graph.input, *model.graph.output])
        if self._api.takes_every_type or max(types) < BFLOAT16:
            return self._api
        try:
            return migraphx_api.c_library()
        except Unavailable as reason:
            raise GraphError(f"BF16 and FP8 need MIGraphX's C library, but {reason}") from None

    def _cache_path(self, model: Model, passes: Sequence[str]) -> str | None:
        folder, device = os.environ.get("ROCM_COMPAT_CACHE_DIR"), _device.current()
        if not folder:
            return None
        key = hashlib.sha256(repr((self.name, device.name(device.index()), passes)).encode())
        key.update(model.proto.SerializeToString())
        for name, value in model.weights.items():
            key.update(repr((name, value.dtype, value.dims)).encode())
            key.update(value.raw_data())
        return os.path.join(folder, key.hexdigest() + ".mxr")

    def _store(self, api: Api, program: Any, path: str) -> None:
        partial = f"{path}.{os.getpid()}.{threading.get_ident()}"
        try:
            os.makedirs(os.path.dirname(path), exist_ok=True)
            api.save(program, partial)
            os.replace(partial, path)
        except OSError as error:
            raise GraphError(f"cannot write to ROCM_COMPAT_CACHE_DIR: {error}") from None


class _MigraphxProgram(Program):
    def __init__(self, model: Model, on_gpu: bool, api: Api, program: Any) -> None:
        super().__init__(model, on_gpu)
        self._api, self._program = api, program
        self._outputs = [Value.of_type(item.type) for item in model.graph.output]
        self._parameters = api.parameters(program)
        # Contexts share the program, and so its scratch memory: one run must wait for another.
        self._lock = threading.Lock()
        self._last_stream: int | None = None
        if on_gpu:
            device = _device.current()
            self._finished = device.create_event(_device.EVENT_WITHOUT_TIMING)
            weakref.finalize(self, device.destroy_event, self._finished).atexit = False
        # Where each parameter is among the inputs and outputs.
        self._positions = {}
        for name in self._parameters:
            if name in self.input_names:
                self._positions[name] = self.input_names.index(name)
            elif output := _OUTPUT_PARAMETER.search(name):
                self._positions[name] = len(self.input_names) + int(output[1])
            else:
                raise GraphError(f"MIGraphX wants the unknown parameter {name!r}")
        # Check the layouts now, while another back end can still take the model.
        tensors = [Value.of_type(item.type) for item in model.graph.input] + self._outputs
        for name, position in self._positions.items():
            if position >= len(tensors):
                raise GraphError(f"MIGraphX wants more outputs than the model has: {name!r}")
            if tensors[position].is_static:
                _require_plain(name, self._parameters[name], byte_size(tensors[position]))

    def _enqueue(self, arguments: Any, stream: int) -> list[Result]:
        device = _device.current()
        if not self.on_gpu:
            return self._api.run(self._program, arguments, stream)
        if device.is_capturing(stream):  # for example by PyTorch; a graph cannot wait for events
            _captured_programs.add(self)
            return self._api.run(self._program, arguments, stream)
        if self._last_stream not in (None, stream):
            device.wait_for_event(stream, self._finished)
        results = self._api.run(self._program, arguments, stream)
        device.record_event(self._finished, stream)
        self._last_stream = stream
        return results

    def _arguments(self, addresses: Sequence[int] | Mapping[int, int]) -> Any:
        named = {name: addresses[position] for name, position in self._positions.items()}
        return self._api.arguments(self._program, named)

    def _bind(self, tensors: Sequence[Value], addresses: Sequence[int]) -> Run:
        for name, position in self._positions.items():
            _require_plain(name, self._parameters[name], byte_size(tensors[position]))
        arguments, first = self._arguments(addresses), len(self.input_names)
        outputs = list(zip(self.output_names, map(byte_size, tensors[first:]), addresses[first:]))
        device = _device.current()

        def run(stream: int) -> None:
            with self._lock:
                results = self._enqueue(arguments, stream)
                for index, (result, (name, size, address)) in enumerate(zip(results, outputs)):
                    if not self.on_gpu:
                        array = self._download(index, result)
                        _require_plain(name, Layout((), (), array.nbytes), size)
                        device.copy(address, *buffer_span(array))
                    elif result.address != address:  # it is an input or a constant
                        _require_plain(name, result.layout, size)
                        device.copy(address, result.address, size, stream=stream)

        return run

    def _evaluate(
        self, inputs: Sequence[Value], addresses: Sequence[int], scratch: Scratch
    ) -> list[Array]:
        device, buffers = _device.current(), dict(enumerate(addresses))
        with contextlib.ExitStack() as stack, self._lock:
            for name, position in self._positions.items():
                if position not in buffers:
                    buffers[position] = stack.enter_context(scratch(self._parameters[name].size))
            results = self._enqueue(self._arguments(buffers), 0)
            device.synchronize_stream(0)
            return [self._download(index, result) for index, result in enumerate(results)]

    def _download(self, index: int, result: Result) -> Array:
        lengths, strides, size = result.layout
        output = self._outputs[index]
        dtype = numpy_type(output.dtype)
        span = sum((length - 1) * stride for length, stride in zip(lengths, strides)) + 1
        if 0 in lengths:
            return np.empty(lengths, dtype)
        _require_plain(self.output_names[index], Layout((), (), size), span * dtype.itemsize)
        memory = np.empty(span, dtype)
        _device.current().copy(memory.ctypes.data, result.address, size)
        steps = [stride * dtype.itemsize for stride in strides]
        array = np.ndarray(lengths, dtype, memory.view("uint8"), strides=steps).copy()
        if output.is_static and array.size == math.prod(output.dims):
            return array.reshape(output.dims)
        return array


_captured_programs: set[_MigraphxProgram] = set()  # kept, since a graph points into their memory


def _types_of(tensors: Sequence[Any]) -> list[int]:
    return [item.type.tensor_type.elem_type for item in tensors]


def _require_plain(name: str, layout: Layout, size: int) -> None:
    """The caller's buffers are row-major, and of the size that ONNX's rules give."""
    lengths, strides, actual = layout
    expected = [math.prod(lengths[axis + 1 :]) for axis in range(len(lengths))]
    if actual != size or any(n > 1 and a != b for n, a, b in zip(lengths, strides, expected)):
        raise GraphError(f"MIGraphX lays {name} out as {layout}, not as {size} row-major bytes")
