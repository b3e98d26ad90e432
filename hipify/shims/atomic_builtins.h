// nvcc's atomic builtins with a memory order and a scope, on those of clang.
enum {
  __NV_ATOMIC_RELAXED = __ATOMIC_RELAXED,
  __NV_ATOMIC_CONSUME = __ATOMIC_CONSUME,
  __NV_ATOMIC_ACQUIRE = __ATOMIC_ACQUIRE,
  __NV_ATOMIC_RELEASE = __ATOMIC_RELEASE,
  __NV_ATOMIC_ACQ_REL = __ATOMIC_ACQ_REL,
  __NV_ATOMIC_SEQ_CST = __ATOMIC_SEQ_CST
};
enum {
  __NV_THREAD_SCOPE_THREAD = __HIP_MEMORY_SCOPE_SINGLETHREAD,
  __NV_THREAD_SCOPE_BLOCK = __HIP_MEMORY_SCOPE_WORKGROUP,
  __NV_THREAD_SCOPE_CLUSTER = __HIP_MEMORY_SCOPE_AGENT,
  __NV_THREAD_SCOPE_DEVICE = __HIP_MEMORY_SCOPE_AGENT,
  __NV_THREAD_SCOPE_SYSTEM = __HIP_MEMORY_SCOPE_SYSTEM
};
#define CUDA_TO_HIP_SCOPE int scope = __NV_THREAD_SCOPE_SYSTEM

template <class T>
__device__ inline auto __nv_atomic_load_n(T *address, int order, CUDA_TO_HIP_SCOPE)
    -> decltype(__hip_atomic_load(address, order, scope)) {
  return __hip_atomic_load(address, order, scope);
}
template <class T, class V>
__device__ inline void __nv_atomic_load(T *address, V *result, int order, CUDA_TO_HIP_SCOPE) {
  *result = __hip_atomic_load(address, order, scope);
}
template <class T, class V>
__device__ inline void __nv_atomic_store_n(T *address, V value, int order, CUDA_TO_HIP_SCOPE) {
  __hip_atomic_store(address, (T)value, order, scope);
}
template <class T, class V>
__device__ inline void __nv_atomic_store(T *address, V *value, int order, CUDA_TO_HIP_SCOPE) {
  __hip_atomic_store(address, *value, order, scope);
}
template <class T, class V>
__device__ inline T __nv_atomic_exchange_n(T *address, V value, int order, CUDA_TO_HIP_SCOPE) {
  return __hip_atomic_exchange(address, (T)value, order, scope);
}
template <class T, class V>
__device__ inline void __nv_atomic_exchange(T *address, V *value, T *result, int order,
                                            CUDA_TO_HIP_SCOPE) {
  *result = __hip_atomic_exchange(address, *value, order, scope);
}
template <class T, class V>
__device__ inline bool __nv_atomic_compare_exchange_n(T *address, T *expected, V value,
                                                      bool /* weak */, int success, int failure,
                                                      CUDA_TO_HIP_SCOPE) {
  return __hip_atomic_compare_exchange_strong(address, expected, (T)value, success, failure, scope);
}
template <class T, class V>
__device__ inline bool __nv_atomic_compare_exchange(T *address, T *expected, V *value, bool weak,
                                                    int success, int failure, CUDA_TO_HIP_SCOPE) {
  return __nv_atomic_compare_exchange_n(address, expected, *value, weak, success, failure, scope);
}
template <class = void>
__device__ inline void __nv_atomic_thread_fence(int order, CUDA_TO_HIP_SCOPE) {
  if (order == __NV_ATOMIC_RELAXED) return;
  scope == __NV_THREAD_SCOPE_SYSTEM   ? __threadfence_system()
  : scope == __NV_THREAD_SCOPE_DEVICE ? __threadfence()
                                      : __threadfence_block();
}

#define CUDA_TO_HIP_UPDATE(name)                                                                  \
  template <class T, class V>                                                                     \
  __device__ inline T __nv_atomic_fetch_##name(T *address, V value, int order, CUDA_TO_HIP_SCOPE) { \
    return __hip_atomic_fetch_##name(address, (T)value, order, scope);                            \
  }                                                                                               \
  template <class T, class V>                                                                     \
  __device__ inline void __nv_atomic_##name(T *address, V value, int order, CUDA_TO_HIP_SCOPE) {  \
    __hip_atomic_fetch_##name(address, (T)value, order, scope);                                   \
  }
CUDA_TO_HIP_UPDATE(add)
CUDA_TO_HIP_UPDATE(sub)
CUDA_TO_HIP_UPDATE(and)
CUDA_TO_HIP_UPDATE(or)
CUDA_TO_HIP_UPDATE(xor)
CUDA_TO_HIP_UPDATE(min)
CUDA_TO_HIP_UPDATE(max)
#undef CUDA_TO_HIP_UPDATE
#undef CUDA_TO_HIP_SCOPE
