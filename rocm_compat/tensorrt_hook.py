"""Importing this gives the adapter to libraries that import TensorRT, such as Polygraphy.

On an NVIDIA machine it does nothing.
"""

from __future__ import annotations

import importlib.util
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import TYPE_CHECKING, Any

from . import _shims
from .cudart import load_cudart

if TYPE_CHECKING:
    from . import _tensorrt  # noqa: F401

_POLYGRAPHY_CUDA = "polygraphy.cuda.cuda"


def _adapt_polygraphy() -> None:
    """Polygraphy searches the disk for libcudart, and calls it through `Cuda.handle`."""
    wrapper = getattr(sys.modules.get(_POLYGRAPHY_CUDA), "Cuda", None)
    if wrapper is not None:
        wrapper.__init__ = lambda self: setattr(self, "handle", load_cudart("libcudart.so"))


class _PolygraphyFinder:
    """Adapts Polygraphy when it is imported, if it ever is."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name != _POLYGRAPHY_CUDA:
            return None
        sys.meta_path.remove(self)
        spec: Any = importlib.util.find_spec(name)
        if spec is not None:
            self._loader, spec.loader = spec.loader, self
        return spec  # type: ignore[no-any-return]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        module.__loader__ = self._loader
        self._loader.exec_module(module)
        _adapt_polygraphy()


if not _shims.uses_nvidia():
    _shims.stand_in_for("tensorrt", _adapt_polygraphy)  # in case Polygraphy is half imported now
    _adapt_polygraphy()
    sys.meta_path.insert(0, _PolygraphyFinder())
