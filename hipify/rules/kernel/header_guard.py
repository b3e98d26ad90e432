"""A test of the include guard of a CUDA header is false under HIP.

```diff
errors.cu:
  #include <cublas_v2.h>
- #ifdef CUBLAS_API_H_
+ #if defined(CUBLAS_API_H_) || defined(HIPBLAS_H)
  const char *describe(cublasStatus_t status);
  #endif
```

The guard of a library that the project never includes is left alone.
"""

from collections.abc import Iterator

from rocm_migrate.hipify.analysis.branches import HEADER_GUARDS, Test
from rocm_migrate.hipify.analysis.guard_findings import guard_reports
from rocm_migrate.hipify.analysis.source import CudaSource
from rocm_migrate.hipify.output.repairs import Report, kernel_rule


@kernel_rule(*HEADER_GUARDS)
def header_guard(source: CudaSource) -> Iterator[Report]:
    return guard_reports(
        source,
        Test.HEADER,
        "This tests whether a CUDA header has been included, which is never so under HIP.",
    )
