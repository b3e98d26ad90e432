"""The common part of PyCUDA: memory, copies, streams, events, kernels and arrays."""

from typing import Any

from .. import _parts
from . import driver, tools

__all__ = ["VERSION", "VERSION_TEXT", "driver", "tools"]
__all__ += _parts.names_of("pycuda")

VERSION = (2024, 1)
VERSION_TEXT = "2024.1"


def __getattr__(name: str) -> Any:
    return _parts.attribute("pycuda", name)
