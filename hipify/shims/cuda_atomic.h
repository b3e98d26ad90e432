// The atomics of libcu++, on clang's builtins.
#include <atomic>
#include <type_traits>
namespace cuda {
using ::std::memory_order;
using ::std::memory_order_acq_rel;
using ::std::memory_order_acquire;
using ::std::memory_order_consume;
using ::std::memory_order_relaxed;
using ::std::memory_order_release;
using ::std::memory_order_seq_cst;

namespace cuda_to_hip_detail {
// `Storage` is T for an atomic object, and T & for a reference to one.
template <class T, thread_scope Scope, class Storage> class Atomic {
  static constexpr int scope = Scope == thread_scope_system   ? __HIP_MEMORY_SCOPE_SYSTEM
                               : Scope == thread_scope_device ? __HIP_MEMORY_SCOPE_AGENT
                                                              : __HIP_MEMORY_SCOPE_WORKGROUP;
  using Order = memory_order;
  static constexpr Order strict = memory_order_seq_cst;
  Storage stored;
  __host__ __device__ T *address() const { return const_cast<T *>(&stored); }
  template <class Update> __host__ __device__ T update(Update updated, Order order) const {
    T seen = load(memory_order_relaxed);
    while (!compare_exchange_strong(seen, updated(seen), order)) {
    }
    return seen;
  }

 public:
  using value_type = T;
  using difference_type =
      typename ::std::conditional<::std::is_pointer<T>::value, ptrdiff_t, T>::type;
  Atomic() = default;
  __host__ __device__ constexpr Atomic(Storage value) : stored(value) {}

  __host__ __device__ T load(Order order = strict) const {
    return __hip_atomic_load(address(), (int)order, scope);
  }
  __host__ __device__ void store(T value, Order order = strict) const {
    __hip_atomic_store(address(), value, (int)order, scope);
  }
  __host__ __device__ T exchange(T value, Order order = strict) const {
    return __hip_atomic_exchange(address(), value, (int)order, scope);
  }
  // A failure is ordered as strictly as any caller may ask.
  __host__ __device__ bool compare_exchange_strong(T &expected, T value, Order order = strict,
                                                   Order failure = memory_order_relaxed) const {
    if (order == memory_order_relaxed && failure == memory_order_relaxed)
      return __hip_atomic_compare_exchange_strong(address(), &expected, value, __ATOMIC_RELAXED,
                                                  __ATOMIC_RELAXED, scope);
    return __hip_atomic_compare_exchange_strong(address(), &expected, value, __ATOMIC_SEQ_CST,
                                                __ATOMIC_SEQ_CST, scope);
  }
  __host__ __device__ bool compare_exchange_weak(T &expected, T value, Order order = strict,
                                                 Order failure = memory_order_relaxed) const {
    return compare_exchange_strong(expected, value, order, failure);
  }
  __host__ __device__ T fetch_add(difference_type value, Order order = strict) const {
    using Step = typename ::std::conditional<::std::is_pointer<T>::value,
                                             typename ::std::remove_pointer<T>::type, char>::type;
    return __hip_atomic_fetch_add(
        address(), (difference_type)(value * (difference_type)sizeof(Step)), (int)order, scope);
  }
  __host__ __device__ T fetch_sub(difference_type value, Order order = strict) const {
    return fetch_add(-value, order);
  }
  __host__ __device__ T fetch_and(T value, Order order = strict) const {
    return __hip_atomic_fetch_and(address(), value, (int)order, scope);
  }
  __host__ __device__ T fetch_or(T value, Order order = strict) const {
    return __hip_atomic_fetch_or(address(), value, (int)order, scope);
  }
  __host__ __device__ T fetch_xor(T value, Order order = strict) const {
    return __hip_atomic_fetch_xor(address(), value, (int)order, scope);
  }
  __host__ __device__ T fetch_min(T value, Order order = strict) const {
    return update([=](T old) { return value < old ? value : old; }, order);
  }
  __host__ __device__ T fetch_max(T value, Order order = strict) const {
    return update([=](T old) { return value > old ? value : old; }, order);
  }
  __host__ __device__ void wait(T old, Order order = strict) const {
    while (load(order) == old) {
    }
  }
  __host__ __device__ void notify_one() const {}
  __host__ __device__ void notify_all() const {}
  __host__ __device__ bool is_lock_free() const { return true; }

  __host__ __device__ operator T() const { return load(); }
  __host__ __device__ T operator=(T value) const { return store(value), value; }
  __host__ __device__ T operator++(int) const { return fetch_add(1); }
  __host__ __device__ T operator--(int) const { return fetch_sub(1); }
  __host__ __device__ T operator++() const { return fetch_add(1) + 1; }
  __host__ __device__ T operator--() const { return fetch_sub(1) - 1; }
  __host__ __device__ T operator+=(difference_type value) const { return fetch_add(value) + value; }
  __host__ __device__ T operator-=(difference_type value) const { return fetch_sub(value) - value; }
  __host__ __device__ T operator&=(T value) const { return fetch_and(value) & value; }
  __host__ __device__ T operator|=(T value) const { return fetch_or(value) | value; }
  __host__ __device__ T operator^=(T value) const { return fetch_xor(value) ^ value; }
};
}  // namespace cuda_to_hip_detail

template <class T, thread_scope Scope = thread_scope_system>
struct atomic : cuda_to_hip_detail::Atomic<T, Scope, T> {
  atomic() = default;
  atomic(const atomic &) = delete;
  __host__ __device__ constexpr atomic(T value) : atomic::Atomic(value) {}
  __host__ __device__ T operator=(T value) { return this->store(value), value; }
};
template <class T, thread_scope Scope = thread_scope_system>
struct atomic_ref : cuda_to_hip_detail::Atomic<T, Scope, T &> {
  __host__ __device__ explicit atomic_ref(T &value) : atomic_ref::Atomic(value) {}
  __host__ __device__ T operator=(T value) const { return this->store(value), value; }
};
__host__ __device__ inline void atomic_thread_fence(memory_order order,
                                                    thread_scope scope = thread_scope_system) {
#if defined(__HIP_DEVICE_COMPILE__)
  if (order == memory_order_relaxed) return;
  scope == thread_scope_system   ? __threadfence_system()
  : scope == thread_scope_device ? __threadfence()
                                 : __threadfence_block();
#else
  (void)scope, ::std::atomic_thread_fence(order);
#endif
}
namespace std {
using cuda::atomic;
using cuda::atomic_ref;
using cuda::atomic_thread_fence;
}  // namespace std
}  // namespace cuda
