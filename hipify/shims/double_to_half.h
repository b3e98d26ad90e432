#include <hip/hip_fp16.h>
template <class = void>
__host__ __device__ inline __half __double2half(double a) { return __half_raw{(_Float16)a}; }
