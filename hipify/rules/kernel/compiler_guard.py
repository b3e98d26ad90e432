"""hipcc does not define `__CUDACC__`, so what stands under a test of it vanishes.

```diff
vector.cuh:
- #ifdef __CUDACC__
+ #if defined(__CUDACC__) || defined(__HIPCC__)
  #define HOST_DEVICE __host__ __device__
  #endif
```

Defining `__CUDACC__` for hipcc would not do: rocThrust then picks its CUDA back end.
"""

from collections.abc import Iterator

from rocm_migrate.hipify.analysis.branches import Test
from rocm_migrate.hipify.analysis.guard_findings import guard_reports
from rocm_migrate.hipify.analysis.source import CudaSource
from rocm_migrate.hipify.output.repairs import Report, kernel_rule


@kernel_rule("__CUDACC__", "__NVCC__")
def compiler_guard(source: CudaSource) -> Iterator[Report]:
    return guard_reports(
        source,
        Test.COMPILER,
        "hipcc does not define nvcc's macros, so it takes the host compiler's side of this test.",
    )
