"""HIP lacks this small CUDA function or annotation, and a few lines supply it.

```diff
kernel.cu:
  __global__ void dot(int a, int b, int *sum) {
!   *sum = __dp4a(a, b, *sum);
!   __syncwarp();
  }
```

Others are `__trap`, `umin`, `CUDART_CB` and the functions with a rounding direction, such as
`__fadd_ru`, which are exact to the bit. If the project or a later HIP release defines the
function, that definition is used instead.

Some functions that HIP has are replaced, because its results differ: `__saturatef` of NaN,
`__fsqrt_rn`, `__fmul_rn` and the others that must not be fused, the sign of `__popc`, the rounding
of `__half2int_rn` and `__int2half_rz`, some comparisons of `half` and `bfloat16`, the range of
`cuCabs` and `cuCdiv`, and `__float2ull_rn` and `cyl_bessel_i1` of negative numbers.
"""

from collections.abc import Iterator

from rocm_migrate.api import Finding, Fix
from rocm_migrate.hipify.analysis.device_overloads import NAMES, missing_overloads
from rocm_migrate.hipify.analysis.warps import REDUCTIONS
from rocm_migrate.hipify.api import (
    SHIMS,
    CudaSource,
    Readers,
    kernel_rule,
)
from rocm_migrate.hipify.catalog.libraries import SMALL_FLOATS
from rocm_migrate.hipify.shims import HELPER, SUPPLIER


@kernel_rule(trigger=(*NAMES, "requestedHandleTypes", *SUPPLIER))
def missing_intrinsic(source: CudaSource) -> Iterator[Finding]:
    for name, row in missing_overloads(source):
        message = f"HIP has no {name.text} for {row.what}."
        yield source.mechanical(name, message, Fix(needs=[SHIMS[row.shim]]))
    for name in source.live(source.cpp.find(["requestedHandleTypes"]))[:1]:
        if source.sees("CUmemAllocationProp"):
            yield source.mechanical(
                name,
                "HIP calls this field requestedHandleType.",
                Fix(needs=[SHIMS["handle_types"]]),
            )
    seen = set()
    has_helpers = not source.cpp.names.isdisjoint(("cuda_to_hip", "hip_ptx"))
    helpers = (
        [name for name in source.search(HELPER) if name.text in SUPPLIER] if has_helpers else []
    )
    for token in [*source.find_all(SUPPLIER), *helpers]:
        shim = SUPPLIER[token.text]
        is_call = source.cpp.after(token.end).text in ("(", "<") or token in helpers
        is_call = is_call or bool(source.cpp.directive_at(token.start) and token.text[0] == "_")
        if shim in seen or (
            shim.readers is Readers.HIPCC and not (is_call and source.has_device_code)
        ):
            continue
        if shim is SMALL_FLOATS or token.text in REDUCTIONS:  # fp8-format and warp-vote add these
            continue
        if source.defines_for_hip(token.text):
            continue
        message = f"HIP lacks {token.text}, or some of its overloads."
        if token.text in shim.corrects:
            if source.branches.is_only_for_hip(token.start) and not source.sees("asm"):
                continue
            message = f"HIP's {token.text} differs from CUDA's for some arguments."
        seen.add(shim)
        yield source.mechanical(token, message, Fix(needs=[shim]))
