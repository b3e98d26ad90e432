"""`pycuda.gpuarray`: contiguous arrays of real numbers. Arithmetic on them needs a GPU."""

from __future__ import annotations

import builtins
import math
import numbers
from typing import Any, cast

from .._packages import Array, np
from .._unsupported import ARRAYS, refuse
from . import driver
from .elementwise import ElementwiseKernel, c_type
from .reduction import ReductionKernel

__all__ = (
    "GPUArray arange dot empty empty_like if_positive max maximum min minimum ones_like sum to_gpu "
    "to_gpu_async zeros zeros_like"
).split()


def _operator(template: str) -> Any:
    def apply(self: GPUArray, other: Any) -> Any:
        is_known = isinstance(other, GPUArray) or np.isscalar(other)
        return mapped(template, self, other) if is_known else NotImplemented

    return apply


def _comparison(sign: str) -> Any:
    """As in PyCUDA, a comparison with a scalar keeps the array's type."""

    def apply(self: GPUArray, other: Any) -> Any:
        if not (isinstance(other, GPUArray) or np.isscalar(other)):
            return NotImplemented
        out = empty_like(self) if np.isscalar(other) else None
        return mapped(f"{{0}} {sign} {{1}}", self, other, out=out)

    return apply


def _in_place(template: str) -> Any:
    return lambda self, other: mapped(template, self, other, out=self)


