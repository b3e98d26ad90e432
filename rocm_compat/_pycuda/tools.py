"""`pycuda.tools`."""

import os
from typing import Any

from .._unsupported import refuse
from .driver import Context, Device
from .elementwise import compiled


def make_default_context() -> Context:
    return Device(int(os.environ.get("CUDA_DEVICE", "0"))).make_context()


def clear_context_caches() -> None:
    compiled.cache_clear()


def __getattr__(name: str) -> Any:
    refuse("pycuda.tools", name)
