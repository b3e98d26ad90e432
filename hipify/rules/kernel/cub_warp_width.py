"""A CUB warp primitive with no width silently spans 64 lanes on some AMD GPUs.

```diff
$ rocm-migrate apply --unsafe-fixes
kernel.cu:
- using Reduce = cub::WarpReduce<float>;
+ using Reduce = cub::WarpReduce<float, 32>;
```

The fix is unsafe, because it is wrong where the code around it counts in `warpSize`.
"""

from collections.abc import Iterator

from rocm_migrate.api import Finding, Fix
from rocm_migrate.hipify.api import (
    CudaSource,
    kernel_rule,
)

_UNSAFE = "a width of 32 is wrong if the code round it follows warpSize"


@kernel_rule(trigger=("WarpReduce", "WarpScan"))
def cub_warp_width(source: CudaSource) -> Iterator[Finding]:
    cpp = source.cpp
    for name in source.live(cpp.find(("WarpReduce", "WarpScan"))) if source.sees("cub") else ():
        owner = cpp.before(cpp.before(name.start).start).text if cpp.is_member(name) else "cub"
        for arguments in cpp.search(r"\s*<[^<>,;]*(?:<[^<>;]*>\s*)?>", name.end, name.end + 200):
            if owner == "cub" and arguments.start == name.end:
                yield source.mechanical(
                    name,
                    f"cub::{name.text} with no width spans 64 lanes on some AMD GPUs.",
                    Fix(
                        [source.insert(arguments.end - 1, ", 32")],
                        unsafe_because=_UNSAFE,
                    ),
                )
