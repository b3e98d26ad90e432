"""A test of the include guard of a CUDA header is false under HIP.

```diff
errors.cu:
  #include <cublas_v2.h>
- #ifdef CUBLAS_API_H_
+ #if defined(CUBLAS_API_H_) || defined(HIPBLAS_H)
  const char *describe(cublasStatus_t status);
  #endif
```

The guard of a library that the project never includes is left alone. `__has_include` gets the same
fix for a header that the port replaces.
"""

from collections.abc import Iterator

from rocm_migrate.api import Finding
from rocm_migrate.hipify.analysis.compiler_macros import Subject
from rocm_migrate.hipify.analysis.guard_findings import guard_findings
from rocm_migrate.hipify.api import CudaSource, kernel_rule
from rocm_migrate.hipify.catalog import headers


@kernel_rule(trigger=(*headers.GUARDS, "__has_include"))
def header_guard(source: CudaSource) -> Iterator[Finding]:
    return guard_findings(
        source,
        Subject.HEADER,
        "This tests for a CUDA header. The test is false under HIP, so hipcc takes the other side.",
    )
