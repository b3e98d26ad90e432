// PTX's loads and stores. With a memory order, each element is accessed atomically.
namespace hip_ptx {
template <class T, int N> struct alignas(sizeof(T) * N) Values {
  T at[N];
};
template <class T, int N> __device__ inline Values<T, N> load(const void *address) {
  Values<T, N> values;
  __builtin_memcpy(&values, (const Values<T, N> *)address, sizeof values);
  return values;
}
template <class T, int N> __device__ inline void store(void *address, Values<T, N> values) {
  __builtin_memcpy((Values<T, N> *)address, &values, sizeof values);
}
template <class T, int N, int Order, int Scope>
__device__ inline Values<T, N> load(const void *address) {
  typedef T Element __attribute__((may_alias));
  Values<T, N> values;
  for (int n = 0; n < N; n++)
    values.at[n] = __hip_atomic_load((Element *)address + n, Order, Scope);
  return values;
}
template <class T, int N, int Order, int Scope>
__device__ inline void store(void *address, Values<T, N> values) {
  typedef T Element __attribute__((may_alias));
  for (int n = 0; n < N; n++)
    __hip_atomic_store((Element *)address + n, values.at[n], Order, Scope);
}
// cp.async, done at once. The bytes past `valid` are zeros, and are not read.
template <unsigned Bytes>
__device__ inline void copy(void *to, const void *from, unsigned valid = Bytes) {
  if (valid >= Bytes) return store<unsigned, Bytes / 4>(to, load<unsigned, Bytes / 4>(from));
  for (unsigned n = 0; n < Bytes; n++) ((char *)to)[n] = n < valid ? ((const char *)from)[n] : 0;
}
}  // namespace hip_ptx
