"""`alloca` in device code has given threads overlapping memory on AMD GPUs.

```diff
tree.cu:
  __global__ void evaluate(float *out) {
!   float *stack = (float *)alloca(2048 * sizeof(float));
  }
```

The results are right with few threads and wrong with many. Use an array of a fixed length.
"""

from collections.abc import Iterator

from rocm_migrate.api import Finding
from rocm_migrate.hipify.api import CudaSource, kernel_rule


@kernel_rule(trigger="alloca", narrow=r"alloca\s*\(")
def device_alloca(source: CudaSource) -> Iterator[Finding]:
    calls = (call.name for call in source.calls("alloca", "__builtin_alloca"))
    for name in source.first_in_each_function(calls):
        function = source.function_at(name.start)
        if function and function.is_device_code and function.name != name:
            yield source.manual(
                name,
                "On AMD GPUs, memory from alloca can overlap that of other threads, which silently "
                "corrupts it. Use an array of a fixed length.",
            )
