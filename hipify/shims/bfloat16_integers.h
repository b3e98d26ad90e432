#include <hip/hip_bf16.h>
// Conversions to integers. They saturate, and NaN gives what CUDA documents.
#define CUDA_TO_HIP_FROM_BFLOAT16(name, T, mode, rounded)                                  \
  template <class = void> __device__ inline T __bfloat162##name##_##mode(__hip_bfloat16 a) { \
    return hip_ptx::to_integer<T>(rounded(__bfloat162float(a)));                           \
  }
#define CUDA_TO_HIP_IN_THREE_MODES(name, T)      \
  CUDA_TO_HIP_FROM_BFLOAT16(name, T, rn, rintf)  \
  CUDA_TO_HIP_FROM_BFLOAT16(name, T, rd, floorf) \
  CUDA_TO_HIP_FROM_BFLOAT16(name, T, ru, ceilf)
#define CUDA_TO_HIP_IN_ALL_MODES(name, T) \
  CUDA_TO_HIP_IN_THREE_MODES(name, T) CUDA_TO_HIP_FROM_BFLOAT16(name, T, rz, truncf)
CUDA_TO_HIP_IN_THREE_MODES(int, int)  // toward zero is among the other conversions
CUDA_TO_HIP_IN_ALL_MODES(uint, unsigned)
CUDA_TO_HIP_IN_ALL_MODES(short, short)
CUDA_TO_HIP_IN_ALL_MODES(ushort, unsigned short)
CUDA_TO_HIP_IN_ALL_MODES(ll, long long)
CUDA_TO_HIP_IN_ALL_MODES(ull, unsigned long long)
#undef CUDA_TO_HIP_IN_ALL_MODES
#undef CUDA_TO_HIP_IN_THREE_MODES
#undef CUDA_TO_HIP_FROM_BFLOAT16
