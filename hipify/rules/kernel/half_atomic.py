"""HIP has no `atomicAdd` for `half` or bfloat16 values, and no 16-bit `atomicCAS`.

    __global__ void add(__half *sum, __half x) { atomicAdd(sum, x); }

The fix supplies them by compare-and-swap on the word that holds the value.
"""

import re
from collections.abc import Iterator

from rocm_migrate.hipify.names import BFLOAT16_TYPES, HALF_TYPES
from rocm_migrate.hipify.repairs import Repair, Report, kernel_rule
from rocm_migrate.hipify.source import CudaSource

_SHORT = r"\b(?:u?short|uint16_t)\b"
_TYPES = {"half_atomics": HALF_TYPES, "bfloat16_atomics": BFLOAT16_TYPES}


@kernel_rule("atomicAdd", "atomicCAS")
def half_atomic(source: CudaSource) -> Iterator[Report]:
    for name in source.find("atomicAdd")[:1]:
        # A template or a typedef may hide the type, so any that is in sight counts.
        shims = [shim for shim, types in _TYPES.items() if source.may_hold(*types)]
        if shims:
            message = "HIP has no atomicAdd for 16-bit floats, which this code may add."
            yield Repair(name, message, shims=shims)
    for name in source.first_in_each_function(source.find("atomicCAS")):
        function = source.function_at(name.start)
        if function and re.search(_SHORT, function.head.text + function.body.text):
            yield Repair(name, "HIP has no atomicCAS for 16-bit values.", shims=["short_swap"])
            return
