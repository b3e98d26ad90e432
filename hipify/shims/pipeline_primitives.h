template <class = void>
__device__ inline void __pipeline_memcpy_async(void *to, const void *from, size_t bytes,
                                               size_t zeros = 0) {
  cuda_to_hip::copy(to, from, bytes - zeros);
  for (size_t at = bytes - zeros; at < bytes; at++) ((char *)to)[at] = 0;
}
template <class = void> __device__ inline void __pipeline_commit() {}
template <class = void> __device__ inline void __pipeline_wait_prior(size_t) {}
