#include <hip/hip_bf16.h>
template <class = void>
__device__ inline __hip_bfloat16 __ldg(const __hip_bfloat16 *address) { return *address; }
template <class = void>
__device__ inline __hip_bfloat162 __ldg(const __hip_bfloat162 *address) { return *address; }
