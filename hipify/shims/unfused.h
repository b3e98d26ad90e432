// CUDA never merges these into a fused multiply-add, and clang would merge HIP's.
#define CUDA_TO_HIP_ALONE(name, T, result)                \
  __device__ inline T name(T a, T b) CUDA_TO_HIP_PREFER { \
    _Pragma("clang fp contract(off)") return result;      \
  }
CUDA_TO_HIP_ALONE(__fadd_rn, float, a + b)
CUDA_TO_HIP_ALONE(__fsub_rn, float, a - b)
CUDA_TO_HIP_ALONE(__fmul_rn, float, a * b)
CUDA_TO_HIP_ALONE(__dadd_rn, double, a + b)
CUDA_TO_HIP_ALONE(__dsub_rn, double, a - b)
CUDA_TO_HIP_ALONE(__dmul_rn, double, a * b)
#undef CUDA_TO_HIP_ALONE
