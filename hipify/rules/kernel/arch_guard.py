"""hipcc does not define `__CUDA_ARCH__`, so device code under a test of it is silently left out.

```diff
kernel.cu:
  __global__ void add(double *sum) {
- #if __CUDA_ARCH__ >= 600
+ #if __CUDA_ARCH__ >= 600 || defined(__HIP_DEVICE_COMPILE__)
    atomicAdd(sum, 1.0);
  #endif
  }
```

The fix makes HIP take the branch for the newest NVIDIA GPU whose code it can compile. If that code
contains PTX or WMMA and there is a fallback, HIP keeps the fallback. With no fallback, the finding
is manual.
"""

from collections.abc import Iterator

from rocm_migrate.api import Finding
from rocm_migrate.hipify.analysis.compiler_macros import Subject
from rocm_migrate.hipify.analysis.guard_findings import guard_findings
from rocm_migrate.hipify.api import (
    CudaSource,
    kernel_rule,
)


@kernel_rule(trigger="__CUDA_ARCH__")
def arch_guard(source: CudaSource) -> Iterator[Finding]:
    return guard_findings(
        source,
        Subject.ARCHITECTURE,
        "hipcc does not define __CUDA_ARCH__, so it silently takes the wrong branch of this test.",
    )
