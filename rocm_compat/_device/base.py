"""What every device offers, and the checks that turn a bad pointer into an error."""

from __future__ import annotations

import abc
import contextlib
import ctypes
import enum
import functools
import os
import sys
from typing import Any, Callable, Iterator, List

from .._packages import np

EVENT_WITHOUT_TIMING = 2
_NOT_WHILE_CAPTURING, _NOT_CAPTURING = 900, 401

Step = Callable[[int], None]  # queues some work on a stream
Graph = List[Step]


class DeviceError(RuntimeError):
    """`code` is CUDA's number for the error, which HIP shares for the common ones."""

    def __init__(self, message: str, code: int = 1) -> None:
        super().__init__(message)
        self.code = code


class Location(enum.Flag):
    """Whether the host, the device or both may use a piece of memory."""

    HOST = 1
    DEVICE = 2
    BOTH = 3


class Device(abc.ABC):
    """Addresses, streams and events are plain integers. Stream 0 is the default stream."""

    is_gpu: bool
    why_not_gpu = ""

    def __init__(self) -> None:
        self._blocks: dict[int, tuple[int, Location]] = {}
        self.frees = 0  # lets a caller know that the addresses it has checked may be stale
        self.captures: dict[int, Graph] = {}  # what has been captured so far, by stream

    def allocate(self, size: int, location: Location = Location.DEVICE) -> int:
        """Device memory, page-locked host memory, or managed memory for both."""
        if size < 0:
            raise DeviceError(f"cannot allocate {size} bytes")
        address = self._allocate(max(size, 1), location)
        self._blocks[address] = size, location
        return address

    def free(self, address: int, location: Location = Location.DEVICE) -> None:
        if address not in self._blocks or not self._blocks[address][1] & location:
            raise DeviceError(f"{address:#x} is not a live {_word(location)} allocation")
        self.frees += 1
        self._free(address, self._blocks.pop(address)[1])

    @contextlib.contextmanager
    def scratch(self, size: int) -> Iterator[int]:
        address = self.allocate(size)
        try:
            yield address
        finally:
            self.free(address)

    def locate(self, address: int, size: int) -> Location:
        """Where `size` bytes at `address` are. Raises if they are not valid memory."""
        for start, (length, location) in self._blocks.copy().items():
            if start <= address < start + max(length, 1):
                room = start + length - address
                if size > room:
                    raise DeviceError(f"{size} bytes are needed, but the buffer has {room}")
                return location
        return self._locate_foreign(address, size)

    def require(self, address: int, size: int, location: Location) -> None:
        if size and not self.locate(address, size) & location:
            raise DeviceError(
                f"{address:#x} is {_word(~location)} memory, not {_word(location)} memory"
            )

    def copy(
        self,
        to: int,
        source: int,
        size: int,
        locations: tuple[Location, Location] = (Location.BOTH, Location.BOTH),
        stream: int | None = None,
    ) -> None:
        """`locations` are those of `to` and `source`. Without a stream, waits for the copy."""
        if size < 0:
            raise DeviceError(f"cannot copy {size} bytes")
        self.require(to, size, locations[0])
        self.require(source, size, locations[1])
        if size:
            self._copy(to, source, size, stream)

    def fill(self, address: int, byte: int, size: int, stream: int | None = None) -> None:
        if size < 0:
            raise DeviceError(f"cannot set {size} bytes")
        self.require(address, size, Location.DEVICE)
        self._fill(address, byte, size, stream)

    def begin_capture(self, stream: int) -> None:
        """From now on the stream's work is recorded, and not done."""
        if not stream or stream in self.captures:
            raise DeviceError("this stream cannot begin a capture", _NOT_WHILE_CAPTURING)
        self._begin_section(stream)
        self.captures[stream] = []

    def capture_call(self, stream: int, step: Step) -> None:
        """Records a step that the device cannot, such as one that waits or runs on the host."""
        self.captures[stream] += [*self._end_section(stream), step]
        self._begin_section(stream)

    def end_capture(self, stream: int) -> Graph:
        if stream not in self.captures:
            raise DeviceError("this stream is not being captured", _NOT_CAPTURING)
        graph = self.captures[stream]
        self.captures = {key: other for key, other in self.captures.items() if other is not graph}
        return graph + self._end_section(stream)

    def is_capturing(self, stream: int) -> bool:
        return stream in self.captures

    def _refuse_if_capturing(self, stream: int) -> None:
        if stream in self.captures:
            raise DeviceError("a stream cannot be waited for in a capture", _NOT_WHILE_CAPTURING)

    @abc.abstractmethod
    def _begin_section(self, stream: int) -> None: ...
    @abc.abstractmethod
    def _end_section(self, stream: int) -> Graph: ...
    @abc.abstractmethod
    def _allocate(self, size: int, location: Location) -> int: ...
    @abc.abstractmethod
    def _free(self, address: int, location: Location) -> None: ...
    @abc.abstractmethod
    def _locate_foreign(self, address: int, size: int) -> Location: ...
    @abc.abstractmethod
    def _copy(self, to: int, source: int, size: int, stream: int | None) -> None: ...
    @abc.abstractmethod
    def _fill(self, address: int, byte: int, size: int, stream: int | None) -> None: ...

    @abc.abstractmethod
    def count(self) -> int: ...
    @abc.abstractmethod
    def index(self) -> int: ...
    @abc.abstractmethod
    def select(self, index: int) -> None: ...
    @abc.abstractmethod
    def name(self, index: int) -> str: ...
    @abc.abstractmethod
    def free_and_total_memory(self) -> tuple[int, int]: ...
    @abc.abstractmethod
    def synchronize(self) -> None: ...

    @abc.abstractmethod
    def create_stream(self, flags: int = 0) -> int: ...
    @abc.abstractmethod
    def destroy_stream(self, stream: int) -> None: ...
    @abc.abstractmethod
    def synchronize_stream(self, stream: int) -> None: ...
    @abc.abstractmethod
    def stream_is_done(self, stream: int) -> bool: ...
    @abc.abstractmethod
    def wait_for_event(self, stream: int, event: int) -> None: ...

    @abc.abstractmethod
    def create_event(self, flags: int = 0) -> int: ...
    @abc.abstractmethod
    def destroy_event(self, event: int) -> None: ...
    @abc.abstractmethod
    def record_event(self, event: int, stream: int) -> None: ...
    @abc.abstractmethod
    def synchronize_event(self, event: int) -> None: ...
    @abc.abstractmethod
    def event_is_done(self, event: int) -> bool: ...
    @abc.abstractmethod
    def milliseconds_between(self, start: int, end: int) -> float: ...


