"""Data types, dimensions, weights, and what all of the adapter's objects have in common."""

from __future__ import annotations

import ctypes
import math
import operator
from typing import Any, Iterable, Iterator, Sequence, TypeVar

from .._device import buffer_span
from .._packages import Array, np
from .._shims import tensorrt_version
from .._unsupported import refuse
from .enums import Enumeration
from .graph import GraphError
from .graph.value import numpy_type

# Programs branch on this. Both APIs are offered whatever it says.
CHOSEN_VERSION = tensorrt_version()
VERSION = CHOSEN_VERSION or "8.6.1"
IS_BEFORE_10 = VERSION.startswith(("5.", "6.", "7.", "8.", "9."))
HAS_INT64 = not (CHOSEN_VERSION and IS_BEFORE_10 and not VERSION.startswith("9."))

Self = TypeVar("Self")
Item = TypeVar("Item")


class Scoped:
    """TensorRT's objects work in a `with` statement, which frees nothing."""

    def __enter__(self: Self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        pass


class Sealed(Scoped):
    """Reading or setting an attribute that the class lacks raises an error that names it."""

    def __getattr__(self, name: str) -> Any:
        refuse(f"tensorrt.{type(self).__name__}", name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name[0] != "_" and not hasattr(type(self), name):
            refuse(f"tensorrt.{type(self).__name__}", name)
        object.__setattr__(self, name, value)


class Flagged(Sealed):
    flags = 0

    def set_flag(self, flag: int) -> None:
        self.flags |= 1 << flag

    def clear_flag(self, flag: int) -> None:
        self.flags &= ~(1 << flag)

    def get_flag(self, flag: int) -> bool:
        return bool(self.flags >> flag & 1)


def item_or_none(items: Sequence[Item], index: int) -> Item | None:
    """TensorRT's getters answer an index out of range, a negative one too, with None."""
    return items[index] if 0 <= index < len(items) else None


class DataType(Enumeration):
    FLOAT, HALF, INT8, INT32, BOOL, UINT8, FP8, BF16, INT64 = range(9)

    @property
    def itemsize(self) -> int:
        return _TYPES[self][0]


# Bytes, the name in NumPy, and the number in ONNX.
_TYPES = {
    DataType.FLOAT: (4, "float32", 1),
    DataType.HALF: (2, "float16", 10),
    DataType.INT8: (1, "int8", 3),
    DataType.INT32: (4, "int32", 6),
    DataType.BOOL: (1, "bool_", 9),
    DataType.UINT8: (1, "uint8", 2),
    DataType.FP8: (1, None, 17),
    DataType.BF16: (2, None, 16),
    DataType.INT64: (8, "int64", 7),
}
_FROM_NUMPY = {row[1].rstrip("_"): dtype for dtype, row in _TYPES.items() if row[1]}
_FROM_NUMPY["bfloat16"] = DataType.BF16
# TensorRT narrows doubles, and widens the integers that it lacks.
_FROM_ONNX = {row[2]: dtype for dtype, row in _TYPES.items()}
_FROM_ONNX.update({11: DataType.FLOAT, 4: DataType.INT32, 5: DataType.INT32})


def nptype(trt_type: DataType) -> Any:
    name = _TYPES[trt_type][1] if trt_type in _TYPES else None
    if name is None:
        raise TypeError(f"Could not resolve TensorRT datatype {trt_type} to a numpy datatype.")
    return getattr(np, name)


def to_onnx(dtype: DataType) -> int:
    return _TYPES[dtype][2]


def from_onnx(element_type: int) -> DataType:
    if element_type not in _FROM_ONNX:
        raise GraphError(f"TensorRT has no data type for ONNX's element type {element_type}")
    return _FROM_ONNX[element_type]


def volume(iterable: Iterable[int]) -> int:
    return math.prod(iterable)


def plain_int(number: Any) -> int:
    """Converts a subclass of int, because arithmetic on a tracing converter's may add layers."""
    return int.__index__(operator.index(number))


class Dims(Sequence[int]):
    MAX_DIMS = 8

    def __init__(self, shape: Iterable[int] = ()) -> None:
        self._sizes = [plain_int(size) for size in shape]

    def __len__(self) -> int:
        return len(self._sizes)

    def __iter__(self) -> Iterator[int]:
        return iter(self._sizes)

    def __getitem__(self, index: Any) -> Any:
        return tuple(self._sizes[index]) if isinstance(index, slice) else self._sizes[index]

    def __setitem__(self, index: Any, value: Any) -> None:
        self._sizes[index] = Dims(value) if isinstance(index, slice) else plain_int(value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, (Dims, list, tuple)) and self._sizes == list(other)

    def __repr__(self) -> str:
        return repr(tuple(self._sizes))


class _FixedDims(Dims):
    _rank: int

    def __init__(self, *sizes: Any, shape: Iterable[int] | None = None) -> None:
        if shape is None:
            shape = sizes[0] if len(sizes) == 1 else sizes or [0] * self._rank
        super().__init__(shape)
        if len(self) != self._rank:
            raise ValueError(f"{type(self).__name__} needs {self._rank} sizes, not {len(self)}")


class Dims2(_FixedDims):
    _rank = 2


class Dims3(_FixedDims):
    _rank = 3


class Dims4(_FixedDims):
    _rank = 4


class DimsHW(Dims2):
    def __init__(self, *sizes: Any, **named: Any) -> None:
        super().__init__(*sizes, *(named.pop(name) for name in "hw" if name in named), **named)

    h = property(lambda self: self[0], lambda self, size: self.__setitem__(0, size))
    w = property(lambda self: self[1], lambda self, size: self.__setitem__(1, size))


class Permutation(Dims):
    pass


class Weights(Sealed):
    """Refers to an array, or to an address, as TensorRT does, rather than copying it."""

    def __init__(
        self, a: Any = None, ptr: int = 0, count: int = 0, *, type: DataType = DataType.FLOAT
    ) -> None:
        if a is None or isinstance(a, DataType):
            # The address may be a GPU's, for a refitter. Making the array does not read it.
            dtype = a or type
            memory = (ctypes.c_char * (count * dtype.itemsize)).from_address(int(ptr) or 1)
            a = np.frombuffer(
                memory, numpy_type(to_onnx(dtype)) if dtype == DataType.BF16 else nptype(dtype)
            )
        array = a.numpy() if isinstance(a, Weights) else np.asarray(a)
        self._array = array.astype("float32") if array.dtype == "float64" else array
        if self._array.dtype.name not in _FROM_NUMPY:
            raise TypeError(f"cannot make Weights of type {array.dtype}")

    dtype = property(lambda self: _FROM_NUMPY[self._array.dtype.name])
    size = property(lambda self: self._array.size)
    nbytes = property(lambda self: self._array.nbytes)

    def numpy(self) -> Array:
        return self._array.reshape(-1)

    def __len__(self) -> int:
        return int(self._array.size)


class IHostMemory(Scoped, bytes):
    dtype = DataType.INT8
    nbytes = property(len)

    @classmethod
    def _of_pieces(cls, size: int, pieces: Iterable[tuple[int, Any]]) -> IHostMemory:
        """Zeros, with each buffer at its offset. Joining them would make one more whole copy.

        The new object is filled before anything else sees it, as C code fills a new `bytes`.
        """
        memory = cls(size)
        start = buffer_span(memory)[0]
        for offset, piece in pieces:
            address, length = buffer_span(piece)
            if offset + length > size:
                raise GraphError(f"{length} bytes at {offset} do not fit in {size}")
            ctypes.memmove(start + offset, address, length)
        return memory
