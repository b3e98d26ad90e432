"""HIP has no `atomicAdd` for `half` or bfloat16 values, and no 16-bit `atomicCAS`.

```diff
kernel.cu:
! __global__ void add(__half *sum, __half x) { atomicAdd(sum, x); }
```

The fix supplies them by compare-and-swap on the 32-bit word that contains the value.
"""

import re
from collections.abc import Iterator

from rocm_migrate.api import Finding, Fix
from rocm_migrate.hipify.api import (
    SHIMS,
    Call,
    CudaSource,
    Function,
    kernel_rule,
)
from rocm_migrate.hipify.catalog.names import BFLOAT16_TYPES, HALF_TYPES

_WIDE = (
    r"\b(?:float|double|int|unsigned|long|u?int(?:32|64)_t)\b(?:[\s*]|const\b|__restrict\w*)+\w+"
)
_SHORT = r"\b(?:u?short|uint16_t)\b"
_TYPES = {"half_atomics": HALF_TYPES, "bfloat16_atomics": BFLOAT16_TYPES}


@kernel_rule(trigger=("atomicAdd", "atomicCAS"))
def half_atomic(source: CudaSource) -> Iterator[Finding]:
    # A template or a typedef may hide the type, so any 16-bit type in the included files counts.
    shims = [SHIMS[shim] for shim, types in _TYPES.items() if source.may_hold(*types)]
    for call in source.calls("atomicAdd") if shims else ():
        if not _has_wide_target(source, call):
            message = "HIP has no atomicAdd for 16-bit floats, and this code may use it on them."
            yield source.mechanical(call.name, message, Fix(needs=shims))
            break
    for name in source.first_in_each_function(source.find("atomicCAS")):
        function = source.function_at(name.start)
        if function and re.search(_SHORT, function.head.text + function.body.text):
            yield source.mechanical(
                name, "HIP has no atomicCAS for 16-bit values.", Fix(needs=[SHIMS["short_swap"]])
            )
            return


def _has_wide_target(source: CudaSource, call: Call) -> bool:
    """Whether the address is clearly that of a float, a double or an integer."""
    target = re.match(
        r"[&(\s]*([\w.]+(?:->\w+)*)", call.arguments[0].text if call.arguments else ""
    )
    if not target:
        return False
    *owners, name = re.split(r"\.|->", target[1])
    function = source.function_at(call.close)
    if owners:
        return source.includes_any(_has_wide_member, name)
    return (name, function) in source.fact(_wide_variables)


def _has_wide_member(source: CudaSource, name: str) -> bool:
    return (name, None) in source.fact(_wide_variables)


def _wide_variables(source: CudaSource) -> set[tuple[str, Function | None]]:
    found = source.search(_WIDE)
    return {(source.cpp.before(each.end).text, source.function_at(each.start)) for each in found}
