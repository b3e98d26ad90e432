"""Memory, streams and events: on the HIP runtime, or on the host where there is no AMD GPU."""

from __future__ import annotations

import os
import sys
import threading

from .._shims import forced_device
from .base import EVENT_WITHOUT_TIMING, Device, DeviceError, Graph, Location, buffer_span
from .hip import HipDevice
from .host import HostDevice

__all__ = [
    "EVENT_WITHOUT_TIMING",
    "Device",
    "DeviceError",
    "Graph",
    "Location",
    "buffer_span",
    "current",
    "has_amd_driver",
]

_lock = threading.Lock()
_current: Device | None = None


def current() -> Device:
    global _current
    if _current is None:
        with _lock:
            _current = _current or _open()
    return _current


def _open() -> Device:
    if _gpu_is_off():
        return HostDevice(f"ROCM_COMPAT_DEVICE is {forced_device()}")
    try:
        return HipDevice.open()
    except (OSError, DeviceError) as error:
        return HostDevice(f"no AMD GPU is in use: {error}")


def has_amd_driver() -> bool:
    """Whether there seems to be an AMD GPU. Unlike `current`, this starts no runtime."""
    if _gpu_is_off():
        return False
    has_node = sys.platform == "win32" or any(map(os.path.exists, ("/dev/kfd", "/dev/dxg")))
    is_emulated = "ROCM_MIGRATE_EMULATOR_ARCH" in os.environ
    return (has_node or is_emulated) and HipDevice.library() is not None


def _gpu_is_off() -> bool:
    return forced_device() in ("cpu", "mps")
