// AMD GPUs have no asynchronous copy to shared memory, so each copy is done when it is issued.
namespace cuda_to_hip {
template <class Word>
__host__ __device__ inline bool copy_as(void *to, const void *from, size_t bytes, size_t rank,
                                        size_t threads) {
  if (((size_t)to | (size_t)from | bytes) % sizeof(Word)) return false;
  for (size_t at = rank * sizeof(Word); at < bytes; at += threads * sizeof(Word))
    __builtin_memcpy((Word *)((char *)to + at), (const Word *)((const char *)from + at),
                     sizeof(Word));
  return true;
}
// The share of one thread in a copy that `threads` threads make together.
__host__ __device__ inline void copy(void *to, const void *from, size_t bytes, size_t rank = 0,
                                     size_t threads = 1) {
  if (!copy_as<uint4>(to, from, bytes, rank, threads) &&
      !copy_as<unsigned>(to, from, bytes, rank, threads))
    copy_as<char>(to, from, bytes, rank, threads);
}
}  // namespace cuda_to_hip
