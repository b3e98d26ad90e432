// hipBLAS leaves out the const of the factors and pivots, which these functions only read.
#include <hipblas/hipblas.h>
#define CUDA_TO_HIP_CONST_FACTORS(solve, invert)                                                   \
  template <class T>                                                                               \
  hipblasStatus_t solve(hipblasHandle_t handle, hipblasOperation_t operation, int n, int columns,  \
                        const T *const a[], int lda, const int *pivots, T *const b[], int ldb,     \
                        int *info, int count) {                                                    \
    return solve(handle, operation, n, columns, const_cast<T *const *>(a), lda, pivots, b, ldb,    \
                 info, count);                                                                     \
  }                                                                                                \
  template <class T>                                                                               \
  hipblasStatus_t invert(hipblasHandle_t handle, int n, const T *const a[], int lda,               \
                         const int *pivots, T *const c[], int ldc, int *info, int count) {         \
    return invert(handle, n, const_cast<T *const *>(a), lda, const_cast<int *>(pivots), c, ldc,    \
                  info, count);                                                                    \
  }
CUDA_TO_HIP_CONST_FACTORS(hipblasSgetrsBatched, hipblasSgetriBatched)
CUDA_TO_HIP_CONST_FACTORS(hipblasDgetrsBatched, hipblasDgetriBatched)
CUDA_TO_HIP_CONST_FACTORS(hipblasCgetrsBatched, hipblasCgetriBatched)
CUDA_TO_HIP_CONST_FACTORS(hipblasZgetrsBatched, hipblasZgetriBatched)
#undef CUDA_TO_HIP_CONST_FACTORS
