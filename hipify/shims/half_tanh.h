#include <hip/hip_fp16.h>
template <class = void> __device__ inline __half htanh(__half a) {
  return __float2half(tanhf(__half2float(a)));
}
template <class = void> __device__ inline __half2 h2tanh(__half2 a) {
  return __halves2half2(htanh(__low2half(a)), htanh(__high2half(a)));
}
template <class = void> __device__ inline __half htanh_approx(__half a) { return htanh(a); }
template <class = void> __device__ inline __half2 h2tanh_approx(__half2 a) { return h2tanh(a); }
