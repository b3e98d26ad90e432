"""`cuda.cuda`, also known as `cuda.bindings.driver`."""

from __future__ import annotations

import enum
from typing import Any

from .._device import Location, current
from .._unsupported import refuse
from . import calls, cudart, modules

CUcontext = CUdevice = CUdeviceptr = CUevent = CUfunction = CUmodule = CUstream = calls.Handle
CUdevice_attribute = modules.CUdevice_attribute


class CUresult(enum.IntEnum):
    CUDA_SUCCESS = 0
    CUDA_ERROR_INVALID_VALUE = 1
    CUDA_ERROR_OUT_OF_MEMORY = 2
    CUDA_ERROR_NO_DEVICE = 100
    CUDA_ERROR_INVALID_DEVICE = 101
    CUDA_ERROR_INVALID_IMAGE = 200
    CUDA_ERROR_INVALID_HANDLE = 400
    CUDA_ERROR_NOT_FOUND = 500
    CUDA_ERROR_NOT_READY = 600
    CUDA_ERROR_UNKNOWN = 999


class CUstream_flags(enum.IntEnum):
    CU_STREAM_DEFAULT = 0
    CU_STREAM_NON_BLOCKING = 1


class CUevent_flags(enum.IntEnum):
    CU_EVENT_DEFAULT = 0
    CU_EVENT_BLOCKING_SYNC = 1
    CU_EVENT_DISABLE_TIMING = 2


_status = calls.returns(CUresult)
_status_and_value = calls.returns(CUresult, 1)


def _like(runtime_call: Any, results: int = 0) -> Any:
    """A call that differs from the runtime's only in its name and the type of its status."""
    return calls.returns(CUresult, results)(runtime_call.__wrapped__)


cuCtxSynchronize = _like(cudart.cudaDeviceSynchronize)
cuDeviceGetCount = _like(cudart.cudaGetDeviceCount, 1)
cuEventCreate = _like(cudart.cudaEventCreateWithFlags, 1)
cuEventDestroy = _like(cudart.cudaEventDestroy)
cuEventElapsedTime = _like(cudart.cudaEventElapsedTime, 1)
cuEventQuery = _like(cudart.cudaEventQuery)
cuEventRecord = _like(cudart.cudaEventRecord)
cuEventSynchronize = _like(cudart.cudaEventSynchronize)
cuMemAllocHost = _like(cudart.cudaMallocHost, 1)
cuMemFreeHost = _like(cudart.cudaFreeHost)
cuMemGetInfo = _like(cudart.cudaMemGetInfo, 2)
cuMemHostAlloc = _like(cudart.cudaHostAlloc, 1)
cuMemsetD8 = _like(cudart.cudaMemset)
cuMemsetD8Async = _like(cudart.cudaMemsetAsync)
cuStreamQuery = _like(cudart.cudaStreamQuery)
cuStreamWaitEvent = _like(cudart.cudaStreamWaitEvent)

cuDeviceGetAttribute = _status_and_value(modules.cuDeviceGetAttribute)
cuLaunchKernel = _status(modules.cuLaunchKernel)
cuModuleGetFunction = _status_and_value(modules.cuModuleGetFunction)
cuModuleGetGlobal = calls.returns(CUresult, 2)(modules.cuModuleGetGlobal)
cuModuleLoadData = _status_and_value(modules.cuModuleLoadData)
cuModuleUnload = _status(modules.cuModuleUnload)


@_status_and_value
def cuGetErrorName(error: int) -> bytes:
    return CUresult(error).name.encode()


cuGetErrorString = cuGetErrorName


@_status
def cuInit(Flags: int) -> None:
    current()


@_status_and_value
def cuDeviceGet(ordinal: int) -> int:
    return calls.Handle(ordinal)


@_status_and_value
def cuCtxCreate(*arguments: Any) -> int:
    """A context is its device's number plus one, since null means none.

    The device comes last, both before and after CUDA 13 added a parameter.
    """
    current().select(int(arguments[-1]))
    return calls.Handle(arguments[-1] + 1)


@_status
def cuCtxDestroy(ctx: int) -> None:
    """HIP's one context for each device lasts as long as the process."""


cuDevicePrimaryCtxRelease = cuCtxDestroy


@_status_and_value
def cuDevicePrimaryCtxRetain(dev: int) -> int:
    return calls.Handle(dev + 1)


@_status_and_value
def cuCtxGetCurrent() -> int:
    return calls.Handle(current().index() + 1)


@_status
def cuCtxSetCurrent(ctx: int) -> None:
    if ctx:
        current().select(ctx - 1)


@_status_and_value
def cuMemAlloc(bytesize: int) -> int:
    return calls.Handle(current().allocate(int(bytesize)))


@_status
def cuMemFree(dptr: int) -> None:
    current().free(int(dptr))


@_status
def cuMemcpyHtoDAsync(dstDevice: int, srcHost: Any, ByteCount: int, hStream: Any) -> None:
    calls.copy(dstDevice, srcHost, ByteCount, (Location.DEVICE, Location.HOST), hStream)


def cuMemcpyHtoD(dstDevice: int, srcHost: Any, ByteCount: int) -> tuple[Any, ...]:
    return cuMemcpyHtoDAsync(dstDevice, srcHost, ByteCount, None)


@_status
def cuMemcpyDtoHAsync(dstHost: Any, srcDevice: int, ByteCount: int, hStream: Any) -> None:
    calls.copy(dstHost, srcDevice, ByteCount, (Location.HOST, Location.DEVICE), hStream)


def cuMemcpyDtoH(dstHost: Any, srcDevice: int, ByteCount: int) -> tuple[Any, ...]:
    return cuMemcpyDtoHAsync(dstHost, srcDevice, ByteCount, None)


@_status
def cuMemcpyDtoDAsync(dstDevice: int, srcDevice: int, ByteCount: int, hStream: Any) -> None:
    calls.copy(dstDevice, srcDevice, ByteCount, (Location.DEVICE, Location.DEVICE), hStream)


def cuMemcpyDtoD(dstDevice: int, srcDevice: int, ByteCount: int) -> tuple[Any, ...]:
    return cuMemcpyDtoDAsync(dstDevice, srcDevice, ByteCount, None)


@_status_and_value
def cuStreamCreate(Flags: int) -> int:
    return calls.Handle(current().create_stream(int(Flags)))


@_status
def cuStreamSynchronize(hStream: int) -> None:
    current().synchronize_stream(int(hStream))


@_status
def cuStreamDestroy(hStream: int) -> None:
    current().destroy_stream(int(hStream))


__all__ = [name for name in dir() if name[:2] == "CU" or (name[:2] == "cu" and name[2].isupper())]


def __getattr__(name: str) -> Any:
    refuse("cuda", name)
