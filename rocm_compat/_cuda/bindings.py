"""`cuda.bindings`: the same modules under the names that cuda-python 12.6 gave them."""

from __future__ import annotations

from types import ModuleType

from .. import _parts, _shims
from .._unsupported import refuse
from . import cuda as driver
from . import cudart as runtime

__all__ = ["driver", "nvrtc", "runtime"]  # noqa: F822
__path__: list[str] = []


def __getattr__(name: str) -> ModuleType:
    if name != "nvrtc":
        refuse("cuda.bindings", name)
    return _parts.load("_cuda.nvrtc")


def _submodule(name: str) -> ModuleType:
    if name not in __all__:
        raise ModuleNotFoundError(
            f"rocm_compat does not provide cuda.bindings.{name}", name=f"{__name__}.{name}"
        )
    return globals().get(name) or __getattr__(name)


_shims.alias_submodules(__name__, _submodule)
