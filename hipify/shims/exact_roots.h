// CUDA's functions are correctly rounded, and HIP's are approximate.
__device__ inline float __fsqrt_rn(float x) CUDA_TO_HIP_PREFER {
  return (float)__builtin_sqrt((double)x);
}
__device__ inline float __frsqrt_rn(float x) CUDA_TO_HIP_PREFER {
  return (float)(1 / __builtin_sqrt((double)x));
}
