"""`tensorrt`, `pycuda` and `cuda` for imports that are guarded by `except ImportError`.

Such an import asks whether there is a fast path. It succeeds where a GPU can give one, or where
ROCM_COMPAT_TRT_BACKEND names a back end. By default it fails on a machine with no GPU.
"""

from __future__ import annotations

import importlib
import importlib.util
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import TYPE_CHECKING

from . import _shims

if TYPE_CHECKING:
    from . import _device  # noqa: F401

__path__: list[str] = []


def find_spec(name: str) -> ModuleSpec | None:
    """`importlib.util.find_spec`, for a program that tests for one of these packages with it."""
    if _shims.uses_nvidia():
        return importlib.util.find_spec(name)
    return ModuleSpec(name, None) if _is_offered(name.partition(".")[0]) else None


def _is_offered(package: str) -> bool:
    return bool(_shims.forced_backend() or _works_on_amd(package))


def _load(name: str) -> ModuleType:
    package = name.partition(".")[0]
    if not (_shims.uses_nvidia() or _is_offered(package)):
        raise ModuleNotFoundError(
            f"No module named {package!r}: there is no GPU with a back end for it. "
            "Set ROCM_COMPAT_TRT_BACKEND=cpu to run it on the CPU.",
            name=package,
        )
    return importlib.import_module(f"{__package__}.{name}")


def _works_on_amd(package: str) -> bool:
    if not _shims.shared("_device").has_amd_driver():
        return False
    return (
        not package.startswith("tensorrt")
        or _shims.shared("_tensorrt.backends").gpu_backend_installed()
    )


_shims.alias_submodules(__name__, _load)
