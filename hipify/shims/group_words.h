// HIP's groups shuffle only numbers. This shuffles any other type, one word at a time.
namespace cuda_to_hip {
template <class Group> struct ByWords {
  const Group &group;
#define CUDA_TO_HIP_BY_WORDS(name)                                \
  template <class T> __device__ T name(T value, int lane) const { \
    unsigned words[(sizeof(T) + 3) / 4] = {};                     \
    __builtin_memcpy(words, (void *)&value, sizeof(T));           \
    for (unsigned &word : words) word = group.name(word, lane);   \
    __builtin_memcpy((void *)&value, words, sizeof(T));           \
    return value;                                                 \
  }
  CUDA_TO_HIP_BY_WORDS(shfl)
  CUDA_TO_HIP_BY_WORDS(shfl_up)
  CUDA_TO_HIP_BY_WORDS(shfl_down)
  CUDA_TO_HIP_BY_WORDS(shfl_xor)
#undef CUDA_TO_HIP_BY_WORDS
};
template <class Group> __device__ inline ByWords<Group> by_words(const Group &group) {
  return {group};
}
}  // namespace cuda_to_hip
