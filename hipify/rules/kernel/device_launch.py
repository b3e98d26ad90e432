"""HIP has no dynamic parallelism: device code cannot launch kernels or call the runtime.

```diff
kernel.cu:
! __global__ void parent() { child<<<1, 32>>>(); }
```

Launch from the host, or turn the recursion into a loop over a work queue.
"""

import re
from collections.abc import Iterator

from rocm_migrate.api import Finding
from rocm_migrate.hipify.api import CudaSource, kernel_rule

_KERNEL = re.compile(r"\b\w+\s*(?:<[^;{}()]*>\s*)?$")


@kernel_rule(trigger=("__global__", "__device__"))
def device_launch(source: CudaSource) -> Iterator[Finding]:
    def runs_on_device(offset: int) -> bool:
        function = source.function_at(offset)
        if not function or "__host__" in function.head.text:
            return False
        return function.is_device_code and function.body.start <= offset

    for opening, _ in source.launches:
        if runs_on_device(opening.start):
            head = _KERNEL.search(source.cpp.masked, max(opening.start - 300, 0), opening.start)
            yield source.manual(
                opening._replace(start=head.start()) if head else opening,
                "HIP cannot launch a kernel from device code. Launch it from the host, or loop "
                "over a work queue.",
            )
    for use in source.api_uses:
        is_call = use.text.startswith("cuda") and source.cpp.after(use.end).text == "("
        if is_call and runs_on_device(use.start):
            yield source.manual(
                use, f"HIP cannot call {use.text} from device code. Call it on the host."
            )