def buffer_span(buffer: Any, writable: bool = False) -> tuple[int, int]:
    """The address and size in bytes of an array, or of any other Python buffer."""
    array = buffer if isinstance(buffer, np.ndarray) else np.asarray(memoryview(buffer))
    if not array.flags.forc:
        raise ValueError("ndarray is not contiguous")
    if writable and not array.flags.writeable:
        raise ValueError("the destination buffer is read-only")
    return array.ctypes.data, array.nbytes


def require_readable(address: int, size: int) -> None:
    """Asks the kernel to read both ends of the range, which fails safely if it is not valid."""
    if not (address > 0 and _is_readable(address) and _is_readable(address + max(size, 1) - 1)):
        raise DeviceError(
            f"the {size} bytes at {address:#x} are not host memory: "
            "the buffer is too small, was freed, or is on another device"
        )


def _is_readable(address: int) -> bool:
    if sys.platform == "win32":
        return not ctypes.windll.kernel32.IsBadReadPtr(ctypes.c_void_p(address), 1)
    reader, writer = os.pipe()
    try:
        return bool(_libc().write(writer, ctypes.c_void_p(address), ctypes.c_size_t(1)) == 1)
    finally:
        os.close(reader)
        os.close(writer)


@functools.lru_cache(maxsize=None)
def _libc() -> ctypes.CDLL:
    return ctypes.CDLL(None)


def _word(location: Location) -> str:
    return "host" if location is Location.HOST else "device"
