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

from rocm_migrate.hipify.analysis.source import CudaSource
from rocm_migrate.hipify.output.repairs import Repair, Report, kernel_rule


@kernel_rule("WarpReduce", "WarpScan")
def cub_warp_width(source: CudaSource) -> Iterator[Report]:
    cpp = source.cpp
    for name in source.live(cpp.find(("WarpReduce", "WarpScan"))) if source.sees("cub") else ():
        owner = cpp.before(cpp.before(name.start).start).text if cpp.is_member(name) else "cub"
        for arguments in cpp.search(r"\s*<[^<>,;]*(?:<[^<>;]*>\s*)?>", name.end, name.end + 200):
            if owner == "cub" and arguments.start == name.end:
                yield Repair(
                    name,
                    f"cub::{name.text} with no width spans 64 lanes on some AMD GPUs.",
                    [(arguments.end - 1, arguments.end - 1, ", 32")],
                    unsafe_because="a width of 32 is wrong if the code round it follows warpSize",
                )
