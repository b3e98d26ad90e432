"""ROCm has no equivalent of this NVIDIA header.

```diff
main.cu:
! #include <cudnn.h>
```

The finding names the ROCm library that has the same features behind a different API, if there is
one.
"""

from collections.abc import Iterator

from rocm_migrate.api import Finding
from rocm_migrate.hipify.analysis.obstacles import ObstacleKind
from rocm_migrate.hipify.api import CudaSource, kernel_rule


@kernel_rule(trigger="include")
def no_twin_header(source: CudaSource) -> Iterator[Finding]:
    for _, header, advice in source.obstacles(ObstacleKind.HEADER) if source.may_use_cuda else ():
        yield source.manual(header, f"ROCm has no {header.text}. {advice}.")
