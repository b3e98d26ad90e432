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

from rocm_migrate.hipify.analysis.source import CudaSource
from rocm_migrate.hipify.catalog.names import BFLOAT16_TYPES
from rocm_migrate.hipify.output.repairs import Repair, Report, kernel_rule
from rocm_migrate.hipify.shims import SHIMS, SUPPLIER


@kernel_rule()
def missing_intrinsic(source: CudaSource) -> Iterator[Report]:
    for name in source.find("__ldg")[:1]:
        if source.may_hold(*BFLOAT16_TYPES) and not source.defines(name.text, for_hip=True):
            yield Repair(name, "HIP has no __ldg for bfloat16 values.", shims=["bfloat16_load"])
    for name in source.live(source.cpp.find(["requestedHandleTypes"]))[:1]:
        if source.sees("CUmemAllocationProp"):
            yield Repair(name, "HIP calls this field requestedHandleType.", shims=["handle_types"])
    seen = set()
    for token in source.find_all(SUPPLIER):
        shim = SUPPLIER[token.text]
        is_call = source.cpp.after(token.end).text == "("
        if SHIMS[shim].is_for_device and not (is_call and source.has_device_code):
            continue
        if shim not in seen and not source.defines(token.text, for_hip=True):
            seen.add(shim)
            yield Repair(token, f"HIP lacks {token.text}, in all or some forms.", shims=[shim])
