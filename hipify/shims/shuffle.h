// Shuffles in a warp of 32 lanes. The lanes run in lockstep, so the mask is not needed.
#define CUDA_TO_HIP_MASKED(name, Lane)                                                    \
  template <class Mask, class T>                                                          \
  __device__ inline T(name##_sync)(Mask, __attribute__((maybe_undef)) T value, Lane lane, \
                                   int width = 32) CUDA_TO_HIP_IF_NARROW(Mask) {          \
    unsigned words[(sizeof(T) + 3) / 4] = {};                                             \
    __builtin_memcpy(words, (void *)&value, sizeof(T));                                   \
    for (unsigned &word : words) word = (name)(word, lane & ((width - 1) | 31), width);   \
    __builtin_memcpy((void *)&value, words, sizeof(T));                                   \
    return value;                                                                         \
  }
CUDA_TO_HIP_MASKED(__shfl, int)
CUDA_TO_HIP_MASKED(__shfl_xor, int)
CUDA_TO_HIP_MASKED(__shfl_up, unsigned)
CUDA_TO_HIP_MASKED(__shfl_down, unsigned)
#undef CUDA_TO_HIP_MASKED
