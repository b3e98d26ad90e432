#include <hip/hip_fp16.h>
// HIP's conversions between half and integers ignore the rounding mode in their names.
#define CUDA_TO_HIP_FROM_HALF(name, T, mode, rounded)                       \
  __device__ inline T __half2##name##_##mode(__half a) CUDA_TO_HIP_PREFER { \
    return hip_ptx::to_integer<T>(rounded(__half2float(a)));                \
  }
// A float has every integer that is in the range of half, so the value is rounded only once.
#define CUDA_TO_HIP_TO_HALF(name, T, mode)                                  \
  __device__ inline __half __##name##2half_##mode(T a) CUDA_TO_HIP_PREFER { \
    return __float2half_##mode((float)a);                                   \
  }
#define CUDA_TO_HIP_IN_ALL_MODES(name, T)    \
  CUDA_TO_HIP_FROM_HALF(name, T, rn, rintf)  \
  CUDA_TO_HIP_FROM_HALF(name, T, rd, floorf) \
  CUDA_TO_HIP_FROM_HALF(name, T, ru, ceilf)  \
  CUDA_TO_HIP_FROM_HALF(name, T, rz, truncf) \
  CUDA_TO_HIP_TO_HALF(name, T, rd)           \
  CUDA_TO_HIP_TO_HALF(name, T, ru)           \
  CUDA_TO_HIP_TO_HALF(name, T, rz)
CUDA_TO_HIP_IN_ALL_MODES(int, int)
CUDA_TO_HIP_IN_ALL_MODES(uint, unsigned)
CUDA_TO_HIP_IN_ALL_MODES(short, short)
CUDA_TO_HIP_IN_ALL_MODES(ushort, unsigned short)
CUDA_TO_HIP_IN_ALL_MODES(ll, long long)
CUDA_TO_HIP_IN_ALL_MODES(ull, unsigned long long)
#undef CUDA_TO_HIP_IN_ALL_MODES
#undef CUDA_TO_HIP_TO_HALF
#undef CUDA_TO_HIP_FROM_HALF
