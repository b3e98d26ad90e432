"""The forms of CUDA's calls that HIP lacks and a shim supplies."""

import posixpath
import re
from collections.abc import Callable

from rocm_migrate.api import Project
from rocm_migrate.hipify.analysis.layouts import BUILD_FILES
from rocm_migrate.hipify.analysis.source import CudaSource
from rocm_migrate.hipify.catalog.shim import Shim
from rocm_migrate.hipify.shims import SHIMS
from rocm_migrate.languages.cpp.tokens import Call

Applies = Callable[[CudaSource, Call], bool]


def _takes(*counts: int) -> Applies:
    return lambda _, call: len(call.arguments) in counts


def _is_typed(position: int) -> Applies:
    """Whether an argument is neither cast to a `void` pointer nor declared as one."""

    def applies(source: CudaSource, call: Call) -> bool:
        words = (
            re.findall(r"\w+", call.arguments[position].text) if call.arguments[position:] else []
        )
        if not words or "void" in words:
            return False
        return not source.includes_any(_is_untyped, words[-1])

    return applies


def _is_untyped(source: CudaSource, name: str) -> bool:
    return name in source.fact(_untyped)


def _untyped(source: CudaSource) -> frozenset[str]:
    return frozenset(re.findall(r"\bvoid\s*\*\s*(\w+)\s*[=;,)]", source.cpp.masked))


def _names_location(source: CudaSource, call: Call) -> bool:
    named = any("loc" in argument.text.lower() for argument in call.arguments[3:])
    return named or "cudaMemLocation" in source.cpp.names


def _may_be_const(source: CudaSource, _: Call) -> bool:
    return "const" in source.cpp.names


def _passes_a_mode(_: CudaSource, call: Call) -> bool:
    returns_value = call.name.text.endswith("read") and len(call.arguments) == _axes(call) + 1
    return returns_value or any("BoundaryMode" in mode.text for mode in call.arguments[-1:])


def _axes(call: Call) -> int:
    return int(call.name.text[len("surf")])


_OVERLOADS: dict[str, tuple[str, Applies]] = {
    "cudaEventCreate": ("event_flags", _takes(2)),
    "cudaMalloc3DArray": ("array_flags", _takes(3)),
    "cudaMallocMipmappedArray": ("array_flags", _takes(4)),
    "cudaHostGetDevicePointer": ("typed_device_pointer", _is_typed(0)),
    "cudaFuncSetAttribute": ("set_attribute", _is_typed(0)),
    "cudaFuncSetCacheConfig": ("kernel_config", _is_typed(0)),
    "cudaFuncSetSharedMemConfig": ("kernel_config", _is_typed(0)),
    "cudaFuncGetAttributes": ("get_attributes", _is_typed(1)),
    "cudaLaunchKernel": ("launch_kernel", _is_typed(0)),
    "cudaLaunchCooperativeKernel": ("cooperative_launch", _takes(4, 5)),
    "cudaMemcpyToSymbolAsync": ("symbol_copies", _takes(3, 4)),
    "cudaMemcpyFromSymbolAsync": ("symbol_copies", _takes(3, 4)),
    "cudaStreamGetCaptureInfo": ("capture_info", _takes(2)),
    "cudaGraphInstantiate": ("graph_instantiate", _takes(2, 3)),
    "cudaMemPrefetchAsync": ("memory_location", _takes(5)),
    "cudaMemAdvise": ("memory_location", _names_location),
    "cuMemcpy": ("unified_copies", _takes(3)),
    "cuMemcpyAsync": ("unified_copies", _takes(4)),
    "cuMemcpyHtoD": ("const_source", _may_be_const),
    "cuMemcpyHtoDAsync": ("const_source", _may_be_const),
    **dict.fromkeys(
        (f"cublas{kind}getr{step}Batched" for kind in "SDCZ" for step in "si"),
        ("batched_lu", _may_be_const),
    ),
    **dict.fromkeys(
        ("surf1Dwrite", "surf2Dwrite", "surf3Dwrite", "surf2Dread", "surf3Dread"),
        ("surface_modes", _passes_a_mode),
    ),
}
_IN_C: dict[str, tuple[str, Applies]] = {"cudaMallocHost": ("pinned_flags", _takes(2))}
_LOST_PER_THREAD = (
    *(f"cudaMemcpy{way}Symbol{when}" for way in ("To", "From") for when in ("", "Async")),
    "cudaLaunchCooperativeKernel",
)
OVERLOADED = tuple(dict.fromkeys((*_OVERLOADS, *_IN_C, *_LOST_PER_THREAD)))


def overload_for(source: CudaSource, call: Call) -> Shim | None:
    """The shim that this call needs, if any."""
    name = call.name.text
    if name in _IN_C:
        entry = _IN_C[name] if source.is_read_as_c else None
    else:
        entry = None if source.path.endswith(".c") else _OVERLOADS.get(name)
    return SHIMS[entry[0]] if entry and entry[1](source, call) else None


def overload_per_thread(source: CudaSource, call: Call) -> Shim | None:
    """The shim that this call needs if its build passes `--default-stream per-thread`."""
    if call.name.text not in _LOST_PER_THREAD or source.path.endswith(".c"):
        return None
    is_per_thread = f"/{source.path}".startswith(source.project.fact(_folders_built_per_thread))
    return SHIMS["per_thread"] if is_per_thread else None


def _folders_built_per_thread(project: Project) -> tuple[str, ...]:
    """A file that other build files include may reach any folder."""
    builds = project.glob(*BUILD_FILES, "setup.py")
    return tuple(
        "/"
        if path.endswith((".cmake", ".mk"))
        else posixpath.join("/", posixpath.dirname(path), "")
        for path in builds
        if b"per-thread" in (project.read(path) or b"")
    )
