namespace hip_ptx {
template <class T> __device__ inline T mul_hi(T a, T b) {
  if (sizeof(T) < 8)
    return (T)((unsigned long long)a * (unsigned long long)b >> 8 * sizeof(T) % 64);
  return (T)((T)-1 < 0 ? __mul64hi(a, b) : __umul64hi(a, b));
}
template <class T> __device__ inline T add_cc(T a, T b, bool carry_in, bool &carry_out) {
  const T sum = a + b, total = sum + carry_in;
  return carry_out = sum < a || total < sum, total;
}
template <class T> __device__ inline T sub_cc(T a, T b, bool borrow_in, bool &borrow_out) {
  const T difference = a - b;
  return borrow_out = a < b || difference < borrow_in, difference - borrow_in;
}
template <class A, class B> __device__ inline unsigned dp4a(A a, B b, unsigned sum) {
  for (int bit = 0; bit < 32; bit += 8)
    sum += ((A)((unsigned)a << bit) >> 24) * ((B)((unsigned)b << bit) >> 24);
  return sum;
}
__device__ inline unsigned sad4(unsigned a, unsigned b, unsigned sum) {
  for (int bit = 0; bit < 32; bit += 8) sum = __sad(a >> bit & 255, b >> bit & 255, sum);
  return sum;
}
}  // namespace hip_ptx
