"""HIP has no CUDA version, so a test of one silently selects the code for old releases.

```diff
main.cu:
- #if CUDART_VERSION >= 11020
+ #if CUDART_VERSION >= 11020 || defined(USE_HIP) || defined(__HIPCC__)
  void allocate(void **p) { cudaMallocAsync(p, 64, 0); }
  #endif
```

The fix makes HIP take the branch for the newest CUDA release whose code it can compile.
"""

from collections.abc import Iterator

from rocm_migrate.api import Finding
from rocm_migrate.hipify.analysis.compiler_macros import Subject
from rocm_migrate.hipify.analysis.guard_findings import guard_findings
from rocm_migrate.hipify.api import (
    CudaSource,
    kernel_rule,
)


@kernel_rule(trigger=("_VERSION", "_VER_M"))
def version_guard(source: CudaSource) -> Iterator[Finding]:
    return guard_findings(
        source,
        Subject.VERSION,
        "HIP has no CUDA version, so it silently takes the branch for the oldest release.",
    )
