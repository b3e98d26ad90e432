"""What CUDA has and HIP lacks. scripts/regenerate-kernel-shims writes this from hipify/shims."""

SHIMS = r"""
#if defined(__HIPCC__) && !defined(CUDA_TO_HIP_TRAP)
#define CUDA_TO_HIP_TRAP
template <class = void>
__device__ inline void __trap() { __builtin_trap(); }
#endif
#if defined(__HIPCC__) && !defined(CUDA_TO_HIP_NANOSLEEP)
#define CUDA_TO_HIP_NANOSLEEP
// One step of s_sleep is about 64 clock cycles.
template <class = void>
__device__ inline void __nanosleep(unsigned nanoseconds) {
  for (unsigned step = 0; step <= nanoseconds / 64; ++step) __builtin_amdgcn_s_sleep(1);
}
#endif
#if defined(__HIPCC__) && !defined(CUDA_TO_HIP_PREFERRED)
#define CUDA_TO_HIP_PREFERRED
// Of two overloads that fit a call equally well, clang takes the one with this attribute.
#define CUDA_TO_HIP_PREFER __attribute__((enable_if(true, "")))
// For the overloads that take CUDA's 32-bit lane mask. A 64-bit mask selects HIP's own.
#define CUDA_TO_HIP_IF_NARROW(Mask) __attribute__((enable_if(sizeof(Mask) <= 4, "")))
#endif
#if defined(__HIPCC__) && !defined(CUDA_TO_HIP_SYNCWARP)
#define CUDA_TO_HIP_SYNCWARP
// A wave runs in lockstep, so only the order of memory accesses has to be kept.
template <class = void>  // a template, so HIP 7's own function is chosen
__device__ inline void(__syncwarp)() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}
template <class Mask>
__device__ inline void(__syncwarp)(Mask) CUDA_TO_HIP_PREFER { (__syncwarp)(); }
#endif
#if defined(__HIPCC__) && !defined(CUDA_TO_HIP_SHUFFLE)
#define CUDA_TO_HIP_SHUFFLE
// Shuffles in a warp of 32 lanes. The lanes run in lockstep, so the mask is not needed.
#define CUDA_TO_HIP_MASKED(name, Lane)                                                    \
  template <class Mask, class T>                                                          \
  __device__ inline T(name##_sync)(Mask, __attribute__((maybe_undef)) T value, Lane lane, \
                                   int width = 32) CUDA_TO_HIP_IF_NARROW(Mask) {          \
    unsigned words[(sizeof(T) + 3) / 4] = {};                                             \
    __builtin_memcpy(words, (void *)&value, sizeof(T));                                   \
    for (unsigned &word : words) word = (name)(word, lane & ((width - 1) | 31), width);   \
    __builtin_memcpy((void *)&value, words, sizeof(T));                                   \
    return value;                                                                         \
  }
CUDA_TO_HIP_MASKED(__shfl, int)
CUDA_TO_HIP_MASKED(__shfl_xor, int)
CUDA_TO_HIP_MASKED(__shfl_up, unsigned)
CUDA_TO_HIP_MASKED(__shfl_down, unsigned)
#undef CUDA_TO_HIP_MASKED
#endif
#if defined(__HIPCC__) && !defined(CUDA_TO_HIP_VOTE)
#define CUDA_TO_HIP_VOTE
// Votes in a warp of 32 lanes. On a 64-lane wave, each half votes by itself.
namespace cuda_to_hip {
__device__ inline unsigned ballot(int vote) {
  return (unsigned)((__ballot)(vote) >> (__lane_id() & 32));
}
__device__ inline int any(int vote) { return ballot(vote) != 0; }
__device__ inline int all(int vote) { return ballot(!vote) == 0; }
__device__ inline unsigned activemask() { return ballot(1); }
}  // namespace cuda_to_hip
template <class Mask>
__device__ inline unsigned(__ballot_sync)(Mask mask, int vote) CUDA_TO_HIP_IF_NARROW(Mask) {
  return cuda_to_hip::ballot(vote) & mask;
}
template <class Mask>
__device__ inline int(__any_sync)(Mask mask, int vote) CUDA_TO_HIP_IF_NARROW(Mask) {
  return (cuda_to_hip::ballot(vote) & mask) != 0;
}
template <class Mask>
__device__ inline int(__all_sync)(Mask mask, int vote) CUDA_TO_HIP_IF_NARROW(Mask) {
  return (cuda_to_hip::ballot(!vote) & mask) == 0;
}
template <class = void> __device__ inline int(__uni_sync)(unsigned mask, int vote) {
  const unsigned votes = cuda_to_hip::ballot(vote) & mask;
  return votes == 0 || votes == (cuda_to_hip::activemask() & mask);
}
#endif
#if defined(__HIPCC__) && !defined(CUDA_TO_HIP_MATCH)
#define CUDA_TO_HIP_MATCH
// The lanes of a 32-lane warp whose value has the same bits as the caller's.
template <class Mask, class T>
__device__ inline unsigned(__match_any_sync)(Mask mask, T value) CUDA_TO_HIP_IF_NARROW(Mask) {
  unsigned long long bits = 0;
  __builtin_memcpy(&bits, (void *)&value, sizeof(T));
  unsigned same = 0;
  for (unsigned left = mask & cuda_to_hip::activemask(); left; left &= left - 1) {
    const int lane = __builtin_ctz(left);
    same |= (unsigned)((__shfl)(bits, lane, 32) == bits) << lane;
  }
  return same;
}
template <class Mask, class T>
__device__ inline unsigned(__match_all_sync)(Mask mask, T value, int *all_same)
    CUDA_TO_HIP_IF_NARROW(Mask) {
  const unsigned lanes = mask & cuda_to_hip::activemask();
  *all_same = (__match_any_sync)(lanes, value) == lanes;
  return *all_same ? mask : 0;
}
#endif
#if defined(__HIPCC__) && !defined(CUDA_TO_HIP_WARP_REDUCE)
#define CUDA_TO_HIP_WARP_REDUCE
// Reductions over the lanes of a 32-lane warp that are in the mask.
#define CUDA_TO_HIP_REDUCTION(name, T, combined)                                                  \
  template <class Mask>                                                                           \
  __device__ inline T(__reduce_##name##_sync)(Mask mask, T value) CUDA_TO_HIP_IF_NARROW(Mask) {   \
    const auto combine = [](T a, T b) -> T { return combined; };                                  \
    unsigned lanes = mask & cuda_to_hip::activemask();                                            \
    if (lanes == 0xffffffffu) {                                                                   \
      for (int step = 16; step; step /= 2) value = combine(value, (__shfl_xor)(value, step, 32)); \
      return value;                                                                               \
    }                                                                                             \
    T total = (__shfl)(value, __builtin_ctz(lanes), 32);                                          \
    while (lanes &= lanes - 1) total = combine(total, (__shfl)(value, __builtin_ctz(lanes), 32)); \
    return total;                                                                                 \
  }
CUDA_TO_HIP_REDUCTION(add, int, (unsigned)a + b)
CUDA_TO_HIP_REDUCTION(min, int, b < a ? b : a)
CUDA_TO_HIP_REDUCTION(max, int, b > a ? b : a)
CUDA_TO_HIP_REDUCTION(add, unsigned, a + b)
CUDA_TO_HIP_REDUCTION(min, unsigned, b < a ? b : a)
CUDA_TO_HIP_REDUCTION(max, unsigned, b > a ? b : a)
CUDA_TO_HIP_REDUCTION(and, unsigned, a & b)
CUDA_TO_HIP_REDUCTION(or, unsigned, a | b)
CUDA_TO_HIP_REDUCTION(xor, unsigned, a ^ b)
#undef CUDA_TO_HIP_REDUCTION
#endif
#if defined(__HIPCC__) && !defined(CUDA_TO_HIP_SATURATE)
#define CUDA_TO_HIP_SATURATE
// For NaN, CUDA's function gives 0, and HIP's gives NaN.
__device__ inline float __saturatef(float x) CUDA_TO_HIP_PREFER {
  return x > 0 ? (x < 1 ? x : 1) : 0;
}
#endif
#if defined(__HIPCC__) && !defined(CUDA_TO_HIP_FIRST_SET)
#define CUDA_TO_HIP_FIRST_SET
// CUDA has one function of each name, which takes any integer. HIP's two overloads are ambiguous.
template <class T> __device__ inline int __ffs(T x) { return __builtin_ffs((int)x); }
template <class T> __device__ inline int __ffsll(T x) { return __builtin_ffsll((long long)x); }
#endif
#if defined(__HIPCC__) && !defined(CUDA_TO_HIP_TYPED_MIN_MAX)
#define CUDA_TO_HIP_TYPED_MIN_MAX
template <class = void>
__host__ __device__ inline unsigned umin(unsigned a, unsigned b) { return a < b ? a : b; }
template <class = void>
__host__ __device__ inline unsigned umax(unsigned a, unsigned b) { return a > b ? a : b; }
template <class = void>
__host__ __device__ inline long long llmin(long long a, long long b) { return a < b ? a : b; }
template <class = void>
__host__ __device__ inline long long llmax(long long a, long long b) { return a > b ? a : b; }
template <class T = unsigned long long>
__host__ __device__ inline T ullmin(unsigned long long a, unsigned long long b) { return a < b ? a : b; }
template <class T = unsigned long long>
__host__ __device__ inline T ullmax(unsigned long long a, unsigned long long b) { return a > b ? a : b; }
#endif
#if defined(__HIPCC__) && !defined(CUDA_TO_HIP_MIXED_MIN_MAX)
#define CUDA_TO_HIP_MIXED_MIN_MAX
// CUDA compares a signed with an unsigned integer as unsigned, where HIP 6 goes through double.
#define CUDA_TO_HIP_MIXED(A, B, Result)                                              \
  template <class = void>                                                            \
  __device__ inline Result min(A a, B b) { return (Result)a < (Result)b ? a : b; }   \
  template <class = void>                                                            \
  __device__ inline Result max(A a, B b) { return (Result)a > (Result)b ? a : b; }
CUDA_TO_HIP_MIXED(int, unsigned, unsigned)
CUDA_TO_HIP_MIXED(unsigned, int, unsigned)
CUDA_TO_HIP_MIXED(long, unsigned long, unsigned long)
CUDA_TO_HIP_MIXED(unsigned long, long, unsigned long)
CUDA_TO_HIP_MIXED(long long, unsigned long long, unsigned long long)
CUDA_TO_HIP_MIXED(unsigned long long, long long, unsigned long long)
#undef CUDA_TO_HIP_MIXED
#endif
#if defined(__HIPCC__) && !defined(CUDA_TO_HIP_BLOCK_ATOMICS)
#define CUDA_TO_HIP_BLOCK_ATOMICS
// An operation that is atomic for the device is atomic for the block.
#define atomicAdd_block atomicAdd
#define atomicSub_block atomicSub
#define atomicExch_block atomicExch
#define atomicMin_block atomicMin
#define atomicMax_block atomicMax
#define atomicInc_block atomicInc
#define atomicDec_block atomicDec
#define atomicCAS_block atomicCAS
#define atomicAnd_block atomicAnd
#define atomicOr_block atomicOr
#define atomicXor_block atomicXor
#endif
"""  # noqa: E501, RUF100
