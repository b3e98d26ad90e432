"""hipBLASLt takes the scale type of a matrix product only when its descriptor is created.

```diff
main.cu:
  void describe(cublasLtMatmulDesc_t &desc) {
    cudaDataType_t type = CUDA_R_32F;
    cublasLtMatmulDescCreate(&desc, CUBLAS_COMPUTE_32F, CUDA_R_32F);
-   cublasLtMatmulDescSetAttribute(
-       desc, CUBLASLT_MATMUL_DESC_SCALE_TYPE, &type, sizeof type);
+   HIP_OR_CUDA(CUBLAS_STATUS_SUCCESS, cublasLtMatmulDescSetAttribute(
+       desc, CUBLASLT_MATMUL_DESC_SCALE_TYPE, &type, sizeof type));
  }
```

A call that sets the same type again changes nothing, so the HIP build leaves it out. The rule
`no-twin-name` reports a call that sets a different type.
"""

from collections.abc import Iterator

from rocm_migrate.api import Finding
from rocm_migrate.hipify.analysis.scale_types import ATTRIBUTE, repeated_scale_types
from rocm_migrate.hipify.api import CudaSource, kernel_rule
from rocm_migrate.hipify.output.selector import for_hip


@kernel_rule(trigger=ATTRIBUTE)
def blas_scale_type(source: CudaSource) -> Iterator[Finding]:
    for call in repeated_scale_types(source):
        if source.branches.is_live(call.close):
            whole = call.name._replace(end=call.close + 1)
            message = (
                "hipBLASLt cannot set the scale type again. This call only repeats the same type."
            )
            yield source.mechanical(
                call.name, message, for_hip(source, whole, "CUBLAS_STATUS_SUCCESS")
            )
