"""`pycuda.driver`."""

from __future__ import annotations

import ctypes
import functools
import numbers
import threading
import weakref
from typing import Any, Callable

from .._device import DeviceError, Location, buffer_span, current
from .._kernels import ATTRIBUTES, CompileError, gpu
from .._packages import Array, np
from .._unsupported import refuse
from .functions import Function, In, InOut, Out, function_attribute

Error = LogicError = LaunchError = MemoryError = RuntimeError = DeviceError

_TO_DEVICE = Location.DEVICE, Location.HOST
_TO_HOST = Location.HOST, Location.DEVICE
_ON_DEVICE = Location.DEVICE, Location.DEVICE


class ctx_flags:
    SCHED_AUTO, SCHED_SPIN, SCHED_YIELD, SCHED_BLOCKING_SYNC, MAP_HOST = 0, 1, 2, 4, 8


class event_flags:
    DEFAULT, BLOCKING_SYNC, DISABLE_TIMING = 0, 1, 2


class host_alloc_flags:
    PORTABLE, DEVICEMAP, WRITECOMBINED = 1, 2, 4


class mem_attach_flags:
    GLOBAL, HOST = 1, 2


device_attribute: Any = type(
    "device_attribute", (), {name: row[0] for name, row in ATTRIBUTES.items()}
)


def init(flags: int = 0) -> None:
    current()


class _Partial:
    """Raises an error that names any member of PyCUDA's class that this one lacks."""

    def __getattr__(self, name: str) -> Any:
        refuse(f"pycuda.driver.{type(self).__name__}", name)


class Device(_Partial):
    def __init__(self, number: int) -> None:
        if not 0 <= number < self.count():
            raise LogicError(f"invalid device ordinal {number}: there are {self.count()} devices")
        self._number = number

    @staticmethod
    def count() -> int:
        return current().count()

    def name(self) -> str:
        return current().name(self._number)

    def total_memory(self) -> int:
        self.make_context()
        try:
            return mem_get_info()[1]
        finally:
            Context.pop()

    def get_attribute(self, attribute: int) -> int:
        return gpu().attribute(attribute, self._number)

    def get_attributes(self) -> dict[int, int]:
        return {row[0]: self.get_attribute(row[0]) for row in ATTRIBUTES.values()}

    def retain_primary_context(self) -> Context:
        return Context(self)

    def make_context(self, flags: int = 0) -> Context:
        context = Context(self)
        context.push()
        return context


for _name, _row in ATTRIBUTES.items():
    for _spelling in (_name, _name.lower()):
        setattr(
            Device, _spelling, property(functools.partial(Device.get_attribute, attribute=_row[0]))
        )


class _ContextStack(threading.local):
    def __init__(self) -> None:
        self.contexts: list[Context] = []


_stack = _ContextStack()


class Context(_Partial):
    """HIP has one context for each device, so making one current selects its device."""

    def __init__(self, device: Device) -> None:
        self._device = device

    def push(self) -> None:
        current().select(self._device._number)
        _stack.contexts.append(self)

    @staticmethod
    def pop() -> None:
        if not _stack.contexts:
            raise LogicError("cannot pop: no context is current")
        _stack.contexts.pop()
        if _stack.contexts:
            current().select(_stack.contexts[-1]._device._number)

    def detach(self) -> None:
        if self.get_current() is self:
            self.pop()

    @staticmethod
    def get_current() -> Context | None:
        return _stack.contexts[-1] if _stack.contexts else None

    @staticmethod
    def get_device() -> Device:
        return Device(current().index())

    @staticmethod
    def synchronize() -> None:
        current().synchronize()


def _release_with(owner: object, release: Callable[..., None], *arguments: Any) -> Any:
    finalizer = weakref.finalize(owner, release, *arguments)
    finalizer.atexit = False  # the program's own exit handlers may still use it
    return finalizer


class Stream(_Partial):
    handle = 0

    def __init__(self, flags: int = 0) -> None:
        self.handle = current().create_stream(flags)
        _release_with(self, current().destroy_stream, self.handle)

    def synchronize(self) -> None:
        current().synchronize_stream(self.handle)

    def is_done(self) -> bool:
        return current().stream_is_done(self.handle)

    def wait_for_event(self, event: Event) -> None:
        current().wait_for_event(self.handle, event.handle)


class Event(_Partial):
    handle = 0

    def __init__(self, flags: int = 0) -> None:
        self.handle = current().create_event(flags)
        _release_with(self, current().destroy_event, self.handle)

    def record(self, stream: Stream | None = None) -> Event:
        current().record_event(self.handle, _handle(stream))
        return self

    def synchronize(self) -> Event:
        current().synchronize_event(self.handle)
        return self

    def query(self) -> bool:
        return current().event_is_done(self.handle)

    def time_till(self, event: Event) -> float:
        return current().milliseconds_between(self.handle, event.handle)

    def time_since(self, event: Event) -> float:
        return event.time_till(self)


