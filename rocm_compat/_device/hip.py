"""An AMD GPU, through the HIP runtime's C library."""

from __future__ import annotations

import ctypes
import weakref
from ctypes import POINTER, byref, c_char_p, c_float, c_int, c_size_t, c_uint, c_ulonglong, c_void_p
from typing import Any

from .. import _rocm
from .base import Device, DeviceError, Graph, Location, require_readable


class PointerAttributes(ctypes.Structure):
    _fields_ = (
        ("type", c_int),
        ("device", c_int),
        ("devicePointer", c_void_p),
        ("hostPointer", c_void_p),
        ("isManaged", c_int),
        ("allocationFlags", c_uint),
    )


SIGNATURES: dict[str, tuple[Any, ...]] = {
    "hipDeviceGetName": (c_char_p, c_int, c_int),
    "hipDeviceSynchronize": (),
    "hipEventCreateWithFlags": (POINTER(c_void_p), c_uint),
    "hipEventDestroy": (c_void_p,),
    "hipEventElapsedTime": (POINTER(c_float), c_void_p, c_void_p),
    "hipEventQuery": (c_void_p,),
    "hipEventRecord": (c_void_p, c_void_p),
    "hipEventSynchronize": (c_void_p,),
    "hipFree": (c_void_p,),
    "hipGetDevice": (POINTER(c_int),),
    "hipGetDeviceCount": (POINTER(c_int),),
    "hipGetErrorString": (c_int,),
    "hipGetLastError": (),
    "hipGraphDestroy": (c_void_p,),
    "hipGraphExecDestroy": (c_void_p,),
    "hipGraphGetNodes": (c_void_p, POINTER(c_void_p), POINTER(c_size_t)),
    "hipGraphInstantiateWithFlags": (POINTER(c_void_p), c_void_p, c_ulonglong),
    "hipGraphLaunch": (c_void_p, c_void_p),
    "hipHostFree": (c_void_p,),
    "hipHostMalloc": (POINTER(c_void_p), c_size_t, c_uint),
    "hipMalloc": (POINTER(c_void_p), c_size_t),
    "hipMallocManaged": (POINTER(c_void_p), c_size_t, c_uint),
    "hipMemGetInfo": (POINTER(c_size_t), POINTER(c_size_t)),
    "hipMemcpy": (c_void_p, c_void_p, c_size_t, c_int),
    "hipMemcpyAsync": (c_void_p, c_void_p, c_size_t, c_int, c_void_p),
    "hipMemset": (c_void_p, c_int, c_size_t),
    "hipMemsetAsync": (c_void_p, c_int, c_size_t, c_void_p),
    "hipPointerGetAttributes": (POINTER(PointerAttributes), c_void_p),
    "hipSetDevice": (c_int,),
    "hipStreamBeginCapture": (c_void_p, c_int),
    "hipStreamCreateWithFlags": (POINTER(c_void_p), c_uint),
    "hipStreamDestroy": (c_void_p,),
    "hipStreamEndCapture": (c_void_p, POINTER(c_void_p)),
    "hipStreamIsCapturing": (c_void_p, POINTER(c_int)),
    "hipStreamQuery": (c_void_p,),
    "hipStreamSynchronize": (c_void_p,),
    "hipStreamWaitEvent": (c_void_p, c_void_p, c_uint),
}
# As numbered since ROCm 6.0.
CONSTANTS = {
    "hipErrorNotReady": 600,
    "hipMemAttachGlobal": 1,
    "hipMemcpyDefault": 4,
    "hipMemoryTypeDevice": 2,
    "hipMemoryTypeUnregistered": 0,
    "hipStreamCaptureModeRelaxed": 2,
}


