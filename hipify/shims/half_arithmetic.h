// Arithmetic of half and bfloat16. A float is wide enough that rounding twice changes no result.
namespace cuda_to_hip {
__device__ inline float unit_range(float a) { return a > 0 ? (a < 1 ? a : 1) : 0; }
__device__ inline float never_fused(float a) {
  asm("" : "+v"(a));
  return a;
}
}  // namespace cuda_to_hip
#define CUDA_TO_HIP_BINARY(KIND, T, Pair, name, suffix, result)       \
  KIND(T name##suffix(T x, T y)) {                                    \
    const float a = cuda_to_hip::widen(x), b = cuda_to_hip::widen(y); \
    return cuda_to_hip::like(x, result);                              \
  }                                                                   \
  KIND(Pair name##2##suffix(Pair a, Pair b)) {                        \
    return Pair(name##suffix(a.x, b.x), name##suffix(a.y, b.y));      \
  }
#define CUDA_TO_HIP_FUSED(KIND, T, Pair, suffix, result)                       \
  KIND(T __hfma##suffix(T x, T y, T z)) {                                      \
    const float a = cuda_to_hip::widen(__hfma(x, y, z));                       \
    return cuda_to_hip::like(x, result);                                       \
  }                                                                            \
  KIND(Pair __hfma2##suffix(Pair a, Pair b, Pair c)) {                         \
    return Pair(__hfma##suffix(a.x, b.x, c.x), __hfma##suffix(a.y, b.y, c.y)); \
  }
// HIP's saturating functions for half keep NaN, where CUDA's give 0.
#define CUDA_TO_HIP_ARITHMETIC(SATURATING, T, Pair)                                            \
  CUDA_TO_HIP_BINARY(CUDA_TO_HIP_ADDED, T, Pair, __hadd, _rn, cuda_to_hip::never_fused(a + b)) \
  CUDA_TO_HIP_BINARY(CUDA_TO_HIP_ADDED, T, Pair, __hsub, _rn, cuda_to_hip::never_fused(a - b)) \
  CUDA_TO_HIP_BINARY(CUDA_TO_HIP_ADDED, T, Pair, __hmul, _rn, cuda_to_hip::never_fused(a * b)) \
  CUDA_TO_HIP_BINARY(SATURATING, T, Pair, __hadd, _sat, cuda_to_hip::unit_range(a + b))        \
  CUDA_TO_HIP_BINARY(SATURATING, T, Pair, __hsub, _sat, cuda_to_hip::unit_range(a - b))        \
  CUDA_TO_HIP_BINARY(SATURATING, T, Pair, __hmul, _sat, cuda_to_hip::unit_range(a * b))        \
  CUDA_TO_HIP_BINARY(CUDA_TO_HIP_ADDED, T, Pair, __hmax, _nan, a > b || a != a ? a : b)        \
  CUDA_TO_HIP_BINARY(CUDA_TO_HIP_ADDED, T, Pair, __hmin, _nan, a < b || a != a ? a : b)        \
  CUDA_TO_HIP_FUSED(SATURATING, T, Pair, _sat, cuda_to_hip::unit_range(a))                     \
  CUDA_TO_HIP_FUSED(CUDA_TO_HIP_ADDED, T, Pair, _relu, a <= 0 ? 0 : a)
CUDA_TO_HIP_ARITHMETIC(CUDA_TO_HIP_REPLACED, __half, __half2)
CUDA_TO_HIP_ARITHMETIC(CUDA_TO_HIP_ADDED, __hip_bfloat16, __hip_bfloat162)
#undef CUDA_TO_HIP_ARITHMETIC
#undef CUDA_TO_HIP_FUSED
#undef CUDA_TO_HIP_BINARY
