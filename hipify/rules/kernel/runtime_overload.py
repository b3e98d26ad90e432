"""CUDA's C++ API takes arguments that HIP's function of the same name does not.

    cudaEventCreate(&event, cudaEventBlockingSync);
    cudaFuncSetAttribute(kernel<float, 4>, attribute, value);

The fix adds the overload, so the call stays as it is.
"""

from collections.abc import Callable, Iterator

from rocm_migrate.hipify.cpp.code import Call
from rocm_migrate.hipify.repairs import Manual, Repair, Report, kernel_rule
from rocm_migrate.hipify.source import CudaSource


def _takes(*counts: int) -> Callable[[Call], bool]:
    return lambda call: len(call.arguments) in counts


def _lacks_cast(position: int) -> Callable[[Call], bool]:
    return lambda call: any("void" not in a.text for a in call.arguments[position : position + 1])


def _names_location(call: Call) -> bool:
    return any("loc" in argument.text.lower() for argument in call.arguments[3:])


_OVERLOADS: dict[str, tuple[str, Callable[[Call], bool]]] = {
    "cudaEventCreate": ("event_flags", _takes(2)),
    "cudaMalloc3DArray": ("array_flags", _takes(3)),
    "cudaMallocMipmappedArray": ("array_flags", _takes(4)),
    "cudaHostGetDevicePointer": ("typed_device_pointer", _lacks_cast(0)),
    "cudaFuncSetAttribute": ("kernel_argument", _lacks_cast(0)),
    "cudaFuncSetCacheConfig": ("kernel_argument", _lacks_cast(0)),
    "cudaFuncSetSharedMemConfig": ("kernel_argument", _lacks_cast(0)),
    "cudaFuncGetAttributes": ("kernel_argument", _lacks_cast(1)),
    "cudaLaunchKernel": ("kernel_argument", _lacks_cast(0)),
    "cudaGraphInstantiate": ("graph_instantiate", _takes(2, 3)),
    "cudaMemPrefetchAsync": ("memory_location", _takes(5)),
    "cudaMemAdvise": ("memory_location", _names_location),
}


@kernel_rule(*_OVERLOADS)
def runtime_overload(source: CudaSource) -> Iterator[Report]:
    if source.path.lower().endswith(".c"):
        return
    seen = set()
    has_locations = "cudaMemLocation" in source.cpp.names
    for call in source.calls(*_OVERLOADS):
        shim, applies = _OVERLOADS[call.name.text]
        if shim not in seen and (applies(call) or (shim == "memory_location" and has_locations)):
            seen.add(shim)
            message = f"HIP's twin of {call.name.text} does not take these arguments."
            yield Repair(call.name, message, shims=[shim])
