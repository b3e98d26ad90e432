// CUDA compares a signed with an unsigned integer as unsigned, where HIP 6 goes through double.
#define CUDA_TO_HIP_MIXED(A, B, Result)                                              \
  template <class = void>                                                            \
  __device__ inline Result min(A a, B b) { return (Result)a < (Result)b ? a : b; }   \
  template <class = void>                                                            \
  __device__ inline Result max(A a, B b) { return (Result)a > (Result)b ? a : b; }
CUDA_TO_HIP_MIXED(int, unsigned, unsigned)
CUDA_TO_HIP_MIXED(unsigned, int, unsigned)
CUDA_TO_HIP_MIXED(long, unsigned long, unsigned long)
CUDA_TO_HIP_MIXED(unsigned long, long, unsigned long)
CUDA_TO_HIP_MIXED(long long, unsigned long long, unsigned long long)
CUDA_TO_HIP_MIXED(unsigned long long, long long, unsigned long long)
#undef CUDA_TO_HIP_MIXED
