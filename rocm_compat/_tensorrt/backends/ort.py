"""ONNX Runtime, with an AMD provider or on the CPU."""

from __future__ import annotations

from typing import Any, Sequence

from ... import _device
from ..._packages import Array, onnxruntime
from ..engine_file import model_bytes
from ..graph import GraphError, Value
from .base import Backend, Program, Run, Unavailable, element_type

CPU = "CPUExecutionProvider"
MIGRAPHX = "MIGraphXExecutionProvider"
ROCM = "ROCMExecutionProvider"
_FATAL_ONLY = 4  # errors come to us as exceptions, and go to the program's own logger
_NEVER_READ = 64  # an address for an empty tensor: ONNX Runtime refuses a null one


def amd_provider() -> str:
    try:
        available = onnxruntime.get_available_providers()
    except ImportError as error:
        raise Unavailable(str(error)) from None
    for provider in (MIGRAPHX, ROCM):
        if provider in available:
            return provider
    raise Unavailable("onnxruntime has no AMD provider: install onnxruntime-migraphx")


class OrtBackend(Backend):
    def __init__(self, provider: str, unasked_because: str = "") -> None:
        self._provider = provider
        self.is_fallback = bool(unasked_because)
        self.name = f"ONNX Runtime's {provider}" + f" ({unasked_because})" * self.is_fallback
        self.on_gpu = provider != CPU
        self.takes_any_shape = provider != MIGRAPHX
        self.precisions = ("FP16", "INT8") if provider == MIGRAPHX else ()

    def check(self, model: Any) -> None:
        settings = onnxruntime.SessionOptions()
        settings.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        settings.intra_op_num_threads = 1
        _session(model, settings, [CPU])

    def compile(self, model: Any, precisions: Sequence[str]) -> Program:
        options = {"device_id": str(_device.current().index())} if self.on_gpu else {}
        if "FP16" in precisions:
            options["migraphx_fp16_enable"] = "1"
        session = _session(model, onnxruntime.SessionOptions(), [(self._provider, options)])
        if self._provider not in session.get_providers():
            raise GraphError(
                f"{self._provider} did not start, and ONNX Runtime fell back to the CPU. Install "
                "the ROCm release that it was built for, or set ROCM_COMPAT_TRT_BACKEND=cpu."
            )
        session.disable_fallback()
        return _OrtProgram(model, session, self._provider)


def _session(model: Any, settings: Any, providers: list[Any]) -> Any:
    settings.log_severity_level = _FATAL_ONLY
    content = model_bytes(model)
    try:
        # Merged into an AveragePool in `ceil_mode`, a Pad gives wrong means on release 1.23.
        return onnxruntime.InferenceSession(
            content, settings, providers=providers, disabled_optimizers=["Pad_Fusion"]
        )
    except Exception as error:  # ONNX Runtime's have no base class of their own
        raise GraphError(f"ONNX Runtime cannot load the network: {error}") from None


class _OrtProgram(Program):
    def __init__(self, model: Any, session: Any, provider: str) -> None:
        super().__init__(model, provider != CPU)
        self._session = session
        # AMD's memory was called "cuda" until 1.23 began to tell vendors apart.
        release = tuple(map(int, onnxruntime.get_version_string().split(".")[:2]))
        gpu = "gpu" if release >= (1, 23) else "cuda"
        self._memory = (gpu, _device.current().index()) if self.on_gpu else ("cpu", 0)

    def _binding(self, tensors: Sequence[Value], addresses: Sequence[int]) -> Any:
        binding = self._session.io_binding()
        for name, value, address in zip(self.input_names + self.output_names, tensors, addresses):
            bind = binding.bind_input if name in self.input_names else binding.bind_output
            bind(name, *self._memory, element_type(value), value.dims, address or _NEVER_READ)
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

    def _evaluate(self, inputs: Sequence[Value], addresses: Sequence[int]) -> list[Array]:
        binding = self._binding(inputs, addresses)
        for name in self.output_names:
            binding.bind_output(name)
        self._run(binding, 0)
        return list(binding.copy_outputs_to_cpu())
