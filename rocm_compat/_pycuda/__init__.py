"""The common part of PyCUDA: memory, copies, streams, events, kernels and arrays."""

from typing import Any

from .._unsupported import refuse
from . import compiler, cumath, driver, elementwise, gpuarray, reduction, tools

__all__ = [
    "VERSION",
    "VERSION_TEXT",
    "compiler",
    "cumath",
    "driver",
    "elementwise",
    "gpuarray",
    "reduction",
    "tools",
]

VERSION = (2024, 1)
VERSION_TEXT = "2024.1"


def __getattr__(name: str) -> Any:
    refuse("pycuda", name)