class GPUArray:
    shape: tuple[int, ...] = ()
    dtype: Any = None
    gpudata: Any = None
    base: Any = None  # for a view, the array that owns the memory
    size = property(lambda self: math.prod(self.shape))
    ndim = property(lambda self: len(self.shape))
    nbytes = property(lambda self: self.size * self.dtype.itemsize)
    ptr = property(lambda self: int(self.gpudata or 0))

    def __init__(
        self, shape: Any, dtype: Any, allocator: Any = None, gpudata: Any = None, order: str = "C"
    ) -> None:
        self.shape = tuple(map(int, [shape] if isinstance(shape, numbers.Integral) else shape))
        self.dtype, self.gpudata = np.dtype(dtype), gpudata
        # A kernel sees the memory, so a transposed array has to stay transposed.
        self._axes = list(range(self.ndim))[:: -1 if order == "F" else 1]  # the slowest first
        if gpudata is None and self.size:
            self.gpudata = (allocator or driver.mem_alloc)(self.nbytes)

    def __getattr__(self, name: str) -> Any:
        refuse("pycuda.gpuarray.GPUArray", name, ARRAYS)

    @property
    def strides(self) -> tuple[int, ...]:
        sizes = [self.shape[axis] for axis in self._axes]
        after = (sizes[self._axes.index(axis) + 1 :] for axis in range(self.ndim))
        return tuple(self.dtype.itemsize * math.prod(faster) for faster in after)

    def __len__(self) -> int:
        return self.shape[0] if self.shape else 1

    __add__ = __radd__ = _operator("{0} + {1}")
    __mul__ = __rmul__ = _operator("{0} * {1}")
    __sub__, __rsub__ = _operator("{0} - {1}"), _operator("{1} - {0}")
    __truediv__, __rtruediv__ = _operator("{0} / {1}"), _operator("{1} / {0}")
    __pow__, __rpow__ = _operator("pow({0}, {1})"), _operator("pow({1}, {0})")
    __lt__, __le__, __gt__, __ge__, __eq__, __ne__ = map(_comparison, "< <= > >= == !=".split())
    __iadd__, __isub__ = _in_place("{0} + {1}"), _in_place("{0} - {1}")
    __imul__, __itruediv__ = _in_place("{0} * {1}"), _in_place("{0} / {1}")
    __hash__ = object.__hash__
    __array_priority__ = 100  # so that a NumPy scalar on the left calls our operators

    def __neg__(self) -> GPUArray:
        return mapped("-{0}", self)

    def __abs__(self) -> GPUArray:
        return mapped("{0} < 0 ? -{0} : {0}", self)

    def __str__(self) -> str:
        return str(self.get())

    def __bool__(self) -> bool:
        return bool(self.get())

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        layout = {"shape": self.shape, "strides": self.strides, "typestr": self.dtype.str}
        return {**layout, "data": (self.ptr, False), "version": 3}

    def __getitem__(self, index: Any) -> GPUArray:
        """A row, or a range of rows."""
        is_simple = isinstance(index, (numbers.Integral, slice)) and self.shape
        has_gaps = getattr(index, "step", None) not in (None, 1) or self._axes != sorted(self._axes)
        if not is_simple or has_gaps:
            refuse("pycuda.gpuarray", "views that are not contiguous", ARRAYS)
        rows = range(self.shape[0])[index]
        start, count = (rows.start, [len(rows)]) if isinstance(rows, range) else (rows, [])
        row_bytes = math.prod(self.shape[1:]) * self.dtype.itemsize
        return self._view((*count, *self.shape[1:]), start * row_bytes)

    def __setitem__(self, index: Any, value: Any) -> None:
        target = self[index]
        if isinstance(value, np.ndarray):
            target.set(value)
        else:
            mapped("{0}", value, out=target)

    def _view(self, shape: Any, offset: int = 0) -> GPUArray:
        view = GPUArray(shape, self.dtype, gpudata=self.ptr + offset)
        view.base = self
        return view

    def reshape(self, *shape: Any) -> GPUArray:
        return self._view(np.broadcast_to(0, self.size).reshape(*shape).shape)

    def ravel(self) -> GPUArray:
        return self.reshape(-1)

    def fill(self, value: Any, stream: driver.Stream | None = None) -> GPUArray:
        return mapped("{0}", self.dtype.type(value), out=self, stream=stream)

    def astype(self, dtype: Any, stream: driver.Stream | None = None) -> GPUArray:
        return mapped("{0}", self, out=empty_like(self, dtype), stream=stream)

    def copy(self) -> GPUArray:
        result = empty_like(self)
        driver.memcpy_dtod(result.ptr, self.ptr, self.nbytes)
        return result

    def set(self, ary: Array) -> None:
        driver.memcpy_htod(self.ptr, self._packed(ary))

    def set_async(self, ary: Array, stream: driver.Stream | None = None) -> None:
        if self._packed(ary) is ary:
            driver.memcpy_htod_async(self.ptr, ary, stream)
        else:
            self.set(ary)

    def _packed(self, ary: Array) -> Array:
        """As in PyCUDA, an array with no gaps is copied byte for byte, whatever its order."""
        if self._matching(ary).flags.forc:
            return ary
        return np.ascontiguousarray(ary.reshape(self.shape).transpose(self._axes))

    def get(self, ary: Array = None, pagelocked: bool = False) -> Array:
        return self._fetch(ary, np.empty, lambda to: driver.memcpy_dtoh(to, self.ptr))

    def get_async(self, stream: driver.Stream | None = None, ary: Array = None) -> Array:
        return self._fetch(
            ary, driver.pagelocked_empty, lambda to: driver.memcpy_dtoh_async(to, self.ptr, stream)
        )

    def _fetch(self, ary: Array, allocate: Any, copy_to: Any) -> Array:
        if ary is not None:
            copy_to(self._matching(ary))
            return ary
        packed = allocate([self.shape[axis] for axis in self._axes], self.dtype)
        copy_to(packed)
        is_in_order = self._axes == sorted(self._axes)
        return packed if is_in_order else packed.transpose(np.argsort(self._axes))

    def _matching(self, ary: Array) -> Array:
        if (ary.size, ary.dtype) != (self.size, self.dtype):
            raise ValueError(f"ary has {ary.size} of {ary.dtype}, not {self.size} of {self.dtype}")
        return ary


def empty(shape: Any, dtype: Any, allocator: Any = None, order: str = "C") -> GPUArray:
    return GPUArray(shape, dtype, allocator, order=order)


def zeros(shape: Any, dtype: Any = "float64", allocator: Any = None, order: str = "C") -> GPUArray:
    return _zeroed(empty(shape, dtype, allocator, order))


def _zeroed(array: GPUArray) -> GPUArray:
    driver.memset_d8(array.ptr, 0, array.nbytes)
    return array


def _laid_out_like(other: Any, dtype: Any = None, allocator: Any = None) -> GPUArray:
    result = GPUArray(other.shape, other.dtype if dtype is None else dtype, allocator)
    strides = other.strides
    long = [axis for axis in result._axes if other.shape[axis] > 1]
    by_stride = iter(sorted(long, key=lambda axis: -abs(strides[axis])))
    result._axes = [next(by_stride) if axis in long else axis for axis in result._axes]
    return result


def empty_like(other_ary: Any, dtype: Any = None) -> GPUArray:
    return _laid_out_like(other_ary, dtype)


