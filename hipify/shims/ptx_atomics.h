namespace hip_ptx {
template <int Order, int Scope, class T>
__device__ inline T atomic_cas(T *address, T expected, T value) {
  const int on_failure =
      Order == __ATOMIC_RELAXED || Order == __ATOMIC_RELEASE ? __ATOMIC_RELAXED : __ATOMIC_ACQUIRE;
  __hip_atomic_compare_exchange_strong(address, &expected, value, Order, on_failure, Scope);
  return expected;
}
template <int Order, int Scope>
__device__ inline unsigned atomic_inc(unsigned *address, unsigned limit) {
  if (Order == __ATOMIC_RELAXED)
    return __builtin_amdgcn_atomic_inc32(address, limit, __ATOMIC_RELAXED, "");
  return __builtin_amdgcn_atomic_inc32(address, limit, __ATOMIC_SEQ_CST, "");
}
template <int Order, int Scope>
__device__ inline unsigned atomic_dec(unsigned *address, unsigned limit) {
  if (Order == __ATOMIC_RELAXED)
    return __builtin_amdgcn_atomic_dec32(address, limit, __ATOMIC_RELAXED, "");
  return __builtin_amdgcn_atomic_dec32(address, limit, __ATOMIC_SEQ_CST, "");
}
}  // namespace hip_ptx