class HipDevice(Device):
    is_gpu = True

    def __init__(self, library: ctypes.CDLL) -> None:
        super().__init__()
        self._hip = library
        library.hipGetErrorString.restype = c_char_p

    @staticmethod
    def library() -> ctypes.CDLL | None:
        try:
            return _rocm.load_hip(SIGNATURES)
        except OSError:
            return None

    @classmethod
    def open(cls) -> HipDevice:
        device = cls(_rocm.load_hip(SIGNATURES))
        if not device.count():
            raise DeviceError("HIP counts no GPU")
        return device

    def _call(self, function: str, *arguments: Any) -> None:
        status = getattr(self._hip, function)(*arguments)
        if status:
            self._hip.hipGetLastError()  # or PyTorch would report it as its own
            reason = self._hip.hipGetErrorString(status).decode()
            raise DeviceError(f"{function} failed: {reason}", status)

    def _get(self, kind: Any, function: str, *arguments: Any) -> Any:
        result = kind()
        self._call(function, byref(result), *arguments)
        return result.value

    def _is_done(self, function: str, handle: int) -> bool:
        try:
            self._call(function, handle)
        except DeviceError as error:
            if error.code != CONSTANTS["hipErrorNotReady"]:
                raise
            return False
        return True

    def _allocate(self, size: int, location: Location) -> int:
        if location is Location.DEVICE:
            return int(self._get(c_void_p, "hipMalloc", size))
        if location is Location.HOST:
            return int(self._get(c_void_p, "hipHostMalloc", size, 0))
        return int(self._get(c_void_p, "hipMallocManaged", size, CONSTANTS["hipMemAttachGlobal"]))

    def _free(self, address: int, location: Location) -> None:
        self._call("hipHostFree" if location is Location.HOST else "hipFree", address)

    def _locate_foreign(self, address: int, size: int) -> Location:
        attributes = PointerAttributes()
        if self._hip.hipPointerGetAttributes(byref(attributes), address):
            self._hip.hipGetLastError()
        elif attributes.type == CONSTANTS["hipMemoryTypeDevice"]:
            return Location.DEVICE
        elif attributes.type != CONSTANTS["hipMemoryTypeUnregistered"]:
            return Location.BOTH  # page-locked or managed
        require_readable(address, size)
        return Location.HOST

    def _copy(self, to: int, source: int, size: int, stream: int | None) -> None:
        if stream is None:
            self._call("hipMemcpy", to, source, size, CONSTANTS["hipMemcpyDefault"])
        else:
            self._call("hipMemcpyAsync", to, source, size, CONSTANTS["hipMemcpyDefault"], stream)

    def _fill(self, address: int, byte: int, size: int, stream: int | None) -> None:
        if stream is None:
            self._call("hipMemset", address, byte, size)
        else:
            self._call("hipMemsetAsync", address, byte, size, stream)

    def _begin_section(self, stream: int) -> None:
        self._call("hipStreamBeginCapture", stream, CONSTANTS["hipStreamCaptureModeRelaxed"])

    def _end_section(self, stream: int) -> Graph:
        """HIP does the capturing, so that the work of other libraries is recorded too."""
        graph, count = c_void_p(), c_size_t()
        self._call("hipStreamEndCapture", stream, byref(graph))
        try:
            self._call("hipGraphGetNodes", graph, None, byref(count))
            if not count.value:
                return []
            ready = self._get(c_void_p, "hipGraphInstantiateWithFlags", graph, 0)
        finally:
            self._call("hipGraphDestroy", graph)

        def launch(stream: int) -> None:
            self._call("hipGraphLaunch", ready, stream)

        weakref.finalize(launch, self._hip.hipGraphExecDestroy, ready).atexit = False
        return [launch]

    def is_capturing(self, stream: int) -> bool:
        status = c_int()
        if stream:  # the default stream cannot be captured
            self._call("hipStreamIsCapturing", stream, byref(status))
        return bool(status.value)

    def count(self) -> int:
        return int(self._get(c_int, "hipGetDeviceCount"))

    def index(self) -> int:
        return int(self._get(c_int, "hipGetDevice"))

    def select(self, index: int) -> None:
        self._call("hipSetDevice", index)

    def name(self, index: int) -> str:
        name = ctypes.create_string_buffer(256)
        self._call("hipDeviceGetName", name, len(name), index)
        return name.value.decode()

    def free_and_total_memory(self) -> tuple[int, int]:
        free, total = c_size_t(), c_size_t()
        self._call("hipMemGetInfo", byref(free), byref(total))
        return free.value, total.value

    def synchronize(self) -> None:
        self._call("hipDeviceSynchronize")

    def create_stream(self, flags: int = 0) -> int:
        return int(self._get(c_void_p, "hipStreamCreateWithFlags", flags))

    def destroy_stream(self, stream: int) -> None:
        self._call("hipStreamDestroy", stream)

    def synchronize_stream(self, stream: int) -> None:
        self._call("hipStreamSynchronize", stream)

    def stream_is_done(self, stream: int) -> bool:
        return self._is_done("hipStreamQuery", stream)

    def wait_for_event(self, stream: int, event: int) -> None:
        self._call("hipStreamWaitEvent", stream, event, 0)

    def create_event(self, flags: int = 0) -> int:
        return int(self._get(c_void_p, "hipEventCreateWithFlags", flags))

    def destroy_event(self, event: int) -> None:
        self._call("hipEventDestroy", event)

    def record_event(self, event: int, stream: int) -> None:
        self._call("hipEventRecord", event, stream)

    def synchronize_event(self, event: int) -> None:
        self._call("hipEventSynchronize", event)

    def event_is_done(self, event: int) -> bool:
        return self._is_done("hipEventQuery", event)

    def milliseconds_between(self, start: int, end: int) -> float:
        return float(self._get(c_float, "hipEventElapsedTime", start, end))
