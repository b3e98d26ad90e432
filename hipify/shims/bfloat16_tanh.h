#include <hip/hip_bf16.h>
template <class = void> __device__ inline __hip_bfloat16 htanh(__hip_bfloat16 a) {
  return __float2bfloat16(tanhf(__bfloat162float(a)));
}
template <class = void> __device__ inline __hip_bfloat162 h2tanh(__hip_bfloat162 a) {
  return __hip_bfloat162(htanh(a.x), htanh(a.y));
}
template <class = void> __device__ inline __hip_bfloat16 htanh_approx(__hip_bfloat16 a) {
  return htanh(a);
}
template <class = void> __device__ inline __hip_bfloat162 h2tanh_approx(__hip_bfloat162 a) {
  return h2tanh(a);
}
