"""`pycuda.tools`."""

import os
import sys
from typing import Any

from .._unsupported import refuse
from .driver import Context, Device


def make_default_context() -> Context:
    return Device(int(os.environ.get("CUDA_DEVICE", "0"))).make_context()


def clear_context_caches() -> None:
    if elementwise := sys.modules.get(f"{__package__}.elementwise"):
        elementwise.compiled.cache_clear()


def __getattr__(name: str) -> Any:
    refuse("pycuda.tools", name)
