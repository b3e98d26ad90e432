"""CUDA's headers include other headers that HIP's do not, so code that relies on them fails.

```diff
kernel.cu:
! __global__ void reset(float *best) { *best = FLT_MAX; }
```

The fix includes the header for HIP.
"""

from collections.abc import Iterator

from rocm_migrate.api import Finding, Fix
from rocm_migrate.hipify.analysis.obstacles import qualified
from rocm_migrate.hipify.api import SHIMS, CudaSource, kernel_rule
from rocm_migrate.hipify.catalog.names import HALF_TYPES
from rocm_migrate.hipify.catalog.shim import each

_LIMITS = [f"{kind}_{limit}" for kind in ("FLT", "DBL") for limit in ("MAX", "MIN", "EPSILON")]
_INCLUDE_HALF = {"cublas_v2.h", "cublasLt.h", "cusparse.h", *each("cuda_{}.h", "bf16 fp8 fp6 fp4")}
# The algorithms that rocThrust's containers do not include, by the header that declares them.
_THRUST = {
    "binary_search": "binary_search lower_bound upper_bound equal_range",
    "count": "count count_if",
    "execution_policy": "device host",
    "extrema": "min_element max_element minmax_element",
    "remove": "remove remove_if remove_copy remove_copy_if",
    "sort": "sort sort_by_key stable_sort stable_sort_by_key",
    "unique": "unique unique_by_key unique_copy",
    **{name: name for name in ("gather", "inner_product", "reverse", "sequence", "tabulate")},
    "transform_reduce": "transform_reduce",
}


@kernel_rule(trigger=("FLT_", "DBL_", "half", "thrust", "curand.h"))
def implicit_include(source: CudaSource) -> Iterator[Finding]:
    if not source.may_use_cuda:
        return
    if source.has_device_code and not source.reaches_header("float.h", "cfloat"):
        for name in [name for name in source.find(*_LIMITS) if not source.defines(name.text)][:1]:
            message = f"{name.text} needs <float.h>, which only nvcc includes by default."
            yield source.mechanical(name, message, Fix(needs=[SHIMS["float_limits"]]))
    if source.reaches_header(*_INCLUDE_HALF) and not source.reaches_header("cuda_fp16.h"):
        halves = source.find(*HALF_TYPES)
        for name in [name for name in halves if not source.defines(name.text)][:1]:
            message = f"{name.text} needs its own header, which ROCm's libraries do not include."
            yield source.mechanical(name, message, Fix(needs=[SHIMS["half_type"]]))
    for include in source.cpp.includes:
        is_live = include.header.text == "curand.h" and source.branches.is_live(
            include.header.start
        )
        if is_live and source.is_read_as_c:
            where = include.header._replace(start=include.directive.start)
            yield source.mechanical(
                where,
                "hipRAND's header uses __half, which C lacks.",
                Fix(needs=[SHIMS["half_in_c"]]),
            )
    yield from _thrust_headers(source)


def _thrust_headers(source: CudaSource) -> Iterator[Finding]:
    present = [line for line in source.cpp.includes if line.header.text.startswith("thrust/")]
    if not present or not source.branches.is_live(present[0].header.start):
        return
    used = {name.text: name for name in source.live(qualified(source, "thrust"))[::-1]}
    offset = present[0].directive.start
    for stem, names in _THRUST.items():
        uses = [used[name] for name in names.split() if name in used]
        if uses and not source.reaches_header(header := f"thrust/{stem}.h"):
            message = f"thrust::{uses[0].text} needs <{header}>, which rocThrust does not include."
            yield source.mechanical(
                uses[0], message, Fix([source.insert(offset, f"#include <{header}>\n")])
            )
