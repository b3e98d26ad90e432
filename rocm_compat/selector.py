"""Picks the device. ROCm builds of PyTorch call an AMD GPU "cuda" too."""

import os
import sys
from typing import Any, Dict, Tuple, Union

import torch

_NVML_CHECK = "PYTORCH_NVML_BASED_CUDA_CHECK"
_KFD = "/dev/kfd"
_INDEX = "https://stable.repo.amd.com/rocm/whl-next/"
_VISIBLE_DEVICES = ("CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES")
_probes: Dict[Tuple[Any, ...], bool] = {}
_this = sys.modules[__name__]
_is_scripting = getattr(torch.jit, "is_scripting", lambda: False)  # absent from old releases


def device(index: Union[int, str, torch.device, None] = None) -> torch.device:
    """The GPU, else the CPU. With no index, the GPU is whichever `set_device` has chosen."""
    return torch.device(device_name(index))


def device_name(index: Union[int, str, torch.device, None] = None) -> str:
    """The same choice as a string: "cuda", "cuda:1" or "cpu"."""
    if _is_scripting():
        kind: str = _this.scripted_type
    else:
        kind = device_type()
    # The index goes: a tensor sent to "cpu:1" says that it is on "cpu", and the two differ.
    if index is None or kind != "cuda":
        return kind
    if isinstance(index, torch.device):
        return str(index)
    if isinstance(index, str):
        return index if index[:1].isalpha() else "cuda:" + index
    return "cuda:" + str(int(index))


def to_device(value: Any, *args: Any, **kwargs: Any) -> Any:
    """`value.cuda(...)`, for a value whose class may have a `cuda` method of its own."""
    inherited = getattr(getattr(type(value), "cuda", None), "__module__", None) or "torch"
    if device_type() == "cuda" or inherited.partition(".")[0] != "torch":
        return value.cuda(*args, **kwargs)
    if isinstance(value, torch.nn.Module):
        return torch.nn.Module.to(value, device())  # as `cuda()` does, skip a `to` of its own
    return value.to(device=device()) if hasattr(value, "to") else value.cuda(*args, **kwargs)


def _tensor_to_device(
    value: torch.Tensor, index: Union[int, str, torch.device, None] = None
) -> torch.Tensor:
    return value.to(device(index))


# TorchScript takes no *args, and what it moves is always a tensor.
to_device.__prepare_scriptable__ = lambda: _tensor_to_device  # type: ignore[attr-defined]


def device_type() -> str:
    forced = os.environ.get("ROCM_COMPAT_DEVICE", "").strip().lower()
    if forced in ("cpu", "cuda", "mps"):
        return forced
    if forced == "rocm":
        if not _is_rocm_build():
            raise RuntimeError(
                f"ROCM_COMPAT_DEVICE=rocm, but PyTorch {torch.__version__} is not a ROCm build. "
                "`rocm-migrate doctor` prints the command that installs one."
            )
        if not _has_gpu():
            raise RuntimeError(
                "ROCM_COMPAT_DEVICE=rocm, but PyTorch sees no GPU. `rocm-migrate doctor` says why."
            )
    elif forced:
        raise ValueError(f"ROCM_COMPAT_DEVICE is {forced!r}; set it to cpu, cuda, rocm or mps.")
    elif not _has_gpu():
        _warn_once()
        return "cpu"
    return "cuda"


# What torch.compiler.assume_constant_result sets, without the seconds that importing it takes.
device_type._dynamo_marked_constant = True  # type: ignore[attr-defined]


def _is_rocm_build() -> bool:
    return bool(getattr(getattr(torch, "version", None), "hip", None))


def _has_gpu() -> bool:
    asked = (torch.cuda.is_available, *map(os.environ.get, _VISIBLE_DEVICES))
    if asked not in _probes:
        # The default check starts the GPU runtime, after which a forked process cannot use it.
        unset = _NVML_CHECK not in os.environ
        os.environ.setdefault(_NVML_CHECK, "1")
        try:
            _probes[asked] = bool(torch.cuda.is_available())
        finally:
            if unset:
                os.environ.pop(_NVML_CHECK, None)
        if unset and not _probes[asked] and _is_rocm_build():
            # On ROCm the quick check asks amdsmi, which can miss a GPU that HIP sees.
            _probes[asked] = bool(torch.cuda.is_available())
    return _probes[asked]


def _warn_once() -> None:
    # Kept on torch, so that several copies of this package in one process warn once in all.
    if vars(torch).get("_rocm_compat_warned") or sys.stderr is None:
        return
    vars(torch)["_rocm_compat_warned"] = True
    silence = "Set ROCM_COMPAT_DEVICE=cpu to silence this"
    if sys.platform == "darwin":
        silence += ", or ROCM_COMPAT_DEVICE=mps to use Apple's GPU"
    message = f"no GPU found, so this runs on the CPU. {_why_amd_gpu_is_unused()}{silence}."
    print(f"rocm_compat: {message}", file=sys.stderr)


def _why_amd_gpu_is_unused() -> str:
    if not os.path.exists(_KFD):
        return ""
    hidden = [name for name in _VISIBLE_DEVICES if os.environ.get(name) in ("", "-1")]
    if not _is_rocm_build():
        why = f"PyTorch {torch.__version__} is not a ROCm build"
        command = f'pip install --force-reinstall --index-url {_INDEX} "torch[device-all]"'
    elif not os.access(_KFD, os.R_OK | os.W_OK):
        why, command = f"this user may not open {_KFD}", "sudo usermod -a -G render,video $LOGNAME"
    elif hidden:
        why, command = f"{hidden[0]} hides it", f"unset {' '.join(hidden)}"
    else:
        why, command = "HIP does not see it", "rocm-migrate doctor"
    return f"This machine has an AMD GPU, but {why}: run `{command}`. "


def __getattr__(name: str) -> str:
    """TorchScript cannot probe, so it reads the answer here while it compiles."""
    if name == "scripted_type":
        return device_type()
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
