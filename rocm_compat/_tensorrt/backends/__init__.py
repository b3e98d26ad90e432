"""Chooses what runs the networks: MIGraphX, ONNX Runtime's AMD provider, or else the CPU."""

from __future__ import annotations

import contextlib
import functools
import os

from ... import _device, _shims
from ..graph import GraphError
from . import migraphx_api, ort
from .base import Backend, Program, Unavailable, byte_size
from .migraphx import MigraphxBackend

__all__ = ["Backend", "Program", "byte_size", "current", "gpu_backend_installed"]


@functools.lru_cache(maxsize=None)
def current() -> Backend:
    forced = _shims.forced_backend()
    if forced == "cpu":
        return ort.OrtBackend(ort.CPU)
    reasons: dict[str, None] = {}
    for name, start in (("migraphx", _migraphx), ("onnxruntime", _ort_on_gpu)):
        if forced in ("", name):
            try:
                return start()
            except Unavailable as reason:
                reasons[str(reason)] = None
    if forced:
        raise GraphError(f"the {forced} back end was asked for, but {'; '.join(reasons)}")
    backend = ort.OrtBackend(ort.CPU)
    backend.name += f" ({'; '.join(reasons)})"
    backend.is_fallback = True
    return backend


def gpu_backend_installed() -> bool:
    for find in (migraphx_api.find, ort.amd_provider):
        with contextlib.suppress(Unavailable):
            return bool(find())
    return False


def _migraphx() -> Backend:
    target = os.environ.get("ROCM_COMPAT_MIGRAPHX_TARGET") or "gpu"
    if target == "gpu":
        _require_gpu()
    return MigraphxBackend(target)


def _ort_on_gpu() -> Backend:
    _require_gpu()
    return ort.OrtBackend(ort.amd_provider())


def _require_gpu() -> None:
    if not _device.current().is_gpu:
        raise Unavailable("no AMD GPU is in use")
