"""The classes that a program derives from, for the adapter to call back."""

from __future__ import annotations

from typing import Any

from .foundation import Dims

CHUNK = 1 << 24  # bytes for a stream to read or write at once


class IProfiler:
    def report_layer_time(self, layer_name: str, ms: float) -> None:
        raise NotImplementedError(f"{type(self).__name__} must define report_layer_time")


class Profiler(IProfiler):
    def report_layer_time(self, layer_name: str, ms: float) -> None:
        print(f"{layer_name}: {ms:g}ms")


class IOutputAllocator:
    def reallocate_output(self, tensor_name: str, memory: int, size: int, alignment: int) -> int:
        raise NotImplementedError(f"{type(self).__name__} must define reallocate_output")

    def reallocate_output_async(
        self, tensor_name: str, memory: int, size: int, alignment: int, stream: int
    ) -> int:
        return self.reallocate_output(tensor_name, memory, size, alignment)

    def notify_shape(self, tensor_name: str, shape: Dims) -> None:
        pass


class IGpuAllocator:
    def allocate(self, size: int, alignment: int, flags: int) -> int:
        raise NotImplementedError(f"{type(self).__name__} must define allocate")

    def deallocate(self, memory: int) -> bool:
        return bool(self.free(memory))

    def free(self, memory: int) -> Any:
        """The name of `deallocate` before TensorRT 8."""
        raise NotImplementedError(f"{type(self).__name__} must define deallocate")

    def reallocate(self, address: int, alignment: int, new_size: int) -> int:
        return 0

    def allocate_async(self, size: int, alignment: int, flags: int, stream: int) -> int:
        return self.allocate(size, alignment, flags)

    def deallocate_async(self, memory: int, stream: int) -> bool:
        return self.deallocate(memory)


class IGpuAsyncAllocator(IGpuAllocator):
    """TensorRT passes this class the stream before the flags. Both are 0 here."""


class IProgressMonitor:
    def phase_start(self, phase_name: str, parent_phase: str | None, num_steps: int) -> None:
        pass

    def step_complete(self, phase_name: str, step: int) -> bool:
        """False cancels the build."""
        return True

    def phase_finish(self, phase_name: str) -> None:
        pass


class IStreamWriter:
    def write(self, data: bytes) -> int:
        raise NotImplementedError(f"{type(self).__name__} must define write")


class IStreamReader:
    def read(self, size: int) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define read")


class IStreamReaderV2:
    def read(self, num_bytes: int, stream: int) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define read")

    def seek(self, offset: int, where: Any) -> bool:
        raise NotImplementedError(f"{type(self).__name__} must define seek")
