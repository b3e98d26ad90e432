"""HIP lacks this small CUDA function or annotation, and a few lines supply it.

```diff
kernel.cu:
  __global__ void dot(int a, int b, int *sum) {
!   *sum = __dp4a(a, b, *sum);
!   __syncwarp();
  }
```

Others are `__trap`, `umin` and `CUDART_CB`.

The definitions are written so that they give way to those of a later HIP release.
"""

from collections.abc import Iterator

from rocm_migrate.api import Finding, Fix
from rocm_migrate.hipify.api import (
    SHIMS,
    CudaSource,
    Readers,
    kernel_rule,
)
from rocm_migrate.hipify.catalog.names import BFLOAT16_TYPES
from rocm_migrate.hipify.shims import SUPPLIER


@kernel_rule()
def missing_intrinsic(source: CudaSource) -> Iterator[Finding]:
    for name in source.find("__ldg")[:1]:
        if source.may_hold(*BFLOAT16_TYPES) and not source.defines_for_hip(name.text):
            yield source.mechanical(
                name, "HIP has no __ldg for bfloat16 values.", Fix(needs=[SHIMS["bfloat16_load"]])
            )
    for name in source.live(source.cpp.find(["requestedHandleTypes"]))[:1]:
        if source.sees("CUmemAllocationProp"):
            yield source.mechanical(
                name,
                "HIP calls this field requestedHandleType.",
                Fix(needs=[SHIMS["handle_types"]]),
            )
    seen = set()
    for token in source.find_all(SUPPLIER):
        shim = SUPPLIER[token.text]
        is_call = source.cpp.after(token.end).text == "("
        if shim.readers is Readers.HIPCC and not (is_call and source.has_device_code):
            continue
        if shim not in seen and not source.defines_for_hip(token.text):
            seen.add(shim)
            yield source.mechanical(
                token, f"HIP lacks {token.text}, in all or some forms.", Fix(needs=[shim])
            )
