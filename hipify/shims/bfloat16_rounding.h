#include <hip/hip_bf16.h>
// Conversions to bfloat16 with a rounding direction. A bfloat16 is the upper half of a float.
namespace cuda_to_hip {
__device__ inline __hip_bfloat16 cut_to_bfloat16(float a, bool away_from_zero) {
  const unsigned bits = __float_as_uint(a) + (away_from_zero ? 0xffff : 0);
  return __ushort_as_bfloat16(a != a ? 0x7fff : bits >> 16);
}
}  // namespace cuda_to_hip
#define CUDA_TO_HIP_FROM_INTEGER(name, T, wide, mode)                                        \
  template <class = void> __device__ inline __hip_bfloat16 __##name##2bfloat16_##mode(T a) { \
    return __float2bfloat16_##mode(__##wide##2float_##mode(a));                              \
  }
#define CUDA_TO_HIP_TO_BFLOAT16(mode, away_from_zero)                                         \
  template <class = void> __device__ inline __hip_bfloat16 __float2bfloat16_##mode(float a) { \
    return cuda_to_hip::cut_to_bfloat16(a, away_from_zero);                                   \
  }                                                                                           \
  CUDA_TO_HIP_FROM_INTEGER(short, short, int, mode)                                           \
  CUDA_TO_HIP_FROM_INTEGER(ushort, unsigned short, uint, mode)                                \
  CUDA_TO_HIP_FROM_INTEGER(int, int, int, mode)                                               \
  CUDA_TO_HIP_FROM_INTEGER(uint, unsigned, uint, mode)                                        \
  CUDA_TO_HIP_FROM_INTEGER(ll, long long, ll, mode)                                           \
  CUDA_TO_HIP_FROM_INTEGER(ull, unsigned long long, ull, mode)
CUDA_TO_HIP_TO_BFLOAT16(rz, false)
CUDA_TO_HIP_TO_BFLOAT16(rd, a < 0)
CUDA_TO_HIP_TO_BFLOAT16(ru, a > 0)
// The float's last bit records whether it is inexact, so that the value is rounded only once.
#define CUDA_TO_HIP_TO_NEAREST(name, T, wide)                                            \
  template <class = void> __device__ inline __hip_bfloat16 __##name##2bfloat16_rn(T a) { \
    const float cut = __##wide##2float_rz(a);                                            \
    return __float2bfloat16(__uint_as_float(__float_as_uint(cut) | ((T)cut != a)));      \
  }
CUDA_TO_HIP_TO_NEAREST(short, short, int)
CUDA_TO_HIP_TO_NEAREST(ushort, unsigned short, uint)
CUDA_TO_HIP_TO_NEAREST(uint, unsigned, uint)
CUDA_TO_HIP_TO_NEAREST(ll, long long, ll)
CUDA_TO_HIP_TO_NEAREST(ull, unsigned long long, ull)
#undef CUDA_TO_HIP_TO_NEAREST
#undef CUDA_TO_HIP_TO_BFLOAT16
#undef CUDA_TO_HIP_FROM_INTEGER
