// HIP gives these results the opposite signedness, which shows in comparisons and conversions.
__device__ inline int __popc(unsigned x) CUDA_TO_HIP_PREFER { return __builtin_popcount(x); }
__device__ inline int __popcll(unsigned long long x) CUDA_TO_HIP_PREFER {
  return __builtin_popcountll(x);
}
__device__ inline unsigned __umul24(unsigned a, unsigned b) CUDA_TO_HIP_PREFER {
  return (a & 0xffffff) * (b & 0xffffff);
}
