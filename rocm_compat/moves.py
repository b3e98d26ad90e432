"""Moves a value whose class may have a `cuda` method of its own."""

from typing import Any, Union

import torch

from .selector import device, device_type


def to_device(value: Any, *args: Any, **kwargs: Any) -> Any:
    """`value.cuda(...)` on a GPU. With no GPU, PyTorch's own types move to the CPU instead."""
    inherited = getattr(getattr(type(value), "cuda", None), "__module__", None) or "torch"
    if device_type() == "cuda" or inherited.partition(".")[0] != "torch":
        return value.cuda(*args, **kwargs)
    if isinstance(value, torch.nn.Module):
        return torch.nn.Module.to(value, device())  # like `cuda()`, this skips an overridden `to`
    return value.to(device=device()) if hasattr(value, "to") else value.cuda(*args, **kwargs)


def _tensor_to_device(
    value: torch.Tensor, index: Union[int, str, torch.device, None] = None
) -> torch.Tensor:
    return value.to(device(index))


# TorchScript takes no *args, and what it moves is always a tensor.
to_device.__prepare_scriptable__ = lambda: _tensor_to_device  # type: ignore[attr-defined]
