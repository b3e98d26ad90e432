"""hipcc does not define `__CUDACC__`, so code under a test of it is silently left out.

```diff
vector.cuh:
- #ifdef __CUDACC__
+ #if defined(__CUDACC__) || defined(__HIPCC__)
  #define HOST_DEVICE __host__ __device__
  #endif
```

Defining `__CUDACC__` for hipcc would not work: rocThrust then picks its CUDA back end.
"""

from collections.abc import Iterator

from rocm_migrate.api import Finding
from rocm_migrate.hipify.analysis.compiler_macros import Subject
from rocm_migrate.hipify.analysis.guard_findings import guard_findings
from rocm_migrate.hipify.api import CudaSource, kernel_rule


@kernel_rule(trigger=("__CUDACC__", "__NVCC__"))
def compiler_guard(source: CudaSource) -> Iterator[Finding]:
    return guard_findings(
        source,
        Subject.COMPILER,
        "hipcc does not define nvcc's macros, so it takes the host compiler's branch here.",
    )
