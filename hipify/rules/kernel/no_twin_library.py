"""This code calls an NVIDIA library that has no equivalent on ROCm.

```diff
kernel.cu:
  __global__ void multiply() {
!   nvcuda::wmma::mma_sync(sum, a, b, sum);
  }
```

It covers cuDNN, WMMA, CUTLASS, libcu++, NPP, OptiX, nvJPEG, NVML, cuTENSOR and CUPTI. Each is
reported at its first use in each function.
"""

from collections import defaultdict
from collections.abc import Iterator

from rocm_migrate.hipify.analysis.obstacles import Kind, live_obstacles
from rocm_migrate.hipify.analysis.source import CudaSource
from rocm_migrate.hipify.output.repairs import Manual, Report, kernel_rule


@kernel_rule()
def no_twin_library(source: CudaSource) -> Iterator[Report]:
    uses = defaultdict(list)
    for _, token, advice in live_obstacles(source, Kind.LIBRARY) if source.may_use_cuda else ():
        uses[advice].append(token)
    for advice, tokens in uses.items():
        for token in source.first_in_each_function(tokens):
            yield Manual(token, f"ROCm has no {token.text}. {advice}.")
