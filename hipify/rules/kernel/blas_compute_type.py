"""hipBLAS does not take a data type as the compute type of `cublasGemmEx`.

```diff
$ rocm-migrate apply --unsafe-fixes
gemm.cu:
  void multiply() {
    cublasGemmEx(handle, op, op, m, n, k, &alpha, a, CUDA_R_16F, m, b, CUDA_R_16F, k,
-                &beta, c, CUDA_R_16F, m, CUDA_R_32F, algorithm);
+                &beta, c, CUDA_R_16F, m, CUBLAS_COMPUTE_32F, algorithm);
  }
```

The fix is unsafe: it needs CUDA 11 or later, and the old form also followed the handle's math mode.
"""

import re
from collections.abc import Iterator

from rocm_migrate.api import Finding, Fix
from rocm_migrate.hipify.api import CudaSource, kernel_rule

_CALLS = ("cublasGemmEx", "cublasGemmBatchedEx", "cublasGemmStridedBatchedEx")
_UNSAFE = "it needs CUDA 11, and ignores the handle's pedantic math mode"


@kernel_rule(trigger=_CALLS)
def blas_compute_type(source: CudaSource) -> Iterator[Finding]:
    for call in source.calls(*(name for name in _CALLS if not source.defines_for_hip(name))):
        for given in call.arguments[-2:-1]:
            message = "hipBLAS needs a CUBLAS_COMPUTE_* value here, and not a data type."
            if precision := re.fullmatch(r"CUDA_[RC]_(16F|32F|64F|32I)", given.text):
                name = f"CUBLAS_COMPUTE_{precision[1]}"
                yield source.mechanical(
                    given,
                    message,
                    Fix(
                        [source.edit(given, name)],
                        unsafe_because=_UNSAFE,
                    ),
                )
            elif source.has_type(given, "cudaDataType", "cudaDataType_t"):
                yield source.manual(given, f"{message} Make {given.text} a cublasComputeType_t.")
