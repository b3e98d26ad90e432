"""Finds ROCm's libraries, wherever pip or the system put them."""

from __future__ import annotations

import contextlib
import ctypes
import functools
import glob
import importlib
import importlib.util
import os
from typing import Any, Iterator, Mapping, Sequence

Signatures = Mapping[str, Sequence[Any]]  # the types of the arguments, by function name

KFD = "/dev/kfd"
PROVIDER = "MIGraphXExecutionProvider"
# The name with a version comes first: the bare one may be a link to another installation.
HIP_FILES = (
    "libamdhip64.so.7",
    "libamdhip64.so.6",
    "libamdhip64.so",
    "amdhip64_7.dll",
    "amdhip64_6.dll",
)
HIPRTC_FILES = ("libhiprtc.so.7", "libhiprtc.so.6", "libhiprtc.so")
MIGRAPHX_FILES = ("libmigraphx_c.so.3", "libmigraphx_c.so")
_ROOT_VARIABLES = ("MIGRAPHX_PATH", "ROCM_PATH", "HIP_PATH")
_FOLDERS = ("lib", "core/lib", "extras-*/lib", "bin")


def has_gpu_node() -> bool:
    """Whether the kernel has an AMD GPU for computing, with or without a ROCm to use it."""
    return os.path.exists(KFD) or (os.path.exists("/dev/dxg") and bool(glob.glob("/opt/rocm*")))


def load_hip(signatures: Signatures) -> ctypes.CDLL:
    """Prefers PyTorch's HIP, even before its import: a second HIP in a process sees no GPU."""
    return _load(
        HIP_FILES, signatures, [*_in_package("torch", "lib", HIP_FILES), *_in_sdk("amdhip64")]
    )


def load_hiprtc(signatures: Signatures) -> ctypes.CDLL:
    from_pip = [*_in_package("torch", "lib", HIPRTC_FILES), *_in_sdk("hiprtc")]
    return _load(HIPRTC_FILES, signatures, from_pip)


def load_migraphx(signatures: Signatures) -> ctypes.CDLL:
    _preload_dependencies()
    return _load(
        MIGRAPHX_FILES, signatures, list(_in_package("migraphx_libs", "**", MIGRAPHX_FILES))
    )


def migraphx_module() -> Any:
    """AMD's Python module, or None. Raises ImportError if it is installed but does not load."""
    if not is_installed("migraphx"):
        return None
    _preload_dependencies()
    module = importlib.import_module("migraphx")
    is_real = hasattr(module, "parse_onnx") or hasattr(module, "parse_onnx_buffer")
    return module if is_real else None  # PyPI's is a placeholder


@functools.lru_cache(maxsize=None)
def register_provider() -> bool:
    """Gets ONNX Runtime's MIGraphX provider ready, and says whether it is the plugin."""
    onnxruntime = importlib.import_module("onnxruntime")
    is_plugin = is_installed("onnxruntime_ep_migraphx")
    is_listed = PROVIDER in onnxruntime.get_available_providers()
    if is_plugin or is_listed:
        with contextlib.suppress(OSError):  # the provider then reports what is missing
            load_migraphx({})
    if is_plugin and not is_listed:
        try:
            _register_plugin(onnxruntime)
        except Exception as error:  # ONNX Runtime's have no base class of their own
            raise OSError(f"onnxruntime-ep-migraphx does not load ({error})") from None
    return is_plugin


def _register_plugin(onnxruntime: Any) -> None:
    # The plugin links with this by a name that the wheel of ONNX Runtime has no file for.
    for path in _in_package("onnxruntime", "capi", ["libonnxruntime.so.*"]):
        ctypes.CDLL(path)
    if is_installed("migraphx_libs"):  # AMD's wheels: the module loads what they need
        migraphx_module()
    plugin = importlib.import_module("onnxruntime_ep_migraphx")
    for name, path in zip(plugin.get_ep_names(), plugin.get_library_paths()):
        onnxruntime.register_execution_provider_library(name, path)


def _preload_dependencies() -> None:
    """MIGraphX asks for ROCm's libraries by name, and pip's are on no search path."""
    with contextlib.suppress(OSError):
        load_hip({})
    for name in ("hiprtc", "rocblas", "hipblaslt", "miopen"):
        for path in _in_sdk(name):
            with contextlib.suppress(OSError):
                ctypes.CDLL(path)


def _load(names: Sequence[str], signatures: Signatures, from_pip: Sequence[str]) -> ctypes.CDLL:
    reason = f"{names[0].partition('.so')[0]} was not found"
    for path in _candidates(names, from_pip):
        try:
            library = ctypes.CDLL(path)
        except OSError as error:
            if not str(error).startswith(path + ":") or os.path.exists(path):
                reason = f"{path} does not load ({error})"  # it is there, but a part is missing
            continue
        for name, argument_types in signatures.items():
            if hasattr(library, name):  # an older release lacks some
                getattr(library, name).argtypes = argument_types
        return library
    raise OSError(reason)


def _candidates(names: Sequence[str], from_pip: Sequence[str]) -> Iterator[str]:
    if os.path.exists("/proc/self/maps"):
        with open("/proc/self/maps", errors="surrogateescape") as maps:
            loaded = [line.split(None, 5)[-1].strip() for line in maps]
        yield from (path for path in loaded if os.path.basename(path).startswith(tuple(names)))
    yield from from_pip
    for root in filter(None, map(os.environ.get, _ROOT_VARIABLES)):
        yield from _in_folders(root, _FOLDERS, names)
    yield from names
    yield from _in_folders("/opt/rocm", _FOLDERS, names)


def _in_folders(root: str, folders: Sequence[str], names: Sequence[str]) -> Iterator[str]:
    for folder in folders:
        for name in names:
            yield from glob.glob(os.path.join(glob.escape(root), folder, name), recursive=True)


def _in_package(package: str, folder: str, names: Sequence[str]) -> Iterator[str]:
    spec = importlib.util.find_spec(package) if is_installed(package) else None
    for root in (spec and spec.submodule_search_locations) or ():
        yield from _in_folders(root, [folder], names)


def is_installed(package: str) -> bool:
    try:
        return importlib.util.find_spec(package) is not None
    except ValueError:  # it was put in sys.modules by hand
        return False


def sdk() -> Any:
    return importlib.import_module("rocm_sdk") if is_installed("rocm_sdk") else None


def _in_sdk(name: str) -> list[str]:
    try:
        return [str(path) for path in sdk().find_libraries(name)]
    except Exception:  # there is no SDK, or it lacks this part, which it reports in many ways
        return []
