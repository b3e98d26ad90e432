"""In C, HIP's `float4` and similar types are less strictly aligned than in C++.

```diff
job.h:
  #include <vector_types.h>
! typedef struct { int count; float4 origin; } Job;
main.c:
  #include "job.h"
cuda_to_hip.h:
+ #define float4 cuda_to_hip_float4
```

A struct that contains one then has one layout in C files and another in kernels, and each reads the
other's fields at the wrong offsets. The fix gives the type the alignment of C++ in C too.
"""

import re
from collections.abc import Iterator

from rocm_migrate.api import Finding, Fix
from rocm_migrate.hipify.api import CudaSource, Readers, Shim, kernel_rule
from rocm_migrate.hipify.catalog.names import VECTOR_TYPE

_KINDS = ("char", "short", "int", "long", "float", "double")
_ALIGNED = re.compile(rf"{VECTOR_TYPE}(?<=[24])")


@kernel_rule(trigger=[f"{kind}{n}" for kind in _KINDS for n in "24"])
def vector_layout(source: CudaSource) -> Iterator[Finding]:
    if not source.may_use_cuda or not source.is_read_as_c:
        return
    for name in sorted(filter(_ALIGNED.fullmatch, source.cpp.names)):
        for use in source.find(name)[:1] if not source.defines_for_hip(name) else ():
            yield source.mechanical(
                use,
                f"In C, HIP's {name} is less strictly aligned than in kernels, so a struct that "
                "contains one silently has two layouts.",
                Fix(needs=[_aligned(name)]),
            )


def _aligned(name: str) -> Shim:
    return Shim(
        f"aligned_{name}",
        f"typedef {name} cuda_to_hip_{name} __attribute__((aligned(sizeof({name}))));\n"
        f"#define {name} cuda_to_hip_{name}\n",
        Readers.C,
    )
