template <class = void>
__device__ inline int __dp4a(int a, int b, int sum) {
  for (int bit = 0; bit < 32; bit += 8) sum += (signed char)(a >> bit) * (signed char)(b >> bit);
  return sum;
}
template <class = void>
__device__ inline unsigned __dp4a(unsigned a, unsigned b, unsigned sum) {
  for (int bit = 0; bit < 32; bit += 8) sum += (a >> bit & 255) * (b >> bit & 255);
  return sum;
}
template <class = void>
__device__ inline int __dp4a(char4 a, char4 b, int sum) {
  return sum + a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;
}
template <class = void>
__device__ inline unsigned __dp4a(uchar4 a, uchar4 b, unsigned sum) {
  return sum + a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;
}
template <class = void>
__device__ inline int __dp2a_lo(int a, int b, int sum) {
  return sum + (short)a * (signed char)b + (a >> 16) * (signed char)(b >> 8);
}
template <class = void>
__device__ inline unsigned __dp2a_lo(unsigned a, unsigned b, unsigned sum) {
  return sum + (a & 65535) * (b & 255) + (a >> 16) * (b >> 8 & 255);
}
template <class T>
__device__ inline T __dp2a_hi(T a, T b, T sum) { return __dp2a_lo(a, b >> 16, sum); }
