// Arithmetic that rounds down, up or toward zero. Each function rounds to nearest, finds exactly
// on which side the true result lies, and moves to the next number if the direction requires it.
namespace cuda_to_hip {
enum class Round { rd, ru, rz };

// Returns a + b rounded, and leaves the rounding error in b.
template <class T> __device__ inline T two_sum(T a, T &b) {
#pragma clang fp contract(off) reassociate(off)
  const T sum = a + b, from_b = sum - a;
  b = (a - (sum - from_b)) + (b - from_b);
  return sum;
}

// The sign of a * b + c - r, with no rounding. All are finite; r is 0 or close to a * b + c.
template <class T> __device__ inline int excess(T a, T b, T c, T r) {
#pragma clang fp contract(off) reassociate(off)
  const int digits = sizeof(T) == 4 ? 24 : 53;
  if (a == 0 || b == 0) return (c > r) - (c < r);
  int ea, eb, ec;  // scaled so that the product is near 1, and nothing underflows
  a = frexp(a, &ea), b = frexp(b, &eb);
  const T mc = frexp(c, &ec);
  ec -= ea + eb;
  if (c != 0 && ec > digits + 3) return c != r ? (c > r) - (c < r) : (a < 0) == (b < 0) ? 1 : -1;
  T terms[4] = {fma(a, b, -(a * b)), a * b, ldexp(mc, ec < -3 * digits ? -3 * digits : ec),
                -ldexp(r, -ea - eb)};
  for (int i = 2; i < 4; i++)  // after this, each term outweighs all those before it
    for (int j = 0; j < i; j++) terms[i] = two_sum(terms[i], terms[j]);
  int sign = 0;
  for (T term : terms) sign = term > 0 ? 1 : term < 0 ? -1 : sign;
  return sign;
}

template <Round mode, class T> __device__ inline T step(T nearest, int side) {
  const int way = mode == Round::ru ? 1 : mode == Round::rd ? -1 : (nearest < 0) - (nearest > 0);
  return side && side == way ? nextafter(nearest, (T)(way * __builtin_inff())) : nearest;
}

template <Round mode, class T> __device__ inline T rounded_fma(T a, T b, T c) {
  const T r = fma(a, b, c);
  if (!__builtin_isfinite(a) || !__builtin_isfinite(b) || !__builtin_isfinite(c)) return r;
  const int side = __builtin_isinf(r) ? (r < 0 ? 1 : -1) : excess(a, b, c, r);
  if (mode == Round::rd && r == 0 && !side)  // an exact zero is +0 only if both terms are
    return __builtin_signbit(a) != __builtin_signbit(b) || __builtin_signbit(c) ? (T)-0.0 : r;
  return step<mode>(r, side);
}

template <Round mode, class T> __device__ inline T rounded_div(T a, T b) {
  const T r = a / b;
  if (!__builtin_isfinite(a) || !__builtin_isfinite(b) || b == 0) return r;
  if (__builtin_isinf(r)) return step<mode>(r, r < 0 ? 1 : -1);
  return step<mode>(r, excess(-r, b, a, (T)0) * (b < 0 ? -1 : 1));
}

template <Round mode, class T> __device__ inline T rounded_sqrt(T a) {
  const T r = sqrt(a);
  return __builtin_isfinite(r) ? step<mode>(r, excess(-r, r, a, (T)0)) : r;
}
}  // namespace cuda_to_hip

#define CUDA_TO_HIP_ROUNDED(T, p, fma_name, mode)                                \
  template <class = void> __device__ inline T fma_name##_##mode(T a, T b, T c) { \
    return cuda_to_hip::rounded_fma<cuda_to_hip::Round::mode>(a, b, c);          \
  }                                                                              \
  template <class = void> __device__ inline T __##p##div_##mode(T a, T b) {      \
    return cuda_to_hip::rounded_div<cuda_to_hip::Round::mode>(a, b);             \
  }                                                                              \
  template <class = void> __device__ inline T __##p##sqrt_##mode(T a) {          \
    return cuda_to_hip::rounded_sqrt<cuda_to_hip::Round::mode>(a);               \
  }                                                                              \
  template <class = void> __device__ inline T __##p##mul_##mode(T a, T b) {      \
    return fma_name##_##mode(a, b, copysign((T)0, a) * copysign((T)1, b));       \
  }                                                                              \
  template <class = void> __device__ inline T __##p##add_##mode(T a, T b) {      \
    return fma_name##_##mode(a, (T)1, b);                                        \
  }                                                                              \
  template <class = void> __device__ inline T __##p##sub_##mode(T a, T b) {      \
    return fma_name##_##mode(a, (T)1, -b);                                       \
  }                                                                              \
  template <class = void> __device__ inline T __##p##rcp_##mode(T a) {           \
    return __##p##div_##mode((T)1, a);                                           \
  }
CUDA_TO_HIP_ROUNDED(float, f, __fmaf, rd)
CUDA_TO_HIP_ROUNDED(float, f, __fmaf, ru)
CUDA_TO_HIP_ROUNDED(float, f, __fmaf, rz)
CUDA_TO_HIP_ROUNDED(double, d, __fma, rd)
CUDA_TO_HIP_ROUNDED(double, d, __fma, ru)
CUDA_TO_HIP_ROUNDED(double, d, __fma, rz)
#undef CUDA_TO_HIP_ROUNDED
