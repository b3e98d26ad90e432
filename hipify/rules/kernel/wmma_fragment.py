"""HIP has no WMMA, the interface to NVIDIA's tensor cores.

```diff
kernel.cu:
  #include <mma.h>
! using namespace nvcuda;
  __device__ void clear(wmma::fragment<wmma::accumulator, 16, 16, 16, float> &sum) {
    wmma::fill_fragment(sum, 0.f);
  }
```

A shim supplies the fragments and their operations with shuffles. It gives the right results on
every AMD GPU but does not use the matrix cores, so a finding that does not block names rocWMMA.
The experimental fragments of 4 bits and 1 bit must be ported by hand.
"""

from collections.abc import Iterator

from rocm_migrate.api import Finding, Fix
from rocm_migrate.hipify.api import SHIMS, CudaSource, kernel_rule


@kernel_rule(trigger=("wmma", "nvcuda"))
def wmma_fragment(source: CudaSource) -> Iterator[Finding]:
    if source.reaches_header("rocwmma/") or not source.has_device_code:
        return
    uses = source.search(r"\bnvcuda\b|(?<!::)\bwmma(?=\s*::)")
    if uses and (source.reaches_header("mma.h") or source.sees("nvcuda")):
        yield source.mechanical(uses[0], "HIP has no WMMA.", Fix(needs=[SHIMS["wmma"]]))
        for name in source.live(source.cpp.find(["mma_sync"]))[:1]:
            yield source.manual(
                name,
                "The port's WMMA gives the right results, but does not use the matrix cores. For "
                "speed, rewrite this on rocWMMA (<rocwmma/rocwmma.hpp>) where a GPU has them.",
                blocking=False,
            )
