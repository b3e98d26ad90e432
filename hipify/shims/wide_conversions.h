// CUDA's conversions to 64-bit integers saturate. HIP's turn -1 into 4294967295.
#define CUDA_TO_HIP_TO_WIDE(From, mode, rounded)                                             \
  __device__ inline long long __##From##2ll_##mode(From a) CUDA_TO_HIP_PREFER {              \
    return hip_ptx::to_integer<long long>(rounded(a));                                       \
  }                                                                                          \
  __device__ inline unsigned long long __##From##2ull_##mode(From a) CUDA_TO_HIP_PREFER {    \
    return hip_ptx::to_integer<unsigned long long>(rounded(a));                              \
  }
CUDA_TO_HIP_TO_WIDE(float, rn, rintf)
CUDA_TO_HIP_TO_WIDE(float, rd, floorf)
CUDA_TO_HIP_TO_WIDE(float, ru, ceilf)
CUDA_TO_HIP_TO_WIDE(float, rz, truncf)
CUDA_TO_HIP_TO_WIDE(double, rn, rint)
CUDA_TO_HIP_TO_WIDE(double, rd, floor)
CUDA_TO_HIP_TO_WIDE(double, ru, ceil)
CUDA_TO_HIP_TO_WIDE(double, rz, trunc)
#undef CUDA_TO_HIP_TO_WIDE
