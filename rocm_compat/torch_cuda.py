"""The `torch.cuda` calls that raise without a GPU. On a GPU each is PyTorch's own."""

import contextlib
import importlib
import platform
from typing import Any, Callable, Iterator, Optional

import torch

from .selector import device_type


def _on_gpu(name: str, otherwise: Callable[..., Any] = lambda *_, **__: None) -> Callable[..., Any]:
    def call(*args: Any, **kwargs: Any) -> Any:
        function = getattr(torch.cuda, name) if device_type() == "cuda" else otherwise
        return function(*args, **kwargs)

    return call


def _wait_for_mps(*_: Any, **__: Any) -> None:
    if device_type() == "mps":
        torch.mps.synchronize()


@contextlib.contextmanager
def do_nothing(*_: Any, **__: Any) -> Iterator[None]:
    yield


synchronize = _on_gpu("synchronize", _wait_for_mps)
set_device = _on_gpu("set_device")
device_guard = _on_gpu("device", do_nothing)
current_device = _on_gpu("current_device", lambda: torch.device(device_type()))
get_device_name = _on_gpu("get_device_name", lambda *_, **__: platform.processor() or "CPU")
ipc_collect = _on_gpu("ipc_collect")
reset_accumulated_memory_stats = _on_gpu("reset_accumulated_memory_stats")
reset_max_memory_allocated = _on_gpu("reset_max_memory_allocated")
reset_max_memory_cached = _on_gpu("reset_max_memory_cached")
reset_peak_memory_stats = _on_gpu("reset_peak_memory_stats")


def _scripted_synchronize(device: Optional[int] = None) -> None:
    if device is None:
        torch.cuda.synchronize()
    else:
        torch.cuda.synchronize(device)


def _scripted_no_op(device: Optional[int] = None) -> None:
    return None


# TorchScript takes no *args, and may reach this through a module that another file scripts.
synchronize.__prepare_scriptable__ = (  # type: ignore[attr-defined]
    lambda: _scripted_synchronize if device_type() == "cuda" else _scripted_no_op
)


def __getattr__(name: str) -> Any:
    if module := {"nvtx": ".profiling", "pin_memory": ".pinning"}.get(name):
        return getattr(importlib.import_module(module, __package__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
