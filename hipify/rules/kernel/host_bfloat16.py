"""A host compiler cannot compile the bfloat16 header of HIP 6.

```diff
weights.cpp:
! #include <cuda_bf16.h>
kernel.cu:
  #include <cuda_bf16.h>
```

The header includes device code without a guard. The fix keeps that part out of host files.
"""

from collections.abc import Iterator

from rocm_migrate.api import Finding, Fix
from rocm_migrate.hipify.api import SHIMS, CudaSource, Layout, kernel_rule
from rocm_migrate.hipify.catalog.headers import BFLOAT16_HEADERS
from rocm_migrate.languages.cpp.files import is_translation_unit


@kernel_rule(trigger=BFLOAT16_HEADERS)
def host_bfloat16(source: CudaSource) -> Iterator[Finding]:
    headers = source.live(
        i.header for i in source.cpp.includes if i.header.text in BFLOAT16_HEADERS
    )
    if headers and source.layout is not Layout.HIP and source.has_user(_is_host_file):
        message = "A host compiler reads this header, and cannot compile HIP 6's equivalent."
        yield source.mechanical(headers[0], message, Fix(needs=[SHIMS["host_bfloat16"]]))


def _is_host_file(source: CudaSource) -> bool:
    return is_translation_unit(source.path) and not source.is_cu
