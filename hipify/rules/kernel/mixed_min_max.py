"""HIP's `min` and `max` of a signed and an unsigned integer give a `double`.

```diff
kernel.cu:
  __global__ void pick(float *values, int count) {
!   values[0] = values[min(count - 1, blockIdx.x)];
  }
```

That does not compile where an integer is needed. The fix adds CUDA's overloads.
"""

import re
from collections.abc import Iterator

from rocm_migrate.api import Finding, Fix
from rocm_migrate.hipify.api import (
    SHIMS,
    CudaSource,
    kernel_rule,
)

_INDICES = ("threadIdx", "blockIdx", "blockDim", "gridDim")


@kernel_rule(trigger=("min", "max"))
def mixed_min_max(source: CudaSource) -> Iterator[Finding]:
    cpp = source.cpp
    if "__device__" not in cpp.names and "__global__" not in cpp.names:
        return
    declared = source.search(r"\b(?:unsigned(?:\s+int)?|uint|uint32_t)\s+\w+")
    unsigned = {*_INDICES, *(declaration.text.split()[-1] for declaration in declared)}
    for call in source.calls("min", "max"):
        signs = {unsigned.isdisjoint(re.findall(r"\w+", a.text)) for a in call.arguments}
        before, after = cpp.before(call.name.start).text, cpp.after(call.close + 1).text
        needs_integer = before in ("[", "+", "-", "%", "&") or after in ("]", "%", "&", ">", "<")
        if len(signs) == 2 and needs_integer and not source.defines(call.name.text):
            message = f"HIP's {call.name.text} of a signed and an unsigned integer is a double."
            yield source.mechanical(call.name, message, Fix(needs=[SHIMS["mixed_min_max"]]))
            return
