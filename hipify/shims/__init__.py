"""Small definitions of what CUDA has and HIP lacks. Each is the C++ file of its name, here."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

_C, _CXX, _DEVICE = "", "defined(__cplusplus) && ", "defined(__HIPCC__) && "
_ONLY_C = "!defined(__cplusplus) && "


class Shim(NamedTuple):
    language: str
    """The start of the `#if` that keeps it from compilers that cannot read it."""
    supplies: tuple[str, ...] = ()
    """The names that HIP lacks altogether and this defines."""
    uses: tuple[str, ...] = ()
    is_heavy: bool = False
    """Too slow to compile for the alias header, so it goes in the files that need it."""

    @property
    def is_for_device(self) -> bool:
        return self.language == _DEVICE


def _each(pattern: str, words: str) -> tuple[str, ...]:
    return tuple(pattern.format(word) for word in words.split())


_PACKED = (
    "mins minu maxs maxu absdiffs absdiffu addss addus subss subus cmplts cmpltu cmples cmpleu "
    "cmpgts cmpgtu cmpges cmpgeu add sub cmpeq cmpne"
)
# In the order in which they are written, so each comes after those that it uses.
SHIMS = {
    "annotations": Shim(_C, ("CUDART_CB", "CUDA_CB", "__grid_constant__")),
    "float_limits": Shim(_C),
    "profiler": Shim(_C),
    "carveout": Shim(_C, _each("cudaSharedmemCarveout{}", "Default MaxL1 MaxShared")),
    "trace_names": Shim(
        _C, _each("nvtxName{}", "CudaStreamA CudaEventA CudaDeviceA OsThreadA OsThread")
    ),
    "trace_attributes": Shim(
        _C,
        _each("nvtx{}", "EventAttributes_t MarkEx RangePushEx RangeStartEx")
        + _each("NVTX_{}", "VERSION EVENT_ATTRIB_STRUCT_SIZE COLOR_ARGB MESSAGE_TYPE_ASCII"),
    ),
    "handle_types": Shim(_C),
    "map_flags": Shim(_C, ("cudaGraphicsResourceSetMapFlags",)),
    "half_in_c": Shim(_ONLY_C),
    "pinned_flags": Shim(_ONLY_C),
    "half_type": Shim(_CXX),
    "cub_namespace": Shim(_CXX),
    "event_flags": Shim(_CXX),
    "array_flags": Shim(_CXX),
    "typed_device_pointer": Shim(_CXX),
    "set_attribute": Shim(_CXX),
    "get_attributes": Shim(_CXX),
    "kernel_config": Shim(_CXX),
    "launch_kernel": Shim(_CXX),
    "cooperative_launch": Shim(_CXX),
    "symbol_copies": Shim(_CXX),
    "capture_info": Shim(_CXX),
    "unified_copies": Shim(_CXX),
    "const_source": Shim(_CXX),
    "graph_instantiate": Shim(_CXX),
    "memory_location": Shim(_CXX),
    "host_location": Shim(_CXX, ("cudaMemLocationTypeHost",), ("memory_location",)),
    "trap": Shim(_DEVICE, ("__trap",)),
    "nanosleep": Shim(_DEVICE, ("__nanosleep",)),
    "syncwarp": Shim(_DEVICE, ("__syncwarp",)),
    "shuffle": Shim(_DEVICE),
    "vote": Shim(_DEVICE),
    "warp_reduce": Shim(_DEVICE, _each("__reduce_{}_sync", "add min max and or xor")),
    "dot_product": Shim(_DEVICE, ("__dp4a",)),
    "packed_integers": Shim(_DEVICE, _each("__v{}2", _PACKED) + _each("__v{}4", _PACKED)),
    "typed_min_max": Shim(_DEVICE, ("umin", "umax", "llmin", "llmax", "ullmin", "ullmax")),
    "mixed_min_max": Shim(_DEVICE),
    "host_math": Shim(_DEVICE),
    "cache_hints": Shim(_DEVICE, _each("__{}", "ldca ldcg ldcs ldlu stcg stcs stwb")),
    "block_atomics": Shim(
        _DEVICE, _each("atomic{}_block", "Add Sub Exch Min Max Inc Dec CAS And Or Xor")
    ),
    "system_atomics": Shim(_DEVICE, ("atomicInc_system", "atomicDec_system")),
    "bfloat16_conversions": Shim(
        _DEVICE,
        _each("__{}_rn", "float2bfloat16 float2bfloat162 floats2bfloat162 int2bfloat16")
        + _each("{}", "__bfloat162int_rz make_bfloat162"),
    ),
    "bfloat16_load": Shim(_DEVICE),
    "double_to_half": Shim(_DEVICE, ("__double2half",)),
    "surface_modes": Shim(_DEVICE),
    "half2_min_max": Shim(_DEVICE, ("__hmax2", "__hmin2")),
    "atomic_update": Shim(_DEVICE),
    "half_atomics": Shim(_DEVICE, uses=("atomic_update",)),
    "bfloat16_atomics": Shim(_DEVICE, uses=("atomic_update",)),
    "short_swap": Shim(_DEVICE, uses=("atomic_update",)),
    "group_reduce": Shim(_DEVICE),
    "thrust_system": Shim(_DEVICE, is_heavy=True),
}
SUPPLIER = {name: shim for shim, about in SHIMS.items() for name in about.supplies}


def guard(shim: str) -> str:
    """The macro that shows that a shim is present."""
    return f"CUDA_TO_HIP_{shim.upper()}"


def with_used(shims: Iterable[str]) -> set[str]:
    return {name for shim in shims for name in (shim, *SHIMS[shim].uses)}


def render(shims: Iterable[str]) -> list[str]:
    """The text of each shim, guarded so that several files may carry it."""
    wanted = with_used(shims)
    return [
        f"#if {about.language}!defined({guard(shim)})\n#define {guard(shim)}\n"
        f"{Path(__file__).with_name(f'{shim}.h').read_text(encoding='ascii')}#endif\n"
        for shim, about in SHIMS.items()
        if shim in wanted
    ]
