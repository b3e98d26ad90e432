"""`pycuda.gpuarray`, as a buffer with a shape. Arithmetic on it would need CUDA kernels."""

from __future__ import annotations

import math
import numbers
from typing import Any

from .._packages import Array, np
from .._unsupported import ARRAYS, refuse
from . import driver

__all__ = ["GPUArray", "empty", "empty_like", "to_gpu", "to_gpu_async", "zeros", "zeros_like"]


class GPUArray:
    shape: tuple[int, ...] = ()
    dtype: Any = None
    gpudata: Any = None
    size = property(lambda self: math.prod(self.shape))
    ndim = property(lambda self: len(self.shape))
    nbytes = property(lambda self: self.size * self.dtype.itemsize)
    ptr = property(lambda self: int(self.gpudata or 0))

    def __init__(self, shape: Any, dtype: Any, allocator: Any = None, gpudata: Any = None) -> None:
        self.shape = tuple(map(int, [shape] if isinstance(shape, numbers.Integral) else shape))
        self.dtype, self.gpudata = np.dtype(dtype), gpudata
        if gpudata is None and self.size:
            self.gpudata = (allocator or driver.mem_alloc)(self.nbytes)

    def __getattr__(self, name: str) -> Any:
        refuse("pycuda.gpuarray.GPUArray", name, ARRAYS)

    def __len__(self) -> int:
        return self.shape[0] if self.shape else 1

    def set(self, ary: Array) -> None:
        driver.memcpy_htod(self.ptr, np.ascontiguousarray(self._matching(ary)))

    def set_async(self, ary: Array, stream: driver.Stream | None = None) -> None:
        if not ary.flags.c_contiguous:
            self.set(ary)
        else:
            driver.memcpy_htod_async(self.ptr, self._matching(ary), stream)

    def get(self, ary: Array = None, pagelocked: bool = False) -> Array:
        ary = np.empty(self.shape, self.dtype) if ary is None else self._matching(ary)
        driver.memcpy_dtoh(ary, self.ptr)
        return ary

    def get_async(self, stream: driver.Stream | None = None, ary: Array = None) -> Array:
        ary = (
            driver.pagelocked_empty(self.shape, self.dtype) if ary is None else self._matching(ary)
        )
        driver.memcpy_dtoh_async(ary, self.ptr, stream)
        return ary

    def _matching(self, ary: Array) -> Array:
        if (ary.size, ary.dtype) != (self.size, self.dtype):
            raise ValueError(f"ary has {ary.size} of {ary.dtype}, not {self.size} of {self.dtype}")
        return ary


def empty(shape: Any, dtype: Any, allocator: Any = None) -> GPUArray:
    return GPUArray(shape, dtype, allocator)


def zeros(shape: Any, dtype: Any = "float64", allocator: Any = None) -> GPUArray:
    result = GPUArray(shape, dtype, allocator)
    driver.memset_d8(result.ptr, 0, result.nbytes)
    return result


def empty_like(other_ary: Any) -> GPUArray:
    return empty(other_ary.shape, other_ary.dtype)


def zeros_like(other_ary: Any) -> GPUArray:
    return zeros(other_ary.shape, other_ary.dtype)


def to_gpu(ary: Array, allocator: Any = None) -> GPUArray:
    result = GPUArray(ary.shape, ary.dtype, allocator)
    result.set(ary)
    return result


def to_gpu_async(
    ary: Array, allocator: Any = None, stream: driver.Stream | None = None
) -> GPUArray:
    result = GPUArray(ary.shape, ary.dtype, allocator)
    result.set_async(ary, stream)
    return result


def __getattr__(name: str) -> Any:
    refuse("pycuda.gpuarray", name, ARRAYS)
