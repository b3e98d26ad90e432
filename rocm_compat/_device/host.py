"""The host, used as the device when there is no GPU. Each call finishes before it returns."""

from __future__ import annotations

import ctypes
import itertools
import mmap
import os
import time

from .base import Device, DeviceError, Graph, Location, require_readable

_OUT_OF_MEMORY, _INVALID_DEVICE, _INVALID_HANDLE = 2, 101, 400


class HostDevice(Device):
    is_gpu = False

    def __init__(self, why_not_gpu: str = "") -> None:
        super().__init__()
        self.why_not_gpu = why_not_gpu
        self._captured_events: dict[int, Graph] = {}
        self._mappings: dict[int, mmap.mmap] = {}
        self._handles = itertools.count(16)  # CUDA reserves the lowest stream handles
        self._event_times: dict[int, float] = {}

    def _allocate(self, size: int, location: Location) -> int:
        # Not malloc: a freed mapping is unreadable, so use after free is caught.
        try:
            mapping = mmap.mmap(-1, size, access=mmap.ACCESS_COPY)
        except (OSError, OverflowError) as error:
            raise DeviceError(f"out of memory for {size} bytes", _OUT_OF_MEMORY) from error
        address = ctypes.addressof(ctypes.c_char.from_buffer(mapping))
        self._mappings[address] = mapping
        return address

    def _free(self, address: int, location: Location) -> None:
        self._mappings.pop(address).close()

    def _locate_foreign(self, address: int, size: int) -> Location:
        require_readable(address, size)
        return Location.BOTH  # with no GPU, PyTorch's "device" tensors are here too

    def _copy(self, to: int, source: int, size: int, stream: int | None) -> None:
        if stream in self.captures:  # the buffers are checked again, since they may be freed
            self.captures[stream].append(lambda on: self.copy(to, source, size, stream=on))
        else:
            ctypes.memmove(to, source, size)

    def _fill(self, address: int, byte: int, size: int, stream: int | None) -> None:
        if stream in self.captures:
            self.captures[stream].append(lambda on: self.fill(address, byte, size, on))
        else:
            ctypes.memset(address, byte, size)

    def _begin_section(self, stream: int) -> None:
        pass

    def _end_section(self, stream: int) -> Graph:
        return []

    def count(self) -> int:
        return 1

    def index(self) -> int:
        return 0

    def select(self, index: int) -> None:
        if index != 0:
            raise DeviceError(f"there is no device {index}: the CPU is device 0", _INVALID_DEVICE)

    def name(self, index: int) -> str:
        return "CPU"

    def free_and_total_memory(self) -> tuple[int, int]:
        try:
            free, total = os.sysconf("SC_AVPHYS_PAGES"), os.sysconf("SC_PHYS_PAGES")
        except (AttributeError, ValueError) as error:
            raise DeviceError("this system does not report its free memory") from error
        return free * mmap.PAGESIZE, total * mmap.PAGESIZE

    def synchronize(self) -> None:
        pass

    def create_stream(self, flags: int = 0) -> int:
        return next(self._handles)

    def destroy_stream(self, stream: int) -> None:
        pass

    def synchronize_stream(self, stream: int) -> None:
        self._refuse_if_capturing(stream)

    def stream_is_done(self, stream: int) -> bool:
        return True

    def wait_for_event(self, stream: int, event: int) -> None:
        graph = self._captured_events.get(event)
        if graph is not None and any(graph is open_one for open_one in self.captures.values()):
            self.captures[stream] = graph  # the stream joins the capture

    def create_event(self, flags: int = 0) -> int:
        return next(self._handles)

    def destroy_event(self, event: int) -> None:
        self._event_times.pop(event, None)
        self._captured_events.pop(event, None)

    def record_event(self, event: int, stream: int) -> None:
        self._captured_events.pop(event, None)
        if stream in self.captures:
            self._captured_events[event] = self.captures[stream]
        self._event_times[event] = time.perf_counter()

    def synchronize_event(self, event: int) -> None:
        pass

    def event_is_done(self, event: int) -> bool:
        return True

    def milliseconds_between(self, start: int, end: int) -> float:
        if start not in self._event_times or end not in self._event_times:
            raise DeviceError("both events must be recorded first", _INVALID_HANDLE)
        return (self._event_times[end] - self._event_times[start]) * 1000
