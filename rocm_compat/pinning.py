"""Pinned memory, which only speeds up a copy to a GPU."""

from typing import Any

import torch

from .selector import device_name, device_type


def pin_memory(value: Any, *args: Any, **kwargs: Any) -> Any:
    """`value.pin_memory()`. With no GPU, a tensor is returned as it is."""
    if device_type() == "cuda" or not isinstance(value, torch.Tensor):
        return value.pin_memory(*args, **kwargs)
    return value


def _pin_tensor(value: torch.Tensor) -> torch.Tensor:
    return value.pin_memory() if device_name() == "cuda" else value


# TorchScript takes no *args.
pin_memory.__prepare_scriptable__ = lambda: _pin_tensor  # type: ignore[attr-defined]
