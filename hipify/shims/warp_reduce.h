// Reductions over the lanes of a 32-lane warp that are in the mask.
#define CUDA_TO_HIP_REDUCTION(name, T, combined)                                                  \
  template <class Mask>                                                                           \
  __device__ inline T(__reduce_##name##_sync)(Mask mask, T value) CUDA_TO_HIP_IF_NARROW(Mask) {   \
    const auto combine = [](T a, T b) -> T { return combined; };                                  \
    unsigned lanes = mask & cuda_to_hip::activemask();                                            \
    if (lanes == 0xffffffffu) {                                                                   \
      for (int step = 16; step; step /= 2) value = combine(value, (__shfl_xor)(value, step, 32)); \
      return value;                                                                               \
    }                                                                                             \
    T total = (__shfl)(value, __builtin_ctz(lanes), 32);                                          \
    while (lanes &= lanes - 1) total = combine(total, (__shfl)(value, __builtin_ctz(lanes), 32)); \
    return total;                                                                                 \
  }
CUDA_TO_HIP_REDUCTION(add, int, (unsigned)a + b)
CUDA_TO_HIP_REDUCTION(min, int, b < a ? b : a)
CUDA_TO_HIP_REDUCTION(max, int, b > a ? b : a)
CUDA_TO_HIP_REDUCTION(add, unsigned, a + b)
CUDA_TO_HIP_REDUCTION(min, unsigned, b < a ? b : a)
CUDA_TO_HIP_REDUCTION(max, unsigned, b > a ? b : a)
CUDA_TO_HIP_REDUCTION(and, unsigned, a & b)
CUDA_TO_HIP_REDUCTION(or, unsigned, a | b)
CUDA_TO_HIP_REDUCTION(xor, unsigned, a ^ b)
#undef CUDA_TO_HIP_REDUCTION
