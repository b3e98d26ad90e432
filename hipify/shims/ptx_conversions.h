namespace hip_ptx {
template <class T> __device__ constexpr T largest() {
  return (T)(~0ull >> (64 - 8 * sizeof(T) + ((T)-1 < 0)));
}
template <class T, class S> __device__ inline T clamp(S a) {
  if (a < 0)
    return (T)-1 > 0 ? 0 : (long long)a < ~(long long)largest<T>() ? (T)~largest<T>() : (T)a;
  return (unsigned long long)a > (unsigned long long)largest<T>() ? largest<T>() : (T)a;
}
// Saturates. NaN gives 0, or just the top bit if either type has 64 bits.
template <class T, class S> __device__ inline T to_integer(S a) {
  if (a != a) return sizeof(T) == 8 || sizeof(S) == 8 ? (T)(1ull << (8 * sizeof(T) - 1)) : 0;
  const T lowest = (T)~largest<T>();
  return a >= (S)largest<T>() ? largest<T>() : a <= (S)lowest ? lowest : (T)a;
}
// Flushes a subnormal number to a zero of the same sign.
template <class T> __device__ inline T ftz(T a) {
  const double smallest = sizeof(T) == 8 ? 0x1p-1022 : __is_same(T, _Float16) ? 0x1p-14 : 0x1p-126;
  return a > (T)-smallest && a < (T)smallest ? (T)copysignf(0, (float)a) : a;
}
__device__ inline unsigned to_tf32(float a) {
  return __builtin_isfinite(a) ? (__float_as_uint(a) + 0x1000) & ~0x1fffu : __float_as_uint(a);
}
template <class T> __device__ inline T low(unsigned pair) {
  return __builtin_bit_cast(T, (unsigned short)pair);
}
template <class T> __device__ inline T high(unsigned pair) { return low<T>(pair >> 16); }
template <class T> __device__ inline unsigned pack(T low, T high) {
  return __builtin_bit_cast(unsigned short, low) |
         (unsigned)__builtin_bit_cast(unsigned short, high) << 16;
}
}  // namespace hip_ptx
