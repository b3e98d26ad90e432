// For NaN, CUDA's function gives 0, and HIP's gives NaN.
__device__ inline float __saturatef(float x) CUDA_TO_HIP_PREFER {
  return x > 0 ? (x < 1 ? x : 1) : 0;
}
