"""HIP has no `atomicAdd` for `half` or bfloat16 values.

    __global__ void add(__half *sum, __half x) { atomicAdd(sum, x); }

The fix supplies it by compare-and-swap on the word that holds the value.
"""

from collections.abc import Iterator

from rocm_migrate.hipify.repairs import Repair, Report, kernel_rule
from rocm_migrate.hipify.source import CudaSource

_TYPES = {
    "half_atomics": ("half", "half2", "__half", "__half2"),
    "bfloat16_atomics": ("nv_bfloat16", "nv_bfloat162", "__nv_bfloat16", "__nv_bfloat162"),
}


@kernel_rule("atomicAdd")
def half_atomic(source: CudaSource) -> Iterator[Report]:
    # The call may be in a template, whose types are named by a file that includes this one.
    for shim, types in _TYPES.items():
        if any(_names_type(file, types) for file in (*source.closure, *source.users)):
            for name in source.find("atomicAdd")[:1]:
                message = f"HIP has no atomicAdd for {types[0]} values, which this code may add."
                yield Repair(name, message, shims=[shim])


def _names_type(source: CudaSource, types: tuple[str, ...]) -> bool:
    return any(not source.defines(token.text) for token in source.find(*types))
