"""`cuda.cudart`, also known as `cuda.bindings.runtime`."""

from __future__ import annotations

import enum
import itertools
from typing import Any

from .._device import DeviceError, Graph, Location, current
from .._unsupported import refuse
from . import calls

cudaStream_t = cudaEvent_t = cudaGraph_t = cudaGraphExec_t = calls.Handle
cudaStreamDefault = cudaEventDefault = cudaHostAllocDefault = cudaEventWaitDefault = 0
cudaStreamNonBlocking = cudaEventBlockingSync = cudaHostAllocPortable = cudaMemAttachGlobal = 1
cudaEventDisableTiming = cudaHostAllocMapped = cudaHostRegisterMapped = 2
cudaHostAllocWriteCombined = 4
cudaHostRegisterDefault, cudaHostRegisterPortable = 0, 1


class cudaError_t(enum.IntEnum):
    cudaSuccess = 0
    cudaErrorInvalidValue = 1
    cudaErrorMemoryAllocation = 2
    cudaErrorNoDevice = 100
    cudaErrorInvalidDevice = 101
    cudaErrorInvalidResourceHandle = 400
    cudaErrorIllegalState = 401
    cudaErrorNotReady = 600
    cudaErrorIllegalAddress = 700
    cudaErrorStreamCaptureUnsupported = 900
    cudaErrorStreamCaptureInvalidated = 901
    cudaErrorStreamCaptureUnjoined = 904
    cudaErrorUnknown = 999


class cudaMemcpyKind(enum.IntEnum):
    cudaMemcpyHostToHost = 0
    cudaMemcpyHostToDevice = 1
    cudaMemcpyDeviceToHost = 2
    cudaMemcpyDeviceToDevice = 3
    cudaMemcpyDefault = 4


class cudaStreamCaptureMode(enum.IntEnum):
    cudaStreamCaptureModeGlobal = 0
    cudaStreamCaptureModeThreadLocal = 1
    cudaStreamCaptureModeRelaxed = 2


class cudaStreamCaptureStatus(enum.IntEnum):
    cudaStreamCaptureStatusNone = 0
    cudaStreamCaptureStatusActive = 1
    cudaStreamCaptureStatusInvalidated = 2


# The destination and the source of each cudaMemcpyKind.
_LOCATIONS = (
    (Location.HOST, Location.HOST),
    (Location.DEVICE, Location.HOST),
    (Location.HOST, Location.DEVICE),
    (Location.DEVICE, Location.DEVICE),
    (Location.BOTH, Location.BOTH),
)
_graphs: dict[int, Graph] = {}
_graph_handles = itertools.count(1)
_status = calls.returns(cudaError_t)
_status_and_value = calls.returns(cudaError_t, 1)


@_status_and_value
def cudaGetErrorName(error: int) -> bytes:
    return cudaError_t(error).name.encode()


cudaGetErrorString = cudaGetErrorName


def cudaPeekAtLastError() -> tuple[cudaError_t]:
    return (cudaError_t(getattr(calls.last_error, "code", 0)),)


def cudaGetLastError() -> tuple[cudaError_t]:
    return (cudaError_t(vars(calls.last_error).pop("code", 0)),)


@_status_and_value
def cudaGetDeviceCount() -> int:
    return current().count()


@_status_and_value
def cudaGetDevice() -> int:
    return current().index()


@_status
def cudaSetDevice(device: int) -> None:
    current().select(device)


@_status
def cudaDeviceSynchronize() -> None:
    current().synchronize()


@_status
def cudaProfilerStart() -> None:
    """These tell NVIDIA's profiler when to record, and do nothing without it."""


cudaProfilerStop = cudaProfilerStart


@calls.returns(cudaError_t, 2)
def cudaMemGetInfo() -> tuple[int, int]:
    return current().free_and_total_memory()


@_status_and_value
def cudaMalloc(size: int) -> int:
    return current().allocate(int(size))


@_status_and_value
def cudaMallocAsync(size: int, hStream: int) -> int:
    return current().allocate(int(size))


@_status_and_value
def cudaMallocManaged(size: int, flags: int) -> int:
    return current().allocate(int(size), Location.BOTH)


@_status_and_value
def cudaMallocHost(size: int) -> int:
    return current().allocate(int(size), Location.HOST)


@_status_and_value
def cudaHostAlloc(size: int, flags: int) -> int:
    return current().allocate(
        int(size), Location.BOTH if flags & cudaHostAllocMapped else Location.HOST
    )


@_status_and_value
def cudaHostGetDevicePointer(pHost: int, flags: int) -> int:
    current().require(int(pHost), 1, Location.DEVICE)
    return int(pHost)


