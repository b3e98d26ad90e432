"""clang does not let an array of run-time length have an initialiser, which GCC allows.

```diff
main.cu:
  __global__ void kernel(cudaSurfaceObject_t *surfaces);
! void copy(int planes) { cudaSurfaceObject_t surfaces[planes] = {0}; }
```

nvcc hands the host code of a `.cu` file to GCC, and hipcc to clang. Use `std::vector`, or `memset`.
"""

import re
from collections.abc import Iterator

from rocm_migrate.api import Finding
from rocm_migrate.hipify.api import (
    CudaSource,
    kernel_rule,
)

_INTEGER = r"(?:int|unsigned|long|size_t|u?int\d+_t)\s+(\w+)\b(?!\s*\()"


@kernel_rule(trigger="__global__")
def variable_length_array(source: CudaSource) -> Iterator[Finding]:
    if "__global__" not in source.cpp.names:
        return
    masked = source.cpp.masked
    arrays = source.search(r"\[[A-Za-z_]\w*\]\s*=\s*\{")
    variables: dict[int, set[str]] = {}
    for array in arrays:
        function = source.function_at(array.start)
        name = source.cpp.before(array.start)
        if not function or not source.cpp.before(name.start).text.isidentifier():
            continue
        if function.end not in variables:
            parameters = masked[function.name.end : function.head.end]
            changing = re.sub(r"\bconst(?:expr)?\b[^;]*", "", function.body.text)
            variables[function.end] = set(re.findall(_INTEGER, parameters + changing))
        length = source.cpp.after(array.start + 1).text
        if length in variables[function.end] and source.cpp.before(name.start).text != "else":
            yield source.manual(
                name,
                f"hipcc does not initialise {name.text}, whose length is not a constant. Use "
                "std::vector, or memset.",
            )
