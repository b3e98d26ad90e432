"""MIGraphX, on a GPU or on its reference target."""

from __future__ import annotations

import contextlib
import hashlib
import math
import os
import threading
from typing import Any, Mapping, Sequence

from ... import _device
from ..._device import buffer_span
from ..._packages import Array, np
from ..engine_file import model_bytes
from ..graph import GraphError, Value
from ..graph.value import numpy_type
from . import migraphx_api
from .base import Backend, Program, Run, Unavailable, byte_size
from .migraphx_api import Api, Layout, Result
from .migraphx_repairs import repaired

_PASSES = {"FP16": "quantize_fp16", "BF16": "quantize_bf16"}
_OUTPUT_PARAMETER = "#output_"  # the GPU target takes each output's buffer as main:#output_N


class MigraphxBackend(Backend):
    def __init__(self, target: str) -> None:
        self._api = migraphx_api.find()
        try:
            self._target = self._api.target(target)
        except GraphError:
            raise Unavailable(f"this MIGraphX has no {target!r} target") from None
        self.name = f"MIGraphX's {target} target, through its {self._api.name}"
        self.on_gpu = target == "gpu"
        self.precisions = ["INT8", *(p for p, name in _PASSES.items() if self._api.has(name))]

    def check(self, model: Any) -> None:
        self._api.parse(model_bytes(repaired(model, self.on_gpu)))

    def compile(self, model: Any, precisions: Sequence[str]) -> Program:
        content = model_bytes(repaired(model, self.on_gpu))
        passes = [_PASSES[p] for p in precisions if p in _PASSES]
        path, program = self._cache_path(content, passes), None
        if path and os.path.exists(path):
            with contextlib.suppress(GraphError):  # another release of MIGraphX wrote it
                program = self._api.load(path)
        if program is None:
            program = self._api.parse(content)
            self._api.compile(program, self._target, passes)
            if path:
                self._store(program, path)
        return _MigraphxProgram(model, self.on_gpu, self._api, program)

    def _cache_path(self, content: bytes, passes: Sequence[str]) -> str | None:
        folder, device = os.environ.get("ROCM_COMPAT_CACHE_DIR"), _device.current()
        if not folder:
            return None
        key = hashlib.sha256(repr((self.name, device.name(device.index()), passes)).encode())
        key.update(content)
        return os.path.join(folder, key.hexdigest() + ".mxr")

    def _store(self, program: Any, path: str) -> None:
        partial = f"{path}.{os.getpid()}.{threading.get_ident()}"
        try:
            os.makedirs(os.path.dirname(path), exist_ok=True)
            self._api.save(program, partial)
            os.replace(partial, path)
        except OSError as error:
            raise GraphError(f"cannot write to ROCM_COMPAT_CACHE_DIR: {error}") from None


class _MigraphxProgram(Program):
    def __init__(self, model: Any, on_gpu: bool, api: Api, program: Any) -> None:
        super().__init__(model, on_gpu)
        self._api, self._program = api, program
        self._output_types = [item.type.tensor_type.elem_type for item in model.graph.output]
        self._parameters = api.parameters(program)
        self._lock = threading.Lock()  # contexts share the program, and so its scratch memory
        # Where each parameter is among the inputs and outputs.
        self._positions = {}
        for name in self._parameters:
            if name in self.input_names:
                self._positions[name] = self.input_names.index(name)
            elif _OUTPUT_PARAMETER in name:
                self._positions[name] = len(self.input_names) + int(name.rpartition("_")[2])
            else:
                raise GraphError(f"MIGraphX wants the unknown parameter {name!r}")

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
                results = self._api.run(self._program, arguments, stream)
                for index, (result, (name, size, address)) in enumerate(zip(results, outputs)):
                    if not self.on_gpu:
                        array = self._download(index, result)
                        _require_plain(name, Layout((), (), array.nbytes), size)
                        device.copy(address, *buffer_span(array))
                    elif result.address != address:  # it is an input or a constant
                        _require_plain(name, result.layout, size)
                        device.copy(address, result.address, size, stream=stream)

        return run

    def _evaluate(self, inputs: Sequence[Value], addresses: Sequence[int]) -> list[Array]:
        device, buffers = _device.current(), dict(enumerate(addresses))
        with contextlib.ExitStack() as stack, self._lock:
            for name, position in self._positions.items():
                if position not in buffers:
                    buffers[position] = device.allocate(self._parameters[name].size)
                    stack.callback(device.free, buffers[position])
            results = self._api.run(self._program, self._arguments(buffers), 0)
            device.synchronize_stream(0)
            return [self._download(index, result) for index, result in enumerate(results)]

    def _download(self, index: int, result: Result) -> Array:
        lengths, strides, size = result.layout
        dtype = numpy_type(self._output_types[index])
        span = sum((length - 1) * stride for length, stride in zip(lengths, strides)) + 1
        if 0 in lengths:
            return np.empty(lengths, dtype)
        _require_plain(self.output_names[index], Layout((), (), size), span * dtype.itemsize)
        memory = np.empty(span, dtype)
        _device.current().copy(memory.ctypes.data, result.address, size)
        steps = [stride * dtype.itemsize for stride in strides]
        return np.ascontiguousarray(np.lib.stride_tricks.as_strided(memory, lengths, steps))


def _require_plain(name: str, layout: Layout, size: int) -> None:
    """The caller's buffers are row-major, and of the size that ONNX's rules give."""
    lengths, strides, actual = layout
    expected = [math.prod(lengths[axis + 1 :]) for axis in range(len(lengths))]
    if actual != size or any(n > 1 and a != b for n, a, b in zip(lengths, strides, expected)):
        raise GraphError(f"MIGraphX lays {name} out as {layout}, not as {size} row-major bytes")
