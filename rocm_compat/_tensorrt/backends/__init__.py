"""Chooses what runs the networks: MIGraphX, ONNX Runtime's AMD provider, or else the CPU."""

from __future__ import annotations

import contextlib
import functools
import importlib.util
import os
from typing import Callable, Iterator, TypeVar

from ... import _advice, _device, _rocm, _shims
from ..graph import GraphError
from ..logger import ILogger, log_info, log_warning
from . import migraphx_api, ort
from .base import Backend, Program, Unavailable, byte_size
from .migraphx import MigraphxBackend

__all__ = [
    "Backend",
    "Program",
    "announce",
    "attempt",
    "byte_size",
    "first",
    "gpu_backend_installed",
]

T = TypeVar("T")


def first() -> Backend:
    return next(_candidates())


def announce(backend: Backend, logger: ILogger) -> None:
    message = f"Running on {backend.name}."
    if not backend.is_fallback:
        log_info(logger, message)
        return
    if _rocm.has_gpu_node():
        message += (
            "" if _gpu_backend_works() else " " + _advice.to_use_gpu(_device.current().is_gpu)
        )
        _advice.tell_once(message)  # many programs let their logger show only errors
    log_warning(logger, message)


def _gpu_backend_works() -> bool:
    return any(isinstance(_start(name), Backend) for name in ("migraphx", "onnxruntime"))


def attempt(action: Callable[[Backend], T], logger: ILogger) -> T:
    """Does `action` on the first back end that can. MIGraphX lacks some of ONNX's operators."""
    failures: list[GraphError] = []
    for backend in _candidates():
        if failures and backend.is_fallback:
            backend = ort.OrtBackend(ort.CPU, fallback_reason=str(failures[0]))
        if failures:
            log_warning(logger, f"Trying {backend.name}, because {failures[-1]}")
        try:
            return action(backend)
        except GraphError as error:
            failures.append(error)
    raise failures[-1]


def gpu_backend_installed() -> bool:
    for find in (migraphx_api.find, ort.amd_provider):
        with contextlib.suppress(Unavailable):
            return bool(find())
    return False


def _candidates() -> Iterator[Backend]:
    """The back ends that the settings allow and the machine has, best first. Raises if none."""
    forced, device = _shims.forced_backend(), _shims.forced_device()
    if forced == "cpu" or (not forced and device in ("cpu", "mps")):
        yield ort.OrtBackend(ort.CPU)
        return
    started = []
    for name in [forced] if forced else ["migraphx", "onnxruntime"]:
        started.append(_start(name))
        if isinstance(started[-1], Backend):
            yield started[-1]
    has_one = any(isinstance(backend, Backend) for backend in started)
    reasons = "; ".join(dict.fromkeys(why for why in started if isinstance(why, str)))
    if forced or device == "rocm":
        if not has_one:
            advice = _advice.to_use_gpu(_device.current().is_gpu)
            raise GraphError(f"{forced or 'an AMD GPU'} was asked for, but {reasons}. {advice}")
    elif not has_one:
        yield ort.OrtBackend(ort.CPU, fallback_reason=reasons)
    elif importlib.util.find_spec("onnxruntime"):
        yield ort.OrtBackend(ort.CPU, fallback_reason="no GPU back end takes this network")


@functools.lru_cache(maxsize=None)
def _start(name: str) -> Backend | str:
    """The back end, or why there is none."""
    target = (name == "migraphx" and os.environ.get("ROCM_COMPAT_MIGRAPHX_TARGET")) or "gpu"
    if target == "gpu" and not _device.current().is_gpu:
        return _device.current().why_not_gpu
    try:
        return MigraphxBackend(target) if name == "migraphx" else ort.OrtBackend(ort.amd_provider())
    except Unavailable as reason:
        return str(reason)
