"""cuda-python's calling convention: each call returns `(status, *results)`."""

from __future__ import annotations

import ctypes
import enum
import functools
import numbers
import threading
import warnings
from typing import Any, Callable

from .._device import DeviceError, Location, buffer_span, current

NOT_READY = 600
_UNKNOWN = 999

last_error = threading.local()


class Handle(int):
    """A stream, an event, a context or an address."""

    def __new__(cls, init_value: Any = 0) -> Handle:
        return super().__new__(cls, init_value)

    def getPtr(self) -> int:
        """The address of a C variable that holds it, as for a kernel's arguments."""
        return ctypes.addressof(vars(self).setdefault("_cell", ctypes.c_void_p(self)))


def returns(
    status: type[enum.IntEnum], results: int = 0
) -> Callable[[Callable[..., Any]], Callable[..., tuple[Any, ...]]]:
    def decorate(function: Callable[..., Any]) -> Callable[..., tuple[Any, ...]]:
        @functools.wraps(function)
        def call(*arguments: Any, **keywords: Any) -> tuple[Any, ...]:
            try:
                value = function(*arguments, **keywords)
            except DeviceError as error:
                code = error.code if error.code in list(status) else _UNKNOWN
                if code != NOT_READY:
                    last_error.code = code
                    # A status has no room for the cause, and many programs never read it.
                    warnings.warn(f"{function.__name__}: {error}", RuntimeWarning, stacklevel=2)
                return (status(code), *[None] * results)
            return (status(0), *([value] if results == 1 else value or ()))

        return call

    return decorate


def copy(
    to: Any, source: Any, size: int, locations: tuple[Location, Location], stream: Any = None
) -> None:
    """Each side is an address, or an array on the host."""
    addresses = []
    for memory, location, writable in zip((to, source), locations, (True, False)):
        if isinstance(memory, ctypes.c_void_p):
            memory = memory.value or 0
        elif not isinstance(memory, numbers.Integral):
            memory, room = buffer_span(memory, writable)
            if location is Location.DEVICE:
                raise DeviceError("an array is host memory, not device memory")
            if size > room:
                raise DeviceError(f"{size} bytes are needed, but the array has {room}")
        addresses.append(int(memory))
    queue = None if stream is None else int(stream)
    current().copy(addresses[0], addresses[1], int(size), locations, queue)


def require_done(is_done: bool) -> None:
    if not is_done:
        raise DeviceError("not ready", NOT_READY)
