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
from rocm_migrate.hipify.catalog.headers import BFLOAT16_HEADERS
from rocm_migrate.hipify.catalog.names import BFLOAT16_TYPES, HALF_TYPES

_LIMITS = [f"{kind}_{limit}" for kind in ("FLT", "DBL") for limit in ("MAX", "MIN", "EPSILON")]
_BLAS = ("cublas_v2.h", "cublasLt.h")
# For each shim: the types, their own headers, and the other headers of NVIDIA's that include those.
_SIXTEEN_BITS = {
    "half_type": (HALF_TYPES, ("cuda_fp16.h",), (*_BLAS, "cusparse.h", *BFLOAT16_HEADERS)),
    "bfloat16_type": (BFLOAT16_TYPES, BFLOAT16_HEADERS, (*_BLAS, "mma.h")),
}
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


@kernel_rule(trigger=("FLT_", "DBL_", "half", "nv_bfloat16", "thrust", "curand.h"))
def implicit_include(source: CudaSource) -> Iterator[Finding]:
    if not source.may_use_cuda:
        return
    if source.has_device_code and not source.reaches_header("float.h", "cfloat"):
        for name in [name for name in source.find(*_LIMITS) if not source.defines(name.text)][:1]:
            message = f"{name.text} needs <float.h>, which only nvcc includes by default."
            yield source.mechanical(name, message, Fix(needs=[SHIMS["float_limits"]]))
    for shim, (types, own_headers, includers) in _SIXTEEN_BITS.items():
        if source.reaches_header(*includers) and not source.reaches_header(*own_headers):
            for name in [name for name in source.find(*types) if not source.defines(name.text)][:1]:
                message = f"{name.text} needs a header that ROCm's libraries do not include."
                yield source.mechanical(name, message, Fix(needs=[SHIMS[shim]]))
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
