"""On gfx90a, an integer `atomicMin` or `atomicMax` on managed memory is silently lost.

```diff
kernel.cu:
  __managed__ int best;
! __global__ void nearest(int distance) { atomicMin(&best, distance); }
```

Use a compare-and-swap loop, or keep the value in device memory.
"""

import re
from collections.abc import Iterator

from rocm_migrate.api import Finding
from rocm_migrate.hipify.api import CudaSource, kernel_rule

_ATOMICS = ("atomicMin", "atomicMax", "atomicMin_system", "atomicMax_system")
_MANAGED = ("cudaMallocManaged", "cuMemAllocManaged", "__managed__")


@kernel_rule(trigger=("atomicMin", "atomicMax"))
def managed_atomic(source: CudaSource) -> Iterator[Finding]:
    if any(user.sees(*_MANAGED) for user in source.users):
        unmanaged = {name for file in source.closure for name in _unmanaged(file)}
        calls = (
            call.name
            for call in source.calls(*_ATOMICS)
            if call.arguments and not source.is_declaration(call.name)
            if unmanaged.isdisjoint(re.findall(r"^\W*(\w+)", call.arguments[0].text))
        )
        for name in source.first_in_each_function(calls):
            yield source.manual(
                name,
                f"If this {name.text} is on managed memory, gfx90a silently loses the update. Use "
                "a compare-and-swap loop, or device memory.",
            )


def _unmanaged(source: CudaSource) -> Iterator[str]:
    """The variables that are declared to be in shared or plain device memory."""
    pattern = r"(?:__managed__\s+)?__(?:device|shared)__[\w\s]{1,200}(?=[\[=;])"
    for declaration in source.search(pattern):
        if "__managed__" not in declaration.text:
            yield declaration.text.split()[-1]
