template <class = void>
__device__ inline void __trap() { __builtin_trap(); }
