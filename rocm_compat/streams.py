"""PyTorch's streams and events. With no GPU all work is done at once, so none has to wait."""

import contextlib
import time
from typing import Any, Optional

import torch

from .selector import device_type


def _wait() -> None:
    if device_type() == "mps":
        torch.mps.synchronize()


class _HostEvent:
    cuda_event = 0

    def __init__(self) -> None:
        self._recorded: Optional[float] = None

    def record(self, stream: Any = None) -> None:
        _wait()
        self._recorded = time.perf_counter()

    def elapsed_time(self, end_event: "_HostEvent") -> float:
        """In milliseconds."""
        if self._recorded is None or end_event._recorded is None:
            raise RuntimeError("Both events must be recorded before calculating elapsed time.")
        return 1000 * (end_event._recorded - self._recorded)

    def query(self) -> bool:
        return True

    def synchronize(self) -> None:
        _wait()

    def wait(self, stream: Any = None) -> None:
        _wait()


class _HostStream:
    cuda_stream = 0  # the default stream's handle
    priority = 0

    @property
    def device(self) -> Any:
        return torch.device(device_type())

    def record_event(self, event: Optional[_HostEvent] = None) -> _HostEvent:
        event = event or _HostEvent()
        event.record()
        return event

    def query(self) -> bool:
        return True

    def synchronize(self) -> None:
        _wait()

    def wait_event(self, event: Any) -> None:
        _wait()

    def wait_stream(self, stream: Any) -> None:
        _wait()

    def __enter__(self) -> "_HostStream":
        return self

    def __exit__(self, *_: object) -> None:
        _wait()


_DEFAULT_STREAM = _HostStream()


def Event(*args: Any, **kwargs: Any) -> Any:
    return torch.cuda.Event(*args, **kwargs) if device_type() == "cuda" else _HostEvent()


def Stream(*args: Any, **kwargs: Any) -> Any:
    return torch.cuda.Stream(*args, **kwargs) if device_type() == "cuda" else _HostStream()


def current_stream(device: Any = None) -> Any:
    return torch.cuda.current_stream(device) if device_type() == "cuda" else _DEFAULT_STREAM


def default_stream(device: Any = None) -> Any:
    return torch.cuda.default_stream(device) if device_type() == "cuda" else _DEFAULT_STREAM


def record_stream(value: Any, stream: Any) -> None:
    if device_type() == "cuda" or not isinstance(value, torch.Tensor):
        value.record_stream(stream)


def stream(stream: Any) -> Any:
    return torch.cuda.stream(stream) if device_type() == "cuda" else contextlib.nullcontext()
