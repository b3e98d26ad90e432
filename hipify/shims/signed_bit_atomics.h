// HIP has the bitwise atomics for 64 bits only without a sign.
#define CUDA_TO_HIP_SIGNED(name)                                                             \
  template <class = void> __device__ inline long long name(long long *at, long long value) { \
    return name((unsigned long long *)at, (unsigned long long)value);                        \
  }
CUDA_TO_HIP_SIGNED(atomicAnd)
CUDA_TO_HIP_SIGNED(atomicOr)
CUDA_TO_HIP_SIGNED(atomicXor)
CUDA_TO_HIP_SIGNED(atomicAnd_system)
CUDA_TO_HIP_SIGNED(atomicOr_system)
CUDA_TO_HIP_SIGNED(atomicXor_system)
#undef CUDA_TO_HIP_SIGNED
