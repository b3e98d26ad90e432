"""HIP's texture objects and driver addresses are pointers, where CUDA's are integers.

```diff
main.cu:
  CUdeviceptr second_half(CUdeviceptr first, size_t bytes) {
!   return first + bytes / 2;
  }
```

Cast to `uintptr_t` for the arithmetic, and back. That suits nvcc too.
"""

import re
from collections.abc import Iterator

from rocm_migrate.api import Finding
from rocm_migrate.hipify.api import (
    CudaSource,
    kernel_rule,
)

_HANDLES = ("CUdeviceptr", "cudaTextureObject_t", "cudaSurfaceObject_t", "CUtexObject")
_ARITHMETIC = re.compile(r"\s*(?:[+%^]|-(?!>)|&(?!&)|\|(?!\|)|>>(?!\s*>)|<<)")


@kernel_rule(trigger=_HANDLES)
def handle_arithmetic(source: CudaSource) -> Iterator[Finding]:
    cpp = source.cpp
    kinds = {
        (cpp.after(kind.end).text, source.function_at(kind.start)): kind.text
        for kind in source.find(*_HANDLES)
        if cpp.after(kind.end).text.isidentifier() and not source.defines(kind.text)
    }
    uses = {}
    for use in source.find_all({name for name, _ in kinds}):
        kind = kinds.get((use.text, source.function_at(use.start)))
        is_cast = cpp.before(use.start).text == ")"
        if kind and not is_cast and _ARITHMETIC.match(cpp.masked, use.end):
            # GCC allows arithmetic on a void pointer, and it is GCC that reads host files.
            uses[use] = kind if source.has_device_code or kind != "CUdeviceptr" else ""
    for use in source.first_in_each_function(use for use, kind in uses.items() if kind):
        yield source.manual(
            use, f"{uses[use]} is a pointer in HIP. Cast it to uintptr_t for arithmetic."
        )
