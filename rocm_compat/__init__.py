"""Runs this project on an NVIDIA GPU, an AMD GPU or the CPU.

    rocm_compat.device()    the GPU if there is one, else the CPU

ROCM_COMPAT_DEVICE=cpu, cuda, rocm or mps forces the choice. Importing this package loads nothing
else: each name below is fetched from its module on first use.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .selector import device as device
    from .selector import device_name as device_name

_MODULES = {
    "selector": "device device_name to_device",
    "torch_cuda": (
        "current_device device_guard get_device_name ipc_collect nvtx pin_memory "
        "reset_accumulated_memory_stats reset_max_memory_allocated reset_max_memory_cached "
        "reset_peak_memory_stats set_device synchronize"
    ),
    "streams": "Event Stream current_stream default_stream record_stream stream",
    "cudart": "load_cudart",
    "optional": "find_spec",
    "trtexec": "trtexec_command",
    "tensor_types": (
        "BFloat16Tensor BoolTensor ByteTensor CharTensor DoubleTensor FloatTensor HalfTensor "
        "IntTensor LongTensor ShortTensor"
    ),
}


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names.split():
            value = getattr(importlib.import_module("." + module, __name__), name)
            if module != "tensor_types":  # these depend on the device, so they are never kept
                globals()[name] = value
            return value
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
