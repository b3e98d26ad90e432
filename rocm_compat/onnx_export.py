"""Keeps code that was written for PyTorch's older ONNX exporter working on ROCm's newer PyTorch."""

import inspect
import warnings
from typing import Any

import torch


def export_onnx(*args: Any, **kwargs: Any) -> Any:
    """`torch.onnx.export`. If the default exporter of PyTorch 2.9 fails, the older one is used."""
    try:
        return torch.onnx.export(*args, **kwargs)
    except Exception as error:  # the exporter has many types, and may lack the onnxscript package
        dynamo = inspect.signature(torch.onnx.export).parameters.get("dynamo")
        if dynamo is None or not dynamo.default or "dynamo" in kwargs:
            raise
        reason = type(error).__name__
    warnings.warn(f"The ONNX export failed ({reason}). Trying dynamo=False.", stacklevel=2)
    return torch.onnx.export(*args, **kwargs, dynamo=False)
