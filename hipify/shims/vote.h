// Votes among 32 lanes. On a 64-lane wave, each half votes by itself.
__device__ inline unsigned __ballot_sync(unsigned mask, int vote) {
  return (unsigned)(__ballot(vote) >> (__lane_id() & 32)) & mask;
}
__device__ inline int __any_sync(unsigned mask, int vote) { return __ballot_sync(mask, vote) != 0; }
__device__ inline int __all_sync(unsigned mask, int vote) { return __ballot_sync(mask, !vote) == 0; }
__device__ inline unsigned __ballot_sync(int mask, int vote) { return __ballot_sync((unsigned)mask, vote); }
__device__ inline int __any_sync(int mask, int vote) { return __any_sync((unsigned)mask, vote); }
__device__ inline int __all_sync(int mask, int vote) { return __all_sync((unsigned)mask, vote); }
template <class T>
__device__ inline unsigned __match_any_sync(unsigned mask, T value) {
  return (unsigned)(__match_any(value) >> (__lane_id() & 32)) & mask;
}
#define __activemask() __ballot_sync(0xffffffffu, 1)
