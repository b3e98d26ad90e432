"""In HIP, `threadIdx` and the other built-in indices do not convert to a `uint3`.

```diff
kernel.cu:
  __global__ void kernel() {
-   uint3 id = threadIdx;
+   uint3 id = make_uint3(threadIdx.x, threadIdx.y, threadIdx.z);
  }
```

nvcc reads both alike.
"""

from collections.abc import Iterator

from rocm_migrate.api import Finding, Fix
from rocm_migrate.hipify.api import (
    CudaSource,
    kernel_rule,
)


@kernel_rule(trigger="uint3")
def builtin_index(source: CudaSource) -> Iterator[Finding]:
    cpp = source.cpp
    declared = {(cpp.after(t.end).text, source.function_at(t.start)) for t in source.find("uint3")}
    for index in source.find("threadIdx", "blockIdx", "blockDim", "gridDim"):
        sign = cpp.before(index.start)
        if sign.text not in ("=", "(", "{") or cpp.after(index.end).text not in (
            ";",
            ",",
            ")",
            "}",
        ):
            continue
        if (cpp.before(sign.start).text, source.function_at(index.start)) in declared:
            parts = ", ".join(f"{index.text}.{axis}" for axis in "xyz")
            fix = Fix([source.edit(index, f"make_uint3({parts})")])
            yield source.mechanical(index, f"HIP's {index.text} does not convert to a uint3.", fix)
