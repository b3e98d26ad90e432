// On the host, HIP has min and max for int alone. A non-template overload wins over these.
#define CUDA_TO_HIP_HOST(A, B, Result, less, more)                    \
  template <class = void>                                             \
  inline Result(min)(A a, B b) { return less((Result)a, (Result)b); } \
  template <class = void>                                             \
  inline Result(max)(A a, B b) { return more((Result)a, (Result)b); }
#define CUDA_TO_HIP_LESS(a, b) (a < b ? a : b)
#define CUDA_TO_HIP_MORE(a, b) (a > b ? a : b)
#define CUDA_TO_HIP_INTEGERS(T)                                                            \
  CUDA_TO_HIP_HOST(unsigned T, unsigned T, unsigned T, CUDA_TO_HIP_LESS, CUDA_TO_HIP_MORE) \
  CUDA_TO_HIP_HOST(T, unsigned T, unsigned T, CUDA_TO_HIP_LESS, CUDA_TO_HIP_MORE)          \
  CUDA_TO_HIP_HOST(unsigned T, T, unsigned T, CUDA_TO_HIP_LESS, CUDA_TO_HIP_MORE)
CUDA_TO_HIP_INTEGERS(int)
CUDA_TO_HIP_INTEGERS(long)
CUDA_TO_HIP_INTEGERS(long long)
CUDA_TO_HIP_HOST(long, long, long, CUDA_TO_HIP_LESS, CUDA_TO_HIP_MORE)
CUDA_TO_HIP_HOST(long long, long long, long long, CUDA_TO_HIP_LESS, CUDA_TO_HIP_MORE)
CUDA_TO_HIP_HOST(float, float, float, __builtin_fminf, __builtin_fmaxf)
CUDA_TO_HIP_HOST(double, double, double, __builtin_fmin, __builtin_fmax)
CUDA_TO_HIP_HOST(float, double, double, __builtin_fmin, __builtin_fmax)
CUDA_TO_HIP_HOST(double, float, double, __builtin_fmin, __builtin_fmax)
#undef CUDA_TO_HIP_INTEGERS
#undef CUDA_TO_HIP_MORE
#undef CUDA_TO_HIP_LESS
#undef CUDA_TO_HIP_HOST
