"""ONNX Runtime, with an AMD provider or on the CPU."""

from __future__ import annotations

import ctypes
from typing import Any, Sequence

from ... import _device, _rocm
from ..._packages import Array, np, onnxruntime
from ..graph import GraphError, Model, Value
from ..graph.value import BFLOAT16, numpy_type
from ..graph.widening import widened
from .base import Backend, Program, Run, Scratch, Unavailable, element_type

CPU = "CPUExecutionProvider"
MIGRAPHX = "MIGraphXExecutionProvider"
ROCM = "ROCMExecutionProvider"
_AMD_VENDOR = 0x1002
_FATAL_ONLY = 4  # errors come to us as exceptions, and go to the program's own logger
_NEVER_READ = 64  # an address for an empty tensor: ONNX Runtime refuses a null one


def amd_provider() -> str:
    try:
        _rocm.register_provider()
        available = onnxruntime.get_available_providers()
    except (ImportError, OSError) as error:
        raise Unavailable(str(error)) from None
    for provider in (MIGRAPHX, ROCM):
        if provider in available:
            return provider
    raise Unavailable("onnxruntime has no AMD provider")


class OrtBackend(Backend):
    def __init__(self, provider: str, fallback_reason: str = "") -> None:
        self._provider = provider
        self.is_fallback = bool(fallback_reason)
        self.name = f"ONNX Runtime's {provider}" + f" ({fallback_reason})" * self.is_fallback
        self.on_gpu = provider != CPU
        self.takes_any_shape = provider != MIGRAPHX
        self.precisions = ("FP16", "INT8") if provider == MIGRAPHX else ()

    def check(self, model: Model) -> None:
        settings = onnxruntime.SessionOptions()
        settings.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        settings.intra_op_num_threads = 1
        _session(widened(model).outline(), settings, [CPU])

    def compile(self, model: Model, precisions: Sequence[str]) -> Program:
        options = {"device_id": str(_device.current().index())} if self.on_gpu else {}
        if "FP16" in precisions:
            options["migraphx_fp16_enable"] = "1"
        settings, providers = onnxruntime.SessionOptions(), [(self._provider, options)]
        plugin_devices = []
        if self._provider == MIGRAPHX and _rocm.register_provider():
            plugin_devices = [d for d in onnxruntime.get_ep_devices() if d.ep_name == MIGRAPHX]
        if plugin_devices:
            index = min(_device.current().index(), len(plugin_devices) - 1)
            settings.add_provider_for_devices([plugin_devices[index]], options)
        session = _session(widened(model), settings, None if plugin_devices else providers)
        if self._provider not in session.get_providers():
            raise GraphError(
                f"{self._provider} did not start, and ONNX Runtime fell back to the CPU. Install "
                "the ROCm release that it was built for, or set ROCM_COMPAT_TRT_BACKEND=cpu."
            )
        session.disable_fallback()
        return _OrtProgram(model, session, self._provider, bool(plugin_devices))


def _session(model: Model, settings: Any, providers: list[Any] | None) -> Any:
    settings.log_severity_level = _FATAL_ONLY
    if model.is_large:  # packing the weights for speed would make one more copy of them
        settings.add_session_config_entry("session.disable_prepacking", "1")
    with model.stored() as source:
        try:
            # Merged into an AveragePool in `ceil_mode`, a Pad gives wrong means on release 1.23.
            return onnxruntime.InferenceSession(
                source, settings, providers=providers, disabled_optimizers=["Pad_Fusion"]
            )
        except Exception as error:  # ONNX Runtime's have no base class of their own
            raise GraphError(f"ONNX Runtime cannot load the network: {error}") from None


class _OrtProgram(Program):
    def __init__(self, model: Model, session: Any, provider: str, is_plugin: bool) -> None:
        super().__init__(model, provider != CPU)
        self._session, self._is_plugin = session, is_plugin
        self._output_types = [item.type.tensor_type.elem_type for item in model.graph.output]
        # AMD's memory was called "cuda" until 1.23 began to tell vendors apart.
        release = tuple(map(int, onnxruntime.get_version_string().split(".")[:2]))
        gpu = "gpu" if release >= (1, 23) else "cuda"
        self._memory = (gpu, _device.current().index()) if self.on_gpu else ("cpu", 0)

    def _binding(self, tensors: Sequence[Value], addresses: Sequence[int]) -> Any:
        binding = target = self._session.io_binding()
        memory: Sequence[Any] = self._memory
        if self._is_plugin:  # it takes only AMD's memory, which the public calls cannot name
            device = onnxruntime.OrtDevice.make(*memory, _AMD_VENDOR)
            target, memory = binding._iobinding, [device._get_c_device()]
        for name, value, address in zip(self.input_names + self.output_names, tensors, addresses):
            bind = target.bind_input if name in self.input_names else target.bind_output
            bind(name, *memory, element_type(value), value.dims, address or _NEVER_READ)
        return binding

    def _run(self, binding: Any, stream: int) -> None:
        if self.on_gpu:  # the provider cannot be given a stream, and has its own
            _device.current().synchronize_stream(stream)
        try:
            self._session.run_with_iobinding(binding)
        except Exception as error:
            raise GraphError(f"ONNX Runtime failed: {error}") from None
        if self.on_gpu:
            binding.synchronize_outputs()

    def _bind(self, tensors: Sequence[Value], addresses: Sequence[int]) -> Run:
        binding = self._binding(tensors, addresses)
        return lambda stream: self._run(binding, stream)

    def _evaluate(
        self, inputs: Sequence[Value], addresses: Sequence[int], scratch: Scratch
    ) -> list[Array]:
        binding = self._binding(inputs, addresses)
        for name in self.output_names:
            binding.bind_output(name)
        self._run(binding, 0)
        if BFLOAT16 not in self._output_types:
            return list(binding.copy_outputs_to_cpu())
        return list(map(_copied, binding.get_outputs(), self._output_types))


def _copied(result: Any, dtype: int) -> Array:
    """ONNX Runtime cannot make an array of BF16."""
    array = np.empty(result.shape(), numpy_type(dtype))
    ctypes.memmove(array.ctypes.data, result.data_ptr(), array.nbytes)
    return array
