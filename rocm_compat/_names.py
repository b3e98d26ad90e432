"""Finds the module that defines each name of `rocm_compat`."""

import importlib
from typing import Any

MODULES = {
    "selector": "device device_name",
    "moves": "to_device",
    "torch_cuda": (
        "current_device device_guard get_device_name ipc_collect reset_accumulated_memory_stats "
        "reset_max_memory_allocated reset_max_memory_cached reset_peak_memory_stats set_device "
        "synchronize"
    ),
    "pinning": "pin_memory",
    "profiling": "nvtx",
    "streams": "Event Stream current_stream default_stream record_stream stream",
    "tensor_types": (
        "BFloat16Tensor BoolTensor ByteTensor CharTensor DoubleTensor FloatTensor HalfTensor "
        "IntTensor LongTensor ShortTensor"
    ),
    "onnx_export": "export_onnx",
    "cudart": "load_cudart",
    "optional": "find_spec",
    "trtexec": "trtexec_command",
}


def __getattr__(name: str) -> Any:
    for module, names in MODULES.items():
        if name in names.split():
            return getattr(importlib.import_module("." + module, __package__), name)
    raise AttributeError(f"module {__package__!r} has no attribute {name!r}")
