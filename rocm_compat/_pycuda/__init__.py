"""The part of PyCUDA that TensorRT programs use: memory, copies, streams and events."""

from typing import Any

from .._unsupported import refuse
from . import driver, gpuarray, tools

__all__ = ["VERSION", "VERSION_TEXT", "driver", "gpuarray", "tools"]

VERSION = (2024, 1)
VERSION_TEXT = "2024.1"


def __getattr__(name: str) -> Any:
    refuse("pycuda", name)