class DeviceAllocation(_Partial):
    def __init__(self, size: int) -> None:
        self._address = current().allocate(size)
        self._release = _release_with(self, current().free, self._address)

    def __index__(self) -> int:
        return self._address

    def free(self) -> None:
        if not self._release.alive:
            raise LogicError("this allocation was already freed")
        self._release()


def mem_alloc(bytes: int) -> DeviceAllocation:
    if bytes <= 0:
        raise LogicError(f"cannot allocate {bytes} bytes: is a dimension still -1?")
    return DeviceAllocation(int(bytes))


def mem_alloc_like(array: Array) -> DeviceAllocation:
    return mem_alloc(array.nbytes)


def mem_get_info() -> tuple[int, int]:
    return current().free_and_total_memory()


def _array_in(place: Location, shape: Any, dtype: Any, order: str) -> Array:
    shape = (shape,) if isinstance(shape, numbers.Integral) else tuple(shape)
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    address = current().allocate(size, place)
    members = {"get_device_pointer": lambda self: address, "place": place}
    memory: Any = type("HostAllocation", (ctypes.c_char * size,), members)
    memory = memory.from_address(address)
    _release_with(memory, current().free, address, place)
    return np.ndarray(shape, dtype, memory, order=order)


def _zeroed(array: Array) -> Array:
    array.fill(0)
    return array


def pagelocked_empty(shape: Any, dtype: Any, order: str = "C", mem_flags: int = 0) -> Array:
    mapped = mem_flags & host_alloc_flags.DEVICEMAP
    return _array_in(Location.BOTH if mapped else Location.HOST, shape, dtype, order)


def pagelocked_zeros(shape: Any, dtype: Any, order: str = "C", mem_flags: int = 0) -> Array:
    return _zeroed(pagelocked_empty(shape, dtype, order, mem_flags))


def pagelocked_empty_like(array: Array, mem_flags: int = 0) -> Array:
    return pagelocked_empty(array.shape, array.dtype, "F" if array.flags.fnc else "C", mem_flags)


def pagelocked_zeros_like(array: Array, mem_flags: int = 0) -> Array:
    return _zeroed(pagelocked_empty_like(array, mem_flags))


def managed_empty(shape: Any, dtype: Any, order: str = "C", mem_flags: int = 0) -> Array:
    return _array_in(Location.BOTH, shape, dtype, order)


def managed_zeros(shape: Any, dtype: Any, order: str = "C", mem_flags: int = 0) -> Array:
    return _zeroed(managed_empty(shape, dtype, order))


def register_host_memory(ary: Array, flags: int = 0) -> Array:
    """Page-locking only speeds copies up, so the array is returned as it is."""
    if flags & host_alloc_flags.DEVICEMAP:
        raise LogicError("an existing array cannot be mapped: use pagelocked_empty")
    return ary


def _handle(stream: Stream | None) -> int:
    return stream.handle if stream else 0


def _pointer(memory: Any) -> int:
    if not isinstance(memory, (numbers.Integral, DeviceAllocation)):
        raise TypeError(f"expected device memory or its address, not {type(memory).__name__}")
    return int(memory)


def memcpy_htod(dest: Any, src: Any) -> None:
    current().copy(_pointer(dest), *buffer_span(src), _TO_DEVICE)


def memcpy_htod_async(dest: Any, src: Any, stream: Stream | None = None) -> None:
    current().copy(_pointer(dest), *buffer_span(src), _TO_DEVICE, _handle(stream))


def memcpy_dtoh(dest: Any, src: Any) -> None:
    address, size = buffer_span(dest, writable=True)
    current().copy(address, _pointer(src), size, _TO_HOST)


def memcpy_dtoh_async(dest: Any, src: Any, stream: Stream | None = None) -> None:
    address, size = buffer_span(dest, writable=True)
    current().copy(address, _pointer(src), size, _TO_HOST, _handle(stream))


def memcpy_dtod(dest: Any, src: Any, size: int) -> None:
    current().copy(_pointer(dest), _pointer(src), int(size), _ON_DEVICE)


def memcpy_dtod_async(dest: Any, src: Any, size: int, stream: Stream | None = None) -> None:
    current().copy(_pointer(dest), _pointer(src), int(size), _ON_DEVICE, _handle(stream))


def memset_d8(dest: Any, data: int, count: int) -> None:
    current().fill(_pointer(dest), data, int(count))


def memset_d32(dest: Any, data: int, count: int) -> None:
    memcpy_htod(dest, np.full(count, data, np.uint32))


def to_device(buffer: Any) -> DeviceAllocation:
    memory = mem_alloc(buffer_span(buffer)[1])
    memcpy_htod(memory, buffer)
    return memory


def from_device(devptr: Any, shape: Any, dtype: Any, order: str = "C") -> Array:
    array = np.empty(shape, dtype, order)
    memcpy_dtoh(array, devptr)
    return array


__all__ = [
    name
    for name, value in list(globals().items())
    if value in (DeviceError, CompileError, Function, In, InOut, Out, function_attribute)
    or (getattr(value, "__module__", "") == __name__ and name[0] != "_")
]


def __getattr__(name: str) -> Any:
    refuse("pycuda.driver", name)
