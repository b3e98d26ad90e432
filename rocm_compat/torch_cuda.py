"""The `torch.cuda` calls that raise without a GPU. On a GPU each is PyTorch's own."""

import contextlib
import platform
from typing import Any, Callable, Iterator, Optional

import torch

from .selector import device_name, device_type


def _on_gpu(name: str, otherwise: Callable[..., Any] = lambda *_, **__: None) -> Callable[..., Any]:
    def call(*args: Any, **kwargs: Any) -> Any:
        function = getattr(torch.cuda, name) if device_type() == "cuda" else otherwise
        return function(*args, **kwargs)

    return call


def _wait_for_mps(*_: Any, **__: Any) -> None:
    if device_type() == "mps":
        torch.mps.synchronize()


@contextlib.contextmanager
def _nothing(*_: Any, **__: Any) -> Iterator[None]:
    yield


synchronize = _on_gpu("synchronize", _wait_for_mps)
set_device = _on_gpu("set_device")
device_guard = _on_gpu("device", _nothing)
current_device = _on_gpu("current_device", lambda: torch.device(device_type()))
get_device_name = _on_gpu("get_device_name", lambda *_, **__: platform.processor() or "CPU")
ipc_collect = _on_gpu("ipc_collect")
reset_accumulated_memory_stats = _on_gpu("reset_accumulated_memory_stats")
reset_max_memory_allocated = _on_gpu("reset_max_memory_allocated")
reset_max_memory_cached = _on_gpu("reset_max_memory_cached")
reset_peak_memory_stats = _on_gpu("reset_peak_memory_stats")


def pin_memory(value: Any, *args: Any, **kwargs: Any) -> Any:
    """`value.pin_memory()`. Pinning only speeds up a copy to a GPU."""
    if device_type() == "cuda" or not isinstance(value, torch.Tensor):
        return value.pin_memory(*args, **kwargs)
    return value


def _pin_tensor(value: torch.Tensor) -> torch.Tensor:
    return value.pin_memory() if device_name() == "cuda" else value


def _wait_for_gpu(device: Optional[int] = None) -> None:
    if device is None:
        torch.cuda.synchronize()
    else:
        torch.cuda.synchronize(device)


def _wait_for_nothing(device: Optional[int] = None) -> None:
    return None


def _scriptable_synchronize() -> Callable[..., None]:
    return _wait_for_gpu if device_type() == "cuda" else _wait_for_nothing


# TorchScript takes no *args, and may reach these through a module that another file scripts.
pin_memory.__prepare_scriptable__ = lambda: _pin_tensor  # type: ignore[attr-defined]
synchronize.__prepare_scriptable__ = _scriptable_synchronize  # type: ignore[attr-defined]


class _Nvtx:
    """`torch.cuda.nvtx`, whose markers are for a GPU's profiler alone."""

    def __getattr__(self, name: str) -> Any:
        marker = getattr(torch.cuda.nvtx, name)
        if device_type() == "cuda":
            return marker
        return _nothing if name == "range" else lambda *_, **__: 0


nvtx = _Nvtx()
