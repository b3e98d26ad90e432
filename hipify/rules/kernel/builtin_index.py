"""In HIP, `uint3`, `dim3` and the built-in indices such as `threadIdx` do not all convert.

```diff
kernel.cu:
  __global__ void kernel(uint3 size) {
-   uint3 id = threadIdx;
+   uint3 id = make_uint3(threadIdx.x, threadIdx.y, threadIdx.z);
-   dim3 extent = size;
+   dim3 extent = dim3(size.x, size.y, size.z);
  }
```

The fix builds the new value from the three components, which means the same to nvcc. The result
of a call must be stored in a variable first, by hand.
"""

from collections.abc import Iterator

from rocm_migrate.api import Finding
from rocm_migrate.hipify.analysis.expression_types import conversions
from rocm_migrate.hipify.analysis.index_types import converted_by_components
from rocm_migrate.hipify.api import CudaSource, kernel_rule


@kernel_rule(trigger="uint3", narrow=r"(?:\b|make_)uint3\b")
def builtin_index(source: CudaSource) -> Iterator[Finding]:
    if source.may_use_cuda and source.cpp.mentions("uint3", "make_uint3"):
        for value, to in conversions(source, "uint3", "dim3"):
            yield from converted_by_components(source, value, to)
