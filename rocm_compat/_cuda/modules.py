"""The part of `cuda.cuda` that loads and launches kernels. `cuda.py` gives each call its status."""

from __future__ import annotations

import base64
import ctypes
import enum
import numbers
from typing import Any

from .._device import DeviceError, buffer_span
from .._kernels import ATTRIBUTES, gpu
from .calls import Handle

# Programs treat PTX as text, so the code is encoded as text too.
IMAGE_START = b"// AMD GPU code from rocm_compat, in base64\n"
_INVALID_IMAGE = 200

CUdevice_attribute: Any = enum.IntEnum(  # type: ignore[misc]
    "CUdevice_attribute",
    {f"CU_DEVICE_ATTRIBUTE_{name}": row[0] for name, row in ATTRIBUTES.items()},
)


def _address(memory: Any) -> int:
    if memory is None or isinstance(memory, numbers.Integral):
        return int(memory or 0)
    return ctypes.addressof(memory) if isinstance(memory, ctypes.Array) else buffer_span(memory)[0]


def cuDeviceGetAttribute(attrib: int, dev: int) -> int:
    return gpu().attribute(int(attrib), int(dev))


def cuModuleLoadData(image: Any) -> int:
    text = image if isinstance(image, bytes) else ctypes.string_at(_address(image))
    if not text.startswith(IMAGE_START):
        raise DeviceError(
            "an AMD GPU cannot load PTX or a cubin: compile its source with nvrtc on this machine",
            _INVALID_IMAGE,
        )
    return Handle(gpu().load(base64.b64decode(text[len(IMAGE_START) :])))


def cuModuleUnload(hmod: int) -> None:
    gpu().unload(int(hmod))


def cuModuleGetFunction(hmod: int, name: bytes) -> int:
    return Handle(gpu().function(int(hmod), name))


def cuModuleGetGlobal(hmod: int, name: bytes) -> tuple[int, int]:
    address, size = gpu().variable(int(hmod), name)
    return Handle(address), size


def _c_value(value: Any, kind: Any) -> Any:
    if kind is None:  # a handle, or something of ctypes already
        return ctypes.c_void_p(value) if isinstance(value, int) else value
    if isinstance(value, kind):
        return value
    return kind(int(value) if isinstance(value, numbers.Integral) else value)


def cuLaunchKernel(
    f: int,
    gridDimX: int,
    gridDimY: int,
    gridDimZ: int,
    blockDimX: int,
    blockDimY: int,
    blockDimZ: int,
    sharedMemBytes: int,
    hStream: Any,
    kernelParams: Any,
    extra: Any,
) -> None:
    """`kernelParams` is an array of pointers, its address, or `(values, types of ctypes)`."""
    if extra:
        raise DeviceError("rocm_compat takes a kernel's arguments in kernelParams, not in extra")
    if isinstance(kernelParams, tuple):
        values = [_c_value(value, kind) for value, kind in zip(*kernelParams)]
        kernelParams = (ctypes.c_void_p * len(values))(*map(ctypes.addressof, values))
    grid, block = (gridDimX, gridDimY, gridDimZ), (blockDimX, blockDimY, blockDimZ)
    stream = int(hStream or 0)
    gpu().launch(int(f), grid, block, int(sharedMemBytes), stream, _address(kernelParams))
