"""Loads engines."""

from __future__ import annotations

import io
from typing import Any

from .engine import ICudaEngine
from .engine_file import Plan
from .foundation import Sealed
from .interfaces import CHUNK, IGpuAllocator, IStreamReader, IStreamReaderV2
from .logger import ILogger, call_back, fails_with
from .plugins import IPluginRegistry, get_plugin_registry


class Runtime(Sealed):
    DLA_core = -1
    num_DLA_cores = tempfile_control_flags = 0
    max_threads = 1
    engine_host_code_allowed = False
    error_recorder = temporary_directory = None
    gpu_allocator: IGpuAllocator | None = None
    logger = property(lambda self: self._logger)

    def __init__(self, logger: ILogger) -> None:
        self._logger = logger

    @fails_with(None)
    def deserialize_cuda_engine(self, serialized_engine: Any) -> ICudaEngine:
        plan = Plan.deserialize(_as_bytes(serialized_engine))
        return ICudaEngine(plan, self._logger, self.gpu_allocator)

    def get_plugin_registry(self) -> IPluginRegistry:
        return get_plugin_registry()


def _as_bytes(source: Any) -> bytes:
    """An engine keeps what it was loaded from, so a buffer that may change is copied."""
    if isinstance(source, (IStreamReader, IStreamReaderV2)):
        request, whole = [CHUNK] if isinstance(source, IStreamReader) else [CHUNK, 0], io.BytesIO()
        whole.writelines(iter(lambda: bytes(call_back(source, "read", *request) or b""), b""))
        return whole.getvalue()
    return source if isinstance(source, bytes) else bytes(memoryview(source))
