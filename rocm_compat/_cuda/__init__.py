"""The part of cuda-python that most programs use: memory, copies, streams, events and kernels."""

from typing import Any

from .. import _parts
from . import bindings, cuda, cudart

__all__ = ["bindings", "cuda", "cudart"]
__all__ += _parts.names_of("cuda")

__version__ = "12.6.0"


def __getattr__(name: str) -> Any:
    return _parts.attribute("cuda", name)
