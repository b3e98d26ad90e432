"""`torch.cuda.FloatTensor` and the like on a GPU, and `torch.FloatTensor` on the CPU."""

from typing import Any

import torch

from .selector import device_type


def __getattr__(name: str) -> Any:
    if not name.endswith("Tensor"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if device_type() == "mps":
        raise RuntimeError(
            f"PyTorch has no {name} for MPS. Use torch.tensor(..., device=rocm_compat.device())."
        )
    return getattr(torch.cuda if device_type() == "cuda" else torch, name)
