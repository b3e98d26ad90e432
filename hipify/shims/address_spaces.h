// An address in shared memory is a 32-bit offset, as in PTX. A global address is the pointer.
template <class = void> __device__ inline size_t __cvta_generic_to_shared(const void *pointer) {
  return (size_t)(const __attribute__((address_space(3))) void *)pointer;
}
template <class = void> __device__ inline void *__cvta_shared_to_generic(size_t offset) {
  return (void *)(__attribute__((address_space(3))) void *)offset;
}
template <class = void> __device__ inline size_t __cvta_generic_to_global(const void *pointer) {
  return (size_t)pointer;
}
template <class = void> __device__ inline void *__cvta_global_to_generic(size_t address) {
  return (void *)address;
}
template <class = void> __device__ inline unsigned __isShared(const void *pointer) {
  return __builtin_amdgcn_is_shared((const __attribute__((address_space(0))) void *)pointer);
}
template <class = void> __device__ inline unsigned __isLocal(const void *pointer) {
  return __builtin_amdgcn_is_private((const __attribute__((address_space(0))) void *)pointer);
}
template <class = void> __device__ inline unsigned __isGlobal(const void *pointer) {
  return !__isShared(pointer) && !__isLocal(pointer);
}
