"""Code that reads `warpSize` and also assumes 32 silently goes wrong where it is 64.

```diff
kernel.cu:
  __global__ void store(float *out, float sum) {
!   if (threadIdx.x % warpSize == 0) out[threadIdx.x / 32] = sum;
  }
```

Use one width throughout. The host has to ask the device for it, since one binary may serve both.
"""

from collections.abc import Iterator

from rocm_migrate.api import Finding
from rocm_migrate.hipify.analysis.warps import reads_warp_size
from rocm_migrate.hipify.api import (
    CudaSource,
    kernel_rule,
)

_ASSUMES_32 = (
    r"[/%]=?\s*32[uU]?\b(?!\.)|>>=?\s*5[uU]?\b|&=?\s*(?:31|0[xX]0*1[fF])[uU]?\b"
    r"|(?i:\b\w*(?:warp|lane)\w*)(?:\s*(?:[=*<]|==)\s*|[ \t]+)(?:32|31)[uU]?\b(?!\.)"
    r"|(?i:\b32[uU]?\s*\*\s*\w*(?:warp|lane))"
    r"|(?i:\bwarp\w*)\s*<<\s*5\b|\btiled_partition\s*<\s*32\s*>"
    r"|\bfor\s*\([^;]*=\s*16\s*;[^;]*;[^;)]*(?:>>=\s*1|/=\s*2)"
)


@kernel_rule(trigger=("32", "31", "5", "1f", "1F", "16"))
def warp_size(source: CudaSource) -> Iterator[Finding]:
    if not source.may_use_cuda or not reads_warp_size(source, also_on_host=True):
        return
    lines = {source.line_at(place.start): place for place in source.search(_ASSUMES_32)[::-1]}
    for _, place in sorted(lines.items()):
        if not source.branches.is_written_for_hip(place.start):
            yield source.manual(
                place,
                "This assumes 32 lanes, while other code reads warpSize, which is 64 on some AMD "
                "GPUs. Use one width throughout; on the host, ask the device for it.",
            )
