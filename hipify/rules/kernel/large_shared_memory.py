"""Most AMD GPUs give a block at most 64 KB of shared memory.

```diff
main.cu:
  __global__ void kernel() {}
  void prepare() {
!   cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, 96 * 1024);
  }
```

The launch then fails at run time. Use smaller tiles, sized from `sharedMemPerBlock`. The finding
blocks only if the size is a constant that is too large.
"""

from collections.abc import Iterator

from rocm_migrate.api import Finding
from rocm_migrate.hipify.analysis.constants import with_constants
from rocm_migrate.hipify.api import CudaSource, kernel_rule
from rocm_migrate.languages.cpp.conditions import evaluate

_LIMIT = 64 * 1024
_ATTRIBUTES = (
    "cudaFuncAttributeMaxDynamicSharedMemorySize",
    "CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES",
)


@kernel_rule(trigger=_ATTRIBUTES)
def large_shared_memory(source: CudaSource) -> Iterator[Finding]:
    for call in source.calls("cudaFuncSetAttribute", "cuFuncSetAttribute"):
        if len(call.arguments) >= 3 and call.arguments[-2].text in _ATTRIBUTES:
            exceeds = evaluate(f"({with_constants(source, call.arguments[-1])}) > {_LIMIT}", {})
            if exceeds is not False and not source.branches.is_written_for_hip(call.close):
                yield source.manual(
                    call.name,
                    f"This {'asks' if exceeds else 'fails if it asks'} for more than the 64 KB of "
                    "shared memory that most AMD GPUs give a block. Size tiles from "
                    "sharedMemPerBlock.",
                    blocking=bool(exceeds),
                )
