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

from rocm_migrate.hipify.analysis.source import CudaSource
from rocm_migrate.hipify.output.repairs import Manual, Repair, Report, kernel_rule

_CALLS = ("cublasGemmEx", "cublasGemmBatchedEx", "cublasGemmStridedBatchedEx")


@kernel_rule(*_CALLS)
def blas_compute_type(source: CudaSource) -> Iterator[Report]:
    declared = source.search(r"\bcudaDataType(?:_t)?\s+\w+")
    data_types = {declaration.text.split()[-1] for declaration in declared}
    for call in source.calls(*_CALLS):
        for given in call.arguments[-2:-1]:
            message = "hipBLAS needs a CUBLAS_COMPUTE_* value here, and not a data type."
            if precision := re.fullmatch(r"CUDA_[RC]_(16F|32F|64F|32I)", given.text):
                name = f"CUBLAS_COMPUTE_{precision[1]}"
                yield Repair(
                    given,
                    message,
                    [(given.start, given.end, name)],
                    aliases={name: f"HIP{name[2:]}"},
                    unsafe_because="it needs CUDA 11, and ignores the handle's pedantic math mode",
                )
            elif given.text in data_types:
                yield Manual(given, f"{message} Make {given.text} a cublasComputeType_t.")
