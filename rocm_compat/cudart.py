"""libcudart for code that loads it with ctypes: NVIDIA's on an NVIDIA machine, or else ours."""

from __future__ import annotations

import ctypes
import traceback
from ctypes import CFUNCTYPE, POINTER, c_float, c_int, c_size_t, c_uint, c_void_p
from typing import TYPE_CHECKING, Any

from . import _shims
from ._unsupported import refuse

if TYPE_CHECKING:
    from . import _cuda  # noqa: F401

_POINTER = c_void_p
# For each function, the types of the results that it writes, and then of its other arguments.
FUNCTIONS: dict[str, tuple[tuple[Any, ...], tuple[Any, ...]]] = {
    "cudaDeviceSynchronize": ((), ()),
    "cudaEventCreate": ((_POINTER,), ()),
    "cudaEventDestroy": ((), (_POINTER,)),
    "cudaEventElapsedTime": ((c_float,), (_POINTER, _POINTER)),
    "cudaEventRecord": ((), (_POINTER, _POINTER)),
    "cudaEventSynchronize": ((), (_POINTER,)),
    "cudaFree": ((), (_POINTER,)),
    "cudaFreeHost": ((), (_POINTER,)),
    "cudaGetDevice": ((c_int,), ()),
    "cudaGetDeviceCount": ((c_int,), ()),
    "cudaGetLastError": ((), ()),
    "cudaHostAlloc": ((_POINTER,), (c_size_t, c_uint)),
    "cudaMalloc": ((_POINTER,), (c_size_t,)),
    "cudaMallocHost": ((_POINTER,), (c_size_t,)),
    "cudaMemGetInfo": ((c_size_t, c_size_t), ()),
    "cudaMemcpy": ((), (_POINTER, _POINTER, c_size_t, c_int)),
    "cudaMemcpyAsync": ((), (_POINTER, _POINTER, c_size_t, c_int, _POINTER)),
    "cudaMemset": ((), (_POINTER, c_int, c_size_t)),
    "cudaProfilerStart": ((), ()),
    "cudaProfilerStop": ((), ()),
    "cudaSetDevice": ((), (c_int,)),
    "cudaStreamCreate": ((_POINTER,), ()),
    "cudaStreamDestroy": ((), (_POINTER,)),
    "cudaStreamSynchronize": ((), (_POINTER,)),
}
DESCRIBE_ERRORS = ("cudaGetErrorName", "cudaGetErrorString")
_UNKNOWN_ERROR = 999


def load_cudart(name: str, *args: Any, **kwargs: Any) -> Any:
    """`ctypes.CDLL(name)`, where that is the CUDA runtime."""
    return ctypes.CDLL(name, *args, **kwargs) if _shims.uses_nvidia() else _Library()


class _Library:
    """Its functions are ctypes' own, so a program can set their `restype` and `argtypes`."""

    def __init__(self) -> None:
        runtime = _shims.shared("_cuda.cudart")
        for name, (results, arguments) in FUNCTIONS.items():
            setattr(self, name, _as_c_function(getattr(runtime, name), results, arguments))
        texts = {int(e): ctypes.create_string_buffer(e.name.encode()) for e in runtime.cudaError_t}

        def describe(error: int) -> int:
            return ctypes.addressof(texts.get(error, texts[_UNKNOWN_ERROR]))

        for name in DESCRIBE_ERRORS:
            setattr(self, name, CFUNCTYPE(c_void_p, c_int)(describe))

    def __getattr__(self, name: str) -> Any:
        refuse("libcudart", name)


def _as_c_function(function: Any, results: tuple[Any, ...], arguments: tuple[Any, ...]) -> Any:
    def call(*given: Any) -> int:
        try:
            status, *values = function(*(value or 0 for value in given[len(results) :]))
            for address, kind, value in zip(given, results, values):
                ctypes.cast(address, POINTER(kind))[0] = value or 0
        except Exception:  # ctypes would print it, and return a random status
            traceback.print_exc()
            return _UNKNOWN_ERROR
        return int(status)

    return CFUNCTYPE(c_int, *[c_void_p] * len(results), *arguments)(call)
