#include <hip/hip_fp16.h>
// These are templates, so HIP's own functions are chosen where it has them.
template <class = void>
__device__ inline __half atomicAdd(__half *address, __half value) {
  return cuda_to_hip_atomic_update(address, [=](__half old) { return __hadd(old, value); });
}
template <class = void>
__device__ inline __half2 atomicAdd(__half2 *address, __half2 value) {
  return cuda_to_hip_atomic_update(address, [=](__half2 old) { return __hadd2(old, value); });
}
