"""Loading code on the AMD GPU, and launching it."""

from __future__ import annotations

import ctypes
import functools
from ctypes import POINTER, byref, c_char_p, c_int, c_size_t, c_uint, c_void_p
from typing import Any, Sequence

from .. import _rocm
from .._device import DeviceError, current
from .._device.hip import HipDevice

# What kernels see as `__CUDA_ARCH__`: the newest GPU whose features need no PTX.
ARCHITECTURE = (7, 0)
_NO_DEVICE = 100

SIGNATURES: dict[str, tuple[Any, ...]] = {
    "hipDeviceGetAttribute": (POINTER(c_int), c_int, c_int),
    "hipFuncGetAttribute": (POINTER(c_int), c_int, c_void_p),
    "hipModuleGetFunction": (POINTER(c_void_p), c_void_p, c_char_p),
    "hipModuleGetGlobal": (POINTER(c_void_p), POINTER(c_size_t), c_void_p, c_char_p),
    "hipModuleLaunchKernel": (c_void_p, *[c_uint] * 7, c_void_p, c_void_p, c_void_p),
    "hipModuleLoadData": (POINTER(c_void_p), c_char_p),
    "hipModuleUnload": (c_void_p,),
}
# CUDA's name and number of each attribute, then HIP's.
ATTRIBUTES = {
    "MAX_THREADS_PER_BLOCK": (1, "MaxThreadsPerBlock", 56),
    "MAX_BLOCK_DIM_X": (2, "MaxBlockDimX", 26),
    "MAX_BLOCK_DIM_Y": (3, "MaxBlockDimY", 27),
    "MAX_BLOCK_DIM_Z": (4, "MaxBlockDimZ", 28),
    "MAX_GRID_DIM_X": (5, "MaxGridDimX", 29),
    "MAX_GRID_DIM_Y": (6, "MaxGridDimY", 30),
    "MAX_GRID_DIM_Z": (7, "MaxGridDimZ", 31),
    "MAX_SHARED_MEMORY_PER_BLOCK": (8, "MaxSharedMemoryPerBlock", 74),
    "TOTAL_CONSTANT_MEMORY": (9, "TotalConstantMemory", 83),
    "WARP_SIZE": (10, "WarpSize", 87),
    "MAX_REGISTERS_PER_BLOCK": (12, "MaxRegistersPerBlock", 71),
    "CLOCK_RATE": (13, "ClockRate", 5),
    "MULTIPROCESSOR_COUNT": (16, "MultiprocessorCount", 63),
    "INTEGRATED": (18, "Integrated", 16),
    "CAN_MAP_HOST_MEMORY": (19, "CanMapHostMemory", 3),
    "CONCURRENT_KERNELS": (31, "ConcurrentKernels", 8),
    "MEMORY_CLOCK_RATE": (36, "MemoryClockRate", 60),
    "GLOBAL_MEMORY_BUS_WIDTH": (37, "MemoryBusWidth", 59),
    "L2_CACHE_SIZE": (38, "L2CacheSize", 19),
    "MAX_THREADS_PER_MULTIPROCESSOR": (39, "MaxThreadsPerMultiProcessor", 57),
    "COMPUTE_CAPABILITY_MAJOR": (75, "ComputeCapabilityMajor", 23),
    "COMPUTE_CAPABILITY_MINOR": (76, "ComputeCapabilityMinor", 61),
    "MAX_SHARED_MEMORY_PER_MULTIPROCESSOR": (81, "MaxSharedMemoryPerMultiprocessor", 10002),
    "MANAGED_MEMORY": (83, "ManagedMemory", 24),
}
# So that host code agrees with what its kernels see.
_FIXED = {
    "WARP_SIZE": 32,
    "COMPUTE_CAPABILITY_MAJOR": ARCHITECTURE[0],
    "COMPUTE_CAPABILITY_MINOR": ARCHITECTURE[1],
}
# HIP numbers these as CUDA does.
FUNCTION_ATTRIBUTES = (
    "MAX_THREADS_PER_BLOCK SHARED_SIZE_BYTES CONST_SIZE_BYTES LOCAL_SIZE_BYTES NUM_REGS".split()
)
_BUFFER, _BUFFER_SIZE, _END = 1, 2, 3  # HIP_LAUNCH_PARAM_*


class CompileError(DeviceError):
    """Its message is the compiler's log."""


class Gpu(HipDevice):
    """Modules and functions are plain integers."""

    def attribute(self, number: int, device: int) -> int:
        """`number` is CUDA's."""
        for name, (cuda_number, _, hip_number) in ATTRIBUTES.items():
            if cuda_number == number:
                value = self._get(c_int, "hipDeviceGetAttribute", hip_number, device)
                return _FIXED.get(name, int(value))
        raise DeviceError(f"rocm_compat does not know the device attribute {number}")

    def load(self, code: bytes) -> int:
        return int(self._get(c_void_p, "hipModuleLoadData", code))

    def unload(self, module: int) -> None:
        self._call("hipModuleUnload", module)

    def function(self, module: int, name: bytes) -> int:
        return int(self._get(c_void_p, "hipModuleGetFunction", module, name))

    def function_attribute(self, number: int, function: int) -> int:
        return int(self._get(c_int, "hipFuncGetAttribute", number, function))

    def variable(self, module: int, name: bytes) -> tuple[int, int]:
        """Its address and size."""
        address, size = c_void_p(), c_size_t()
        self._call("hipModuleGetGlobal", byref(address), byref(size), module, name)
        return address.value or 0, size.value

    def launch(
        self,
        function: int,
        grid: Sequence[int],
        block: Sequence[int],
        shared_bytes: int,
        stream: int,
        arguments: bytes | int,
    ) -> None:
        """`arguments` are packed as a C struct, or are the address of an array of pointers."""
        sizes = [int(size) for triple in (grid, block) for size in (*triple, 1, 1)[:3]]
        pointers, extra = arguments, None
        if isinstance(arguments, bytes):
            buffer, length = ctypes.create_string_buffer(arguments), c_size_t(len(arguments))
            places = ctypes.addressof(buffer), ctypes.addressof(length)
            pointers, extra = 0, (c_void_p * 5)(_BUFFER, places[0], _BUFFER_SIZE, places[1], _END)
        self._call("hipModuleLaunchKernel", function, *sizes, shared_bytes, stream, pointers, extra)


@functools.lru_cache(maxsize=None)
def gpu() -> Gpu:
    if not current().is_gpu:
        raise DeviceError(f"kernels need a GPU, and {current().why_not_gpu}", _NO_DEVICE)
    return Gpu(_rocm.load_hip(SIGNATURES))
