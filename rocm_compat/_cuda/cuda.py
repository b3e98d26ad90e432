"""`cuda.cuda`, also known as `cuda.bindings.driver`."""

from __future__ import annotations

import enum
from typing import Any

from .._device import Place, current
from .._unsupported import refuse
from . import calls

CUcontext = CUdevice = CUdeviceptr = CUstream = calls.Handle


class CUresult(enum.IntEnum):
    CUDA_SUCCESS = 0
    CUDA_ERROR_INVALID_VALUE = 1
    CUDA_ERROR_OUT_OF_MEMORY = 2
    CUDA_ERROR_NO_DEVICE = 100
    CUDA_ERROR_INVALID_DEVICE = 101
    CUDA_ERROR_INVALID_HANDLE = 400
    CUDA_ERROR_UNKNOWN = 999


_status = calls.returns(CUresult)
_status_and_value = calls.returns(CUresult, 1)


@_status_and_value
def cuGetErrorName(error: int) -> bytes:
    return CUresult(error).name.encode()


cuGetErrorString = cuGetErrorName


@_status
def cuInit(Flags: int) -> None:
    current()


@_status_and_value
def cuDeviceGetCount() -> int:
    return current().count()


@_status_and_value
def cuDeviceGet(ordinal: int) -> int:
    return calls.Handle(ordinal)


@_status_and_value
def cuCtxCreate(*arguments: Any) -> int:
    """The device comes last, both before and after CUDA 13 added a parameter."""
    current().select(int(arguments[-1]))
    return calls.Handle(arguments[-1] + 1)


@_status
def cuCtxDestroy(ctx: int) -> None:
    """HIP's one context for each device lasts as long as the process."""


@_status
def cuCtxSynchronize() -> None:
    current().synchronize()


@_status_and_value
def cuMemAlloc(bytesize: int) -> int:
    return calls.Handle(current().allocate(int(bytesize)))


@_status
def cuMemFree(dptr: int) -> None:
    current().free(int(dptr))


@_status
def cuMemcpyHtoDAsync(dstDevice: int, srcHost: Any, ByteCount: int, hStream: Any) -> None:
    calls.copy(dstDevice, srcHost, ByteCount, (Place.DEVICE, Place.HOST), hStream)


def cuMemcpyHtoD(dstDevice: int, srcHost: Any, ByteCount: int) -> tuple[Any, ...]:
    return cuMemcpyHtoDAsync(dstDevice, srcHost, ByteCount, None)


@_status
def cuMemcpyDtoHAsync(dstHost: Any, srcDevice: int, ByteCount: int, hStream: Any) -> None:
    calls.copy(dstHost, srcDevice, ByteCount, (Place.HOST, Place.DEVICE), hStream)


def cuMemcpyDtoH(dstHost: Any, srcDevice: int, ByteCount: int) -> tuple[Any, ...]:
    return cuMemcpyDtoHAsync(dstHost, srcDevice, ByteCount, None)


@_status_and_value
def cuStreamCreate(Flags: int) -> int:
    return calls.Handle(current().create_stream(int(Flags)))


@_status
def cuStreamSynchronize(hStream: int) -> None:
    current().synchronize_stream(int(hStream))


@_status
def cuStreamDestroy(hStream: int) -> None:
    current().destroy_stream(int(hStream))


__all__ = [name for name in dir() if name.lower().startswith("cu") and name != "current"]


def __getattr__(name: str) -> Any:
    refuse("cuda", name)
