// PTX's bit instructions, which define what C++ leaves undefined, such as a shift by 32.
namespace hip_ptx {
template <class T> __device__ inline T shl(T a, unsigned places) {
  return places < 8 * sizeof(T) ? (T)(a << places) : 0;
}
template <class T> __device__ inline T shr(T a, unsigned places) {
  return places < 8 * sizeof(T) ? a >> places : a < 0 ? -1 : 0;
}
template <class T> __device__ inline T bfe(T a, unsigned start, unsigned length) {
  start &= 255, length &= 255;
  const unsigned long long mask = shl(1ull, length) - 1, field = shr(a, start);
  const bool is_negative = (T)-1 < 0 && length && shr(shr(a, start), length - 1) & 1;
  return (T)(is_negative ? field | ~mask : field & mask);
}
template <class T> __device__ inline T bfi(T field, T into, unsigned start, unsigned length) {
  const T mask = shl<T>(shl<T>(1, length & 255) - 1, start & 255);
  return (into & ~mask) | (shl(field, start & 255) & mask);
}
// Bit 3 of a selector asks for the sign of the byte.
__device__ inline unsigned prmt(unsigned a, unsigned b, unsigned selectors) {
  unsigned result = 0;
  for (int n = 0; n < 4; n++, selectors >>= 4) {
    const signed char byte = (signed char)((selectors & 4 ? b : a) >> 8 * (selectors & 3));
    result |= (unsigned)(unsigned char)(selectors & 8 ? byte >> 7 : byte) << 8 * n;
  }
  return result;
}
__device__ inline unsigned lop3(unsigned a, unsigned b, unsigned c, unsigned table) {
  unsigned result = 0;
  for (int row = 0; row < 8; row++)
    if (table >> row & 1) result |= (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c);
  return result;
}
}  // namespace hip_ptx
