"""The part of cuda-python that most programs use: memory, copies, streams, events and kernels."""

from typing import Any

from .._unsupported import refuse
from . import bindings, cuda, cudart, nvrtc

__all__ = ["bindings", "cuda", "cudart", "nvrtc"]

__version__ = "12.6.0"


def __getattr__(name: str) -> Any:
    refuse("cuda", name)
