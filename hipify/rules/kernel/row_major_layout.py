"""hipBLASLt has ignored a request for row-major matrices.

```diff
gemm.cu:
! cublasLtOrder_t order = CUBLASLT_ORDER_ROW;
```

It then multiplies the matrices as if they were column-major, without an error. This was seen with
ROCm 7.2 on gfx90a. The column-major form of the product is right with both libraries.
"""

from collections.abc import Iterator

from rocm_migrate.api import Finding
from rocm_migrate.hipify.api import CudaSource, kernel_rule


@kernel_rule(trigger="CUBLASLT_ORDER_ROW")
def row_major_layout(source: CudaSource) -> Iterator[Finding]:
    names = source.find("CUBLASLT_ORDER_ROW")
    before = {name: source.cpp.masked[max(0, name.start - 20) : name.start] for name in names}
    requests = (name for name in names if not before[name].rstrip().endswith(("case", "==", "!=")))
    for name in source.first_in_each_function(requests):
        yield source.manual(
            name,
            "hipBLASLt may ignore the row-major order, and then computes a wrong product. Use "
            "column-major layouts, and swap A with B and rows with columns.",
        )
