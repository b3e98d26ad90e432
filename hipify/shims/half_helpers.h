#include <hip/hip_bf16.h>
#include <hip/hip_fp16.h>
// What the shims for half and bfloat16 share. PyTorch's flags remove the implicit conversions.
namespace cuda_to_hip {
__device__ inline float widen(__half a) { return __half2float(a); }
__device__ inline float widen(__hip_bfloat16 a) { return __bfloat162float(a); }
__device__ inline __half like(__half, float a) { return __float2half(a); }
__device__ inline __hip_bfloat16 like(__hip_bfloat16, float a) { return __float2bfloat16(a); }
}  // namespace cuda_to_hip
// A template gives way to a definition in HIP or in the project. A preferred overload does not.
#define CUDA_TO_HIP_ADDED(signature) template <class = void> __device__ inline signature
#define CUDA_TO_HIP_REPLACED(signature) __device__ inline signature CUDA_TO_HIP_PREFER
