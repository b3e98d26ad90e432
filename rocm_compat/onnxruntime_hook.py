"""Importing this registers ONNX Runtime's MIGraphX provider, or says why it is missing.

On a machine without an AMD GPU it does nothing.
"""

import importlib

from . import _advice, _rocm, _shims

_AMD_PROVIDERS = (_rocm.PROVIDER, "ROCMExecutionProvider")


def _prepare() -> None:
    problem = "onnxruntime has no AMD provider"
    try:
        _rocm.register_provider()
    except ImportError:
        return  # the program's own import of it fails, or it is optional
    except OSError as error:
        problem = str(error)
    available = importlib.import_module("onnxruntime").get_available_providers()
    if _rocm.has_gpu_node() and not any(name in available for name in _AMD_PROVIDERS):
        advice = _advice.to_use_gpu(hip_works=True, for_onnxruntime=True)
        _advice.tell_once(f"ONNX models will run on the CPU, because {problem}. {advice}")


_is_wanted = not _shims.uses_nvidia() and _shims.forced_device() not in ("cpu", "mps")
if _is_wanted and (_rocm.has_gpu_node() or _rocm.is_installed("onnxruntime_ep_migraphx")):
    _prepare()