@_status
def cudaHostRegister(ptr: Any, size: int, flags: int) -> None:
    """Page-locking only speeds copies up, so the memory stays as it is."""
    if flags & cudaHostRegisterMapped:
        raise DeviceError("existing memory cannot be mapped: use cudaHostAlloc")


@_status
def cudaHostUnregister(ptr: Any) -> None:
    pass


@_status
def cudaFree(devPtr: int) -> None:
    if devPtr:
        current().free(int(devPtr))


def cudaFreeAsync(devPtr: int, hStream: int) -> tuple[Any, ...]:
    return cudaFree(devPtr)


@_status
def cudaFreeHost(ptr: Any) -> None:
    address = ptr.ctypes.data if hasattr(ptr, "ctypes") else int(ptr)
    if address:
        current().free(address, Location.HOST)


@_status
def cudaMemcpy(dst: Any, src: Any, count: int, kind: int) -> None:
    calls.copy(dst, src, count, _LOCATIONS[kind])


@_status
def cudaMemcpyAsync(dst: Any, src: Any, count: int, kind: int, stream: int) -> None:
    calls.copy(dst, src, count, _LOCATIONS[kind], stream or 0)


@_status
def cudaMemset(devPtr: int, value: int, count: int) -> None:
    current().fill(int(devPtr), value, int(count))


@_status
def cudaMemsetAsync(devPtr: int, value: int, count: int, stream: int) -> None:
    current().fill(int(devPtr), value, int(count), int(stream or 0))


@_status_and_value
def cudaStreamCreateWithFlags(flags: int) -> int:
    return calls.Handle(current().create_stream(int(flags)))


def cudaStreamCreate() -> tuple[Any, ...]:
    return cudaStreamCreateWithFlags(cudaStreamDefault)


@_status
def cudaStreamDestroy(stream: int) -> None:
    current().destroy_stream(int(stream))


@_status
def cudaStreamSynchronize(stream: int) -> None:
    current().synchronize_stream(int(stream or 0))


@_status
def cudaStreamQuery(stream: int) -> None:
    calls.require_done(current().stream_is_done(int(stream or 0)))


@_status
def cudaStreamWaitEvent(stream: int, event: int, flags: int) -> None:
    current().wait_for_event(int(stream or 0), int(event))


@_status_and_value
def cudaEventCreateWithFlags(flags: int) -> int:
    return calls.Handle(current().create_event(int(flags)))


def cudaEventCreate() -> tuple[Any, ...]:
    return cudaEventCreateWithFlags(cudaEventDefault)


@_status
def cudaEventDestroy(event: int) -> None:
    current().destroy_event(int(event))


@_status
def cudaEventRecord(event: int, stream: int) -> None:
    current().record_event(int(event), int(stream or 0))


@_status
def cudaEventSynchronize(event: int) -> None:
    current().synchronize_event(int(event))


@_status
def cudaEventQuery(event: int) -> None:
    calls.require_done(current().event_is_done(int(event)))


@_status_and_value
def cudaEventElapsedTime(start: int, end: int) -> float:
    return current().milliseconds_between(int(start), int(end))


def _keep(graph: Graph) -> int:
    handle = calls.Handle(next(_graph_handles))
    _graphs[handle] = graph
    return handle


def _graph(handle: int) -> Graph:
    if handle not in _graphs:
        raise DeviceError(f"{handle} is not a graph, or it was destroyed")
    return _graphs[handle]


@_status
def cudaStreamBeginCapture(stream: int, mode: int) -> None:
    current().begin_capture(int(stream or 0))


@_status_and_value
def cudaStreamIsCapturing(stream: int) -> int:
    return cudaStreamCaptureStatus(current().is_capturing(int(stream or 0)))


@_status_and_value
def cudaStreamEndCapture(stream: int) -> int:
    return _keep(current().end_capture(int(stream or 0)))


@_status_and_value
def cudaGraphInstantiateWithFlags(graph: int, flags: int) -> int:
    return _keep(_graph(graph))


def cudaGraphInstantiate(graph: int, flags: Any = 0, bufferSize: Any = None) -> tuple[Any, ...]:
    """CUDA 11 took a log buffer and its size, and also returned the node that failed."""
    result = cudaGraphInstantiateWithFlags(graph, 0)
    return result if bufferSize is None else (*result, None)


@_status
def cudaGraphLaunch(graphExec: int, stream: int) -> None:
    for step in _graph(graphExec):
        step(int(stream or 0))


@_status
def cudaGraphDestroy(graph: int) -> None:
    _graph(graph)
    del _graphs[graph]


cudaGraphExecDestroy = cudaGraphDestroy

__all__ = [name for name in dir() if name.startswith("cuda")]


def __getattr__(name: str) -> Any:
    refuse("cudart", name)
