// Loads and stores whose cache hint changes only their speed.
template <class T> __device__ inline T __ldca(const T *address) { return *address; }
template <class T> __device__ inline T __ldcs(const T *address) { return *address; }
template <class T> __device__ inline T __ldlu(const T *address) { return *address; }
template <class T, class V> __device__ inline void __stcg(T *address, V value) { *address = value; }
template <class T, class V> __device__ inline void __stcs(T *address, V value) { *address = value; }
template <class T, class V> __device__ inline void __stwb(T *address, V value) { *address = value; }
template <class T, class V> __device__ inline void __stwt(T *address, V value) { *address = value; }
// These two bypass the first-level cache, so they see what other blocks have written.
template <class T> __device__ inline T __ldcg(const T *address) {
  typedef unsigned char Bytes
      __attribute__((vector_size(sizeof(T)), may_alias, aligned(alignof(T))));
  const Bytes bytes = *(const volatile Bytes *)address;
  T value;
  __builtin_memcpy((void *)&value, &bytes, sizeof(T));
  return value;
}
template <class T> __device__ inline T __ldcv(const T *address) { return __ldcg<T>(address); }
