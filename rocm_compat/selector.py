"""Picks the GPU, or else the CPU. ROCm builds of PyTorch call an AMD GPU "cuda" too."""

import functools
import importlib
import os
import sys
from typing import Any, Union

import torch

_KFD, _NVML_CHECK = "/dev/kfd", "PYTORCH_NVML_BASED_CUDA_CHECK"
_VISIBLE_DEVICES = ("CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES")
_WHEELS = '--index-url https://stable.repo.amd.com/rocm/whl-next/ "torch[device-all]"'
_this = sys.modules[__name__]
_is_scripting = getattr(torch.jit, "is_scripting", lambda: False)  # old releases lack it


def device(index: Union[int, str, torch.device, None] = None) -> torch.device:
    return torch.device(device_name(index))


def device_name(index: Union[int, str, torch.device, None] = None) -> str:
    kind: str = _this.scripted_type if _is_scripting() else device_type()
    if index is None or kind != "cuda":  # a tensor that is sent to "cpu:1" reports "cpu"
        return kind
    text = str(index) if isinstance(index, (str, torch.device)) else str(int(index))
    return text if text[:1].isalpha() else "cuda:" + text


def device_type() -> str:
    forced = os.environ.get("ROCM_COMPAT_DEVICE", "").strip().lower()
    if forced not in ("", "cpu", "cuda", "rocm", "mps"):
        raise ValueError(f"ROCM_COMPAT_DEVICE is {forced!r}; set it to cpu, cuda, rocm or mps.")
    if forced not in ("", "rocm"):
        return forced
    is_rocm = bool(getattr(getattr(torch, "version", None), "hip", None))
    visible = map(os.environ.get, _VISIBLE_DEVICES)
    if (is_rocm or not forced) and _has_gpu(torch.cuda.is_available, is_rocm, *visible):
        return "cuda"
    if forced:
        raise RuntimeError(f"ROCM_COMPAT_DEVICE=rocm, but {_diagnosis(is_rocm)}.")
    if sys.stderr and not vars(torch).get("_rocm_compat_warned"):  # once for all copies
        vars(torch)["_rocm_compat_warned"] = True
        why = f"This machine has an AMD GPU, but {_diagnosis(is_rocm)}. " * os.path.exists(_KFD)
        mps = ", or ROCM_COMPAT_DEVICE=mps to use Apple's GPU" * (sys.platform == "darwin")
        hint = f"{why}Set ROCM_COMPAT_DEVICE=cpu to silence this{mps}."
        print(f"rocm_compat: no GPU found, so this runs on the CPU. {hint}", file=sys.stderr)
    return "cpu"


device_type._dynamo_marked_constant = True  # type: ignore[attr-defined]  # for torch.compile


@functools.lru_cache(maxsize=None)
def _has_gpu(is_available: Any, is_rocm: bool, *visible_devices: Any) -> bool:
    if _NVML_CHECK in os.environ:
        return bool(is_available())
    os.environ[_NVML_CHECK] = "1"  # the default check starts the runtime, which breaks a later fork
    try:
        found = is_available()
    finally:
        os.environ.pop(_NVML_CHECK, None)
    return bool(found or (is_rocm and is_available()))  # on ROCm, that check can miss a GPU


def _diagnosis(is_rocm: bool) -> str:
    if not is_rocm:
        return f"PyTorch is not a ROCm build: run `pip install --force-reinstall {_WHEELS}`"
    if os.path.exists(_KFD) and not os.access(_KFD, os.R_OK | os.W_OK):
        return f"this user cannot open {_KFD}: run `sudo usermod -a -G render,video $LOGNAME`"
    hidden = " ".join(name for name in _VISIBLE_DEVICES if os.environ.get(name) in ("", "-1"))
    return f"PyTorch sees no GPU: run `{'unset ' + hidden if hidden else 'rocm-migrate doctor'}`"


def __getattr__(name: str) -> Any:
    if name == "to_device":
        return importlib.import_module(".moves", __package__).to_device
    if name == "scripted_type":  # TorchScript cannot probe, so it reads this while it compiles
        return device_type()
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
