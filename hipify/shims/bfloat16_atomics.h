#include <hip/hip_bf16.h>
// These are templates, so HIP's own functions are chosen where it has them.
template <class = void>
__device__ inline __hip_bfloat16 atomicAdd(__hip_bfloat16 *address, __hip_bfloat16 value) {
  return cuda_to_hip_atomic_update(address, [=](__hip_bfloat16 old) { return __hadd(old, value); });
}
template <class = void>
__device__ inline __hip_bfloat162 atomicAdd(__hip_bfloat162 *address, __hip_bfloat162 value) {
  return cuda_to_hip_atomic_update(address, [=](__hip_bfloat162 old) { return __hadd2(old, value); });
}
