// Reductions over the lanes in a 32-bit mask.
#define CUDA_TO_HIP_REDUCTION(name, T, combined)                        \
  __device__ inline T __reduce_##name##_sync(unsigned mask, T value) {  \
    T a = __shfl(value, __builtin_ctz(mask), 32);                       \
    while (mask &= mask - 1) {                                          \
      T b = __shfl(value, __builtin_ctz(mask), 32);                     \
      a = combined;                                                     \
    }                                                                   \
    return a;                                                           \
  }
CUDA_TO_HIP_REDUCTION(add, int, a + b)
CUDA_TO_HIP_REDUCTION(min, int, b < a ? b : a)
CUDA_TO_HIP_REDUCTION(max, int, b > a ? b : a)
CUDA_TO_HIP_REDUCTION(add, unsigned, a + b)
CUDA_TO_HIP_REDUCTION(min, unsigned, b < a ? b : a)
CUDA_TO_HIP_REDUCTION(max, unsigned, b > a ? b : a)
CUDA_TO_HIP_REDUCTION(and, unsigned, a & b)
CUDA_TO_HIP_REDUCTION(or, unsigned, a | b)
CUDA_TO_HIP_REDUCTION(xor, unsigned, a ^ b)
#undef CUDA_TO_HIP_REDUCTION
