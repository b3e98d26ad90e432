"""HIP reads the second launch bound as waves per execution unit, not blocks per multiprocessor.

```diff
kernel.cu:
! __global__ void __launch_bounds__(256, 4) kernel() {}
```

Results stay right, but the kernel may be slower. Convert the number for HIP, or drop it there.
"""

from collections.abc import Iterator

from rocm_migrate.api import Finding
from rocm_migrate.hipify.api import (
    CudaSource,
    kernel_rule,
)


@kernel_rule(trigger="__launch_bounds__")
def launch_bounds(source: CudaSource) -> Iterator[Finding]:
    for call in source.calls("__launch_bounds__"):
        limits_occupancy = len(call.arguments) > 1 and call.arguments[1].text not in ("0", "1")
        if limits_occupancy and not source.branches.is_written_for_hip(call.close):
            yield source.manual(
                call.name,
                "HIP silently reads the second bound as waves per execution unit, which may slow "
                "the kernel. Under HIP give blocks * threads / (4 * warpSize), or only the first.",
            )
