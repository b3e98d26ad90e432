"""hipSPARSE refuses to multiply a sparse matrix of 16-bit floats.

```diff
sparse.cu:
  void describe(cusparseSpMatDescr_t *a, int n, int *rows, int *columns, void *values) {
!   cusparseCreateCsr(a, n, n, n, rows, columns, values, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                      CUSPARSE_INDEX_BASE_ZERO, CUDA_R_16F);
  }
```

The product has returned "not supported". That depends on the operation and on ROCm's version, so
this does not block.
"""

from collections.abc import Iterator

from rocm_migrate.api import Finding
from rocm_migrate.hipify.api import CudaSource, kernel_rule

_CREATORS = ("cusparseCreateCsr", "cusparseCreateCsc", "cusparseCreateCoo")


@kernel_rule(trigger=_CREATORS)
def sparse_half(source: CudaSource) -> Iterator[Finding]:
    for call in source.calls(*_CREATORS):
        if any(kind.text in ("CUDA_R_16F", "CUDA_R_16BF") for kind in call.arguments[-1:]):
            yield source.manual(
                call.name,
                'hipSPARSE may return "not supported" for a product of 16-bit floats. Check its '
                "status, and convert the values to float if it does.",
                blocking=False,
            )
