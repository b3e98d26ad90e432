"""The part of cuda-python that TensorRT programs use: memory, copies, streams and events."""

from typing import Any

from .._unsupported import refuse
from . import bindings, cuda, cudart, nvrtc

__all__ = ["bindings", "cuda", "cudart", "nvrtc"]

__version__ = "12.6.0"


def __getattr__(name: str) -> Any:
    refuse("cuda", name)
