#include <hip/hip_bf16.h>
template <class = void>
__host__ __device__ inline __hip_bfloat16 __float2bfloat16_rn(float a) { return __float2bfloat16(a); }
template <class = void>
__host__ __device__ inline __hip_bfloat162 make_bfloat162(__hip_bfloat16 a, __hip_bfloat16 b) {
  return __hip_bfloat162(a, b);
}
template <class = void>
__host__ __device__ inline __hip_bfloat162 __floats2bfloat162_rn(float a, float b) {
  return __hip_bfloat162(__float2bfloat16(a), __float2bfloat16(b));
}
template <class = void>
__host__ __device__ inline __hip_bfloat162 __float2bfloat162_rn(float a) {
  return __floats2bfloat162_rn(a, a);
}
template <class = void>
__host__ __device__ inline __hip_bfloat16 __int2bfloat16_rn(int a) {
  // The bits that a float cannot hold become one, so that the value is rounded only once.
  if (a >= 1 << 24 || a <= -(1 << 24)) a = (a & ~0xff) | (a & 0xff ? 0x80 : 0);
  return __float2bfloat16((float)a);
}
template <class = void>
__host__ __device__ inline int __bfloat162int_rz(__hip_bfloat16 a) { return (int)__bfloat162float(a); }
