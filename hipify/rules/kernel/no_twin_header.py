"""ROCm has no counterpart of this NVIDIA header.

```diff
main.cu:
! #include <cudnn.h>
```

The finding names the ROCm library that does the same job through another API, if there is one.
"""

from collections.abc import Iterator

from rocm_migrate.hipify.analysis.obstacles import Kind, live_obstacles
from rocm_migrate.hipify.analysis.source import CudaSource
from rocm_migrate.hipify.output.repairs import Manual, Report, kernel_rule


@kernel_rule("include")
def no_twin_header(source: CudaSource) -> Iterator[Report]:
    for _, header, advice in live_obstacles(source, Kind.HEADER) if source.may_use_cuda else ():
        yield Manual(header, f"ROCm has no {header.text}. {advice}.")
