"""hipBLAS has no matrix product from 8-bit integers to `float`.

```diff
gemm.cu:
  void product(cublasHandle_t h, int n, float *one, float *zero, char *a, char *b, float *c) {
!   cublasGemmEx(h, CUBLAS_OP_T, CUBLAS_OP_N, n, n, n, one, a, CUDA_R_8I, n, b, CUDA_R_8I, n,
!                zero, c, CUDA_R_32F, n, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
  }
```

The call compiles, and returns "not supported". Compute 32-bit integers, and convert them.
"""

from collections.abc import Iterator

from rocm_migrate.api import Finding
from rocm_migrate.hipify.api import CudaSource, kernel_rule

_PRODUCTS = ("cublasGemmEx", "cublasGemmBatchedEx", "cublasGemmStridedBatchedEx")


@kernel_rule(trigger="CUDA_R_8I")
def int8_gemm(source: CudaSource) -> Iterator[Finding]:
    for call in source.calls(*_PRODUCTS):
        types = [argument.text for argument in call.arguments if "CUDA_R_" in argument.text]
        if types[:3] == ["CUDA_R_8I", "CUDA_R_8I", "CUDA_R_32F"]:
            yield source.manual(
                (call.name.start, call.close),
                "hipBLAS cannot multiply 8-bit integers into floats, so this call returns an error "
                "on AMD. Ask for CUDA_R_32I with CUBLAS_COMPUTE_32I, and convert the result.",
            )
