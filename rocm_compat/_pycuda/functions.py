"""The part of `pycuda.driver` that launches kernels."""

from __future__ import annotations

import functools
import time
import weakref
from typing import Any, Iterable, Sequence

from .._device import Location, buffer_span, current
from .._kernels import FUNCTION_ATTRIBUTES, gpu
from .._packages import Array, np
from .._unsupported import refuse

__all__ = ["Function", "In", "InOut", "Out", "function_attribute"]

function_attribute: Any = type(
    "function_attribute", (), {name: number for number, name in enumerate(FUNCTION_ATTRIBUTES)}
)


class _Copied:
    """A host array that is copied around a launch."""

    def __init__(self, ary: Array) -> None:
        self.array = ary

    @functools.cached_property
    def address(self) -> int:
        address = current().allocate(self.array.nbytes)
        weakref.finalize(self, current().free, address).atexit = False
        return address


class In(_Copied):
    def pre_call(self) -> None:
        current().copy(self.address, *buffer_span(self.array))


class Out(_Copied):
    def post_call(self) -> None:
        address, size = buffer_span(self.array, writable=True)
        current().copy(address, self.address, size)


class InOut(In, Out):
    pass


def _value_of(index: int, argument: Any) -> Any:
    """A NumPy scalar or array, whose bytes the kernel gets."""
    if isinstance(argument, np.ndarray):
        is_managed = getattr(argument.base, "place", None) is Location.BOTH
        return np.uintp(argument.ctypes.data) if is_managed else argument
    if isinstance(argument, np.generic):
        return argument
    if hasattr(argument, "__cuda_array_interface__"):
        return np.uintp(argument.__cuda_array_interface__["data"][0])
    if isinstance(argument, _Copied):
        return np.uintp(argument.address)
    memory = getattr(argument, "gpudata", argument)
    if isinstance(argument, int) or not hasattr(memory, "__index__"):
        raise TypeError(f"invalid type on parameter #{index} (0-based): use a NumPy type")
    return np.uintp(int(memory))


def _packed(values: Iterable[Any]) -> bytes:
    """As PyCUDA does it: numbers are aligned, and structures are not."""
    data = bytearray()
    for value in values:
        if isinstance(value, np.number):
            data += bytes(-len(data) % value.itemsize)
        data += value.tobytes()
    return bytes(data)


class Function:
    _types: Sequence[Any] = ()

    def __init__(self, handle: int, module: object) -> None:
        self._handle = handle
        self._module = module  # it is unloaded when nothing refers to it

    def __call__(
        self,
        *arguments: Any,
        block: Sequence[int] | None = None,
        grid: Sequence[int] = (1, 1),
        stream: Any = None,
        shared: int = 0,
        time_kernel: bool = False,
    ) -> float | None:
        if block is None:
            raise ValueError("must specify block size")
        values = [_value_of(index, argument) for index, argument in enumerate(arguments)]
        outputs = [argument for argument in arguments if isinstance(argument, Out)]
        for argument in arguments:
            if isinstance(argument, In):
                argument.pre_call()
        if time_kernel:
            current().synchronize()
        start = time.perf_counter()
        self._launch(grid, block, shared, stream, values)
        if outputs or time_kernel:
            current().synchronize()
        seconds = time.perf_counter() - start
        for output in outputs:
            output.post_call()
        return seconds if time_kernel else None

    def prepare(self, arg_types: Sequence[Any]) -> Function:
        """Each is a NumPy type, a `struct` format character, or None for a pointer."""
        self._types = [np.dtype("P" if kind is None else kind) for kind in arg_types]
        return self

    def prepared_call(
        self, grid: Sequence[int], block: Sequence[int], *arguments: Any, shared_size: int = 0
    ) -> None:
        self.prepared_async_call(grid, block, None, *arguments, shared_size=shared_size)

    def prepared_async_call(
        self,
        grid: Sequence[int],
        block: Sequence[int],
        stream: Any,
        *arguments: Any,
        shared_size: int = 0,
    ) -> None:
        if len(arguments) != len(self._types):
            raise TypeError(f"prepared for {len(self._types)} arguments, not {len(arguments)}")
        values = (
            kind.type(int(argument) if kind.kind in "iu" else argument)
            for kind, argument in zip(self._types, arguments)
        )
        self._launch(grid, block, shared_size, stream, values)

    def _launch(self, grid: Any, block: Any, shared: int, stream: Any, values: Any) -> None:
        queue = stream.handle if stream else 0
        gpu().launch(self._handle, grid, block, int(shared or 0), queue, _packed(values))

    def get_attribute(self, attribute: int) -> int:
        return gpu().function_attribute(attribute, self._handle)

    max_threads_per_block = MAX_THREADS_PER_BLOCK = property(lambda self: self.get_attribute(0))
    shared_size_bytes = property(lambda self: self.get_attribute(1))
    local_size_bytes = property(lambda self: self.get_attribute(3))
    num_regs = property(lambda self: self.get_attribute(4))

    def __getattr__(self, name: str) -> Any:
        refuse("pycuda.driver.Function", name)
