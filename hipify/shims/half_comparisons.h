// Comparisons of half and bfloat16. HIP lacks those that give a mask, and treats NaN differently in
// others. For bfloat162, its __hgt2, __hisnan2 and __hbneu2 are wrong for ordinary numbers too.
#define CUDA_TO_HIP_COMPARISON(KIND, T, Pair, name, test)                                 \
  CUDA_TO_HIP_REPLACED(bool __h##name(T x, T y)) {                                        \
    const float a = cuda_to_hip::widen(x), b = cuda_to_hip::widen(y);                     \
    return test;                                                                          \
  }                                                                                       \
  CUDA_TO_HIP_REPLACED(bool __hb##name##2(Pair a, Pair b)) {                              \
    return __h##name(a.x, b.x) && __h##name(a.y, b.y);                                    \
  }                                                                                       \
  KIND(Pair __h##name##2(Pair a, Pair b)) {                                               \
    return Pair(cuda_to_hip::like(a.x, __h##name(a.x, b.x)),                              \
                cuda_to_hip::like(a.y, __h##name(a.y, b.y)));                             \
  }                                                                                       \
  CUDA_TO_HIP_ADDED(unsigned __h##name##2_mask(Pair a, Pair b)) {                         \
    return (__h##name(a.x, b.x) ? 0xffffu : 0) | (__h##name(a.y, b.y) ? 0xffff0000u : 0); \
  }
#define CUDA_TO_HIP_COMPARISONS(UNORDERED, T, Pair)                         \
  CUDA_TO_HIP_COMPARISON(CUDA_TO_HIP_REPLACED, T, Pair, eq, a == b)         \
  CUDA_TO_HIP_COMPARISON(CUDA_TO_HIP_REPLACED, T, Pair, ne, a < b || a > b) \
  CUDA_TO_HIP_COMPARISON(CUDA_TO_HIP_REPLACED, T, Pair, lt, a < b)          \
  CUDA_TO_HIP_COMPARISON(CUDA_TO_HIP_REPLACED, T, Pair, le, a <= b)         \
  CUDA_TO_HIP_COMPARISON(CUDA_TO_HIP_REPLACED, T, Pair, gt, a > b)          \
  CUDA_TO_HIP_COMPARISON(CUDA_TO_HIP_REPLACED, T, Pair, ge, a >= b)         \
  CUDA_TO_HIP_COMPARISON(UNORDERED, T, Pair, equ, !(a < b || a > b))        \
  CUDA_TO_HIP_COMPARISON(UNORDERED, T, Pair, neu, a != b)                   \
  CUDA_TO_HIP_COMPARISON(UNORDERED, T, Pair, ltu, !(a >= b))                \
  CUDA_TO_HIP_COMPARISON(UNORDERED, T, Pair, leu, !(a > b))                 \
  CUDA_TO_HIP_COMPARISON(UNORDERED, T, Pair, gtu, !(a <= b))                \
  CUDA_TO_HIP_COMPARISON(UNORDERED, T, Pair, geu, !(a < b))                 \
  CUDA_TO_HIP_REPLACED(Pair __hisnan2(Pair a)) { return __hneu2(a, a); }    \
  CUDA_TO_HIP_REPLACED(int __hisinf(T x)) {                                 \
    const float a = cuda_to_hip::widen(x);                                  \
    return !__builtin_isinf(a) ? 0 : a < 0 ? -1 : 1;                        \
  }
CUDA_TO_HIP_COMPARISONS(CUDA_TO_HIP_REPLACED, __half, __half2)
CUDA_TO_HIP_COMPARISONS(CUDA_TO_HIP_ADDED, __hip_bfloat16, __hip_bfloat162)
#undef CUDA_TO_HIP_COMPARISONS
#undef CUDA_TO_HIP_COMPARISON
