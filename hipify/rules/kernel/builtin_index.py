"""In HIP, `threadIdx` and the other built-in indices do not convert to a `uint3`.

```diff
kernel.cu:
  __global__ void kernel() {
-   uint3 id = threadIdx;
+   uint3 id = make_uint3(threadIdx.x, threadIdx.y, threadIdx.z);
  }
```

The fix builds the `uint3` from the three components, which means the same to nvcc.
"""

from collections.abc import Iterator

from rocm_migrate.api import Finding, Fix
from rocm_migrate.hipify.api import CudaSource, kernel_rule


@kernel_rule(trigger="uint3", narrow=r"\buint3\b")
def builtin_index(source: CudaSource) -> Iterator[Finding]:
    cpp = source.cpp
    if not cpp.mentions("uint3"):
        return
    for index in source.find("threadIdx", "blockIdx", "blockDim", "gridDim"):
        sign, follower = cpp.before(index.start), cpp.after(index.end)
        is_whole_value = sign.text in ("=", "(", "{") and follower.text in (";", ",", ")", "}")
        if is_whole_value and source.has_type(cpp.before(sign.start), "uint3"):
            parts = ", ".join(f"{index.text}.{axis}" for axis in "xyz")
            fix = Fix([source.edit(index, f"make_uint3({parts})")])
            yield source.mechanical(index, f"HIP's {index.text} does not convert to a uint3.", fix)
