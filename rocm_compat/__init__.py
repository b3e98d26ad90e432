"""Runs this project on an NVIDIA GPU, an AMD GPU or the CPU. Each name loads on first use."""

import importlib
import sys
from typing import Any

_COMMON = {"device": "selector", "device_name": "selector", "synchronize": "torch_cuda"}
_MISSING = "This copy of rocm_compat lacks {!r}. If code uses it, run `rocm-migrate apply` again."


class _NotCopied(ModuleNotFoundError):
    @classmethod
    def find_spec(cls, name: str, *_: Any) -> None:
        if name.rpartition(".")[0] == __name__:
            raise cls(_MISSING.format(name.rpartition(".")[2]))


def __getattr__(name: str) -> Any:
    try:
        value = getattr(importlib.import_module("." + _COMMON.get(name, "_names"), __name__), name)
    except _NotCopied:
        raise AttributeError(_MISSING.format(name)) from None
    return value if name.endswith("Tensor") else globals().setdefault(name, value)


sys.meta_path.append(_NotCopied)  # Python asks it last, about a module that it has not found
