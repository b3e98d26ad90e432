// Shuffles that take CUDA's 32-bit mask. A wave runs in lockstep, so the mask is not needed.
#define CUDA_TO_HIP_MASKED(name, Lane, Mask)                                        \
  template <class T>                                                                \
  __device__ inline T name##_sync(Mask, T value, Lane lane, int width = 32) {       \
    unsigned words[(sizeof(T) + 3) / 4] = {};                                       \
    __builtin_memcpy(words, (void *)&value, sizeof(T));                             \
    for (unsigned &word : words) word = name(word, lane, width);                    \
    __builtin_memcpy((void *)&value, words, sizeof(T));                             \
    return value;                                                                   \
  }
#define CUDA_TO_HIP_SHUFFLES(Mask)                \
  CUDA_TO_HIP_MASKED(__shfl, int, Mask)           \
  CUDA_TO_HIP_MASKED(__shfl_up, unsigned, Mask)   \
  CUDA_TO_HIP_MASKED(__shfl_down, unsigned, Mask) \
  CUDA_TO_HIP_MASKED(__shfl_xor, int, Mask)
CUDA_TO_HIP_SHUFFLES(int)
CUDA_TO_HIP_SHUFFLES(unsigned)
CUDA_TO_HIP_SHUFFLES(unsigned long)
#undef CUDA_TO_HIP_SHUFFLES
#undef CUDA_TO_HIP_MASKED
