// CUDA has one function of each name, which takes any integer. HIP's two overloads are ambiguous.
template <class T> __device__ inline int __ffs(T x) { return __builtin_ffs((int)x); }
template <class T> __device__ inline int __ffsll(T x) { return __builtin_ffsll((long long)x); }