def zeros_like(other_ary: Any, dtype: Any = None) -> GPUArray:
    return _zeroed(empty_like(other_ary, dtype))


def to_gpu(ary: Array, allocator: Any = None) -> GPUArray:
    result = _laid_out_like(ary, allocator=allocator)
    result.set(ary)
    return result


def to_gpu_async(
    ary: Array, allocator: Any = None, stream: driver.Stream | None = None
) -> GPUArray:
    result = _laid_out_like(ary, allocator=allocator)
    result.set_async(ary, stream)
    return result


def ones_like(other_ary: Any, dtype: Any = None) -> GPUArray:
    result = empty_like(other_ary, dtype)
    result.set(np.ones(result.shape, result.dtype))
    return result


def arange(*arguments: Any, **keywords: Any) -> GPUArray:
    return to_gpu(np.arange(*arguments, **keywords))


def mapped(template: str, *operands: Any, out: Any = None, stream: Any = None) -> GPUArray:
    """Computes a C expression of arrays of one shape, and of scalars, in their common type."""
    arrays = [each for each in (*operands, out) if isinstance(each, GPUArray)]
    first = builtins.max(arrays, key=lambda array: array.ndim)
    if any(array.shape not in (first.shape, ()) for array in arrays):
        raise ValueError(f"the shapes {[array.shape for array in arrays]} do not match")
    dtype = np.result_type(
        *(np.empty(1, each.dtype) if isinstance(each, GPUArray) else each for each in operands)
    )
    out = empty_like(first, dtype) if out is None else out
    common, parameters, values = c_type(dtype), [f"{c_type(out.dtype)} *out"], []
    for index, each in enumerate(operands):
        if isinstance(each, GPUArray):
            parameters.append(f"const {c_type(each.dtype)} *in{index}")
            values.append(f"({common})in{index}[{'i' if each.shape else 0}]")
        else:
            parameters.append(f"{common} in{index}")
            values.append(f"in{index}")
    kernel = ElementwiseKernel(", ".join(parameters), f"out[i] = {template.format(*values)}")
    kernel(out, *operands, stream=stream)
    return cast(GPUArray, out)


def maximum(a: Any, b: Any, out: Any = None, stream: Any = None) -> GPUArray:
    return mapped("{0} > {1} || {1} != {1} ? {0} : {1}", a, b, out=out, stream=stream)


def minimum(a: Any, b: Any, out: Any = None, stream: Any = None) -> GPUArray:
    return mapped("{0} < {1} || {1} != {1} ? {0} : {1}", a, b, out=out, stream=stream)


def if_positive(criterion: Any, then_: Any, else_: Any, out: Any = None) -> GPUArray:
    out = empty_like(then_) if out is None else out
    return mapped("{0} > 0 ? {1} : {2}", criterion, then_, else_, out=out)


def _reduced(dtype: Any, neutral: str, reduce: str, stream: Any, *arrays: Any) -> GPUArray:
    """Reduces the products of the arrays' elements."""
    parameters = ", ".join(f"const {c_type(a.dtype)} *in{i}" for i, a in enumerate(arrays))
    product = " * ".join(f"(out_type)in{index}[i]" for index in range(len(arrays)))
    kernel = ReductionKernel(dtype, neutral, reduce, product, parameters)
    return cast(GPUArray, kernel(*arrays, stream=stream))


def sum(a: Any, dtype: Any = None, stream: Any = None) -> GPUArray:
    return _reduced(dtype or a.dtype, "0", "a + b", stream, a)


def dot(a: Any, b: Any, dtype: Any = None, stream: Any = None) -> GPUArray:
    return _reduced(dtype or np.result_type(a.dtype, b.dtype), "0", "a + b", stream, a, b)


def max(a: Any, stream: Any = None) -> GPUArray:
    lowest = "-INFINITY" if a.dtype.kind == "f" else f"(out_type){np.iinfo(a.dtype).min}ull"
    return _reduced(a.dtype, lowest, "a > b || b != b ? a : b", stream, a)


def min(a: Any, stream: Any = None) -> GPUArray:
    highest = "INFINITY" if a.dtype.kind == "f" else f"{np.iinfo(a.dtype).max}ull"
    return _reduced(a.dtype, highest, "a < b || b != b ? a : b", stream, a)


def __getattr__(name: str) -> Any:
    refuse("pycuda.gpuarray", name, ARRAYS)
