"""`pycuda.cumath`: the functions of one array."""

from __future__ import annotations

from typing import Any

from .._unsupported import ARRAYS, refuse
from . import gpuarray

__all__ = "acos asin atan ceil cos cosh exp fabs floor log log10 sin sinh sqrt tan tanh".split()


def _function(name: str) -> Any:
    def apply(array: Any, stream: Any = None) -> Any:
        return gpuarray.mapped(f"{name}({{0}})", array, stream=stream)

    return apply


globals().update({name: _function(name) for name in __all__})


def __getattr__(name: str) -> Any:
    refuse("pycuda.cumath", name, ARRAYS)
