#if !__has_include(<hip/cooperative_groups/hip_reduce.h>)
#include <hip/hip_cooperative_groups.h>
namespace cooperative_groups {
template <class T> struct plus { __device__ T operator()(T a, T b) const { return a + b; } };
template <class T> struct less { __device__ T operator()(T a, T b) const { return b < a ? b : a; } };
template <class T> struct greater { __device__ T operator()(T a, T b) const { return a < b ? b : a; } };
template <class T> struct bit_and { __device__ T operator()(T a, T b) const { return a & b; } };
template <class T> struct bit_or { __device__ T operator()(T a, T b) const { return a | b; } };
template <class T> struct bit_xor { __device__ T operator()(T a, T b) const { return a ^ b; } };

template <class Group, class T>
__device__ inline T cuda_to_hip_value_of(const Group &group, T value, unsigned rank) {
  unsigned words[(sizeof(T) + 3) / 4] = {};
  __builtin_memcpy(words, (void *)&value, sizeof(T));
  for (unsigned &word : words) word = group.shfl(word, rank);
  __builtin_memcpy((void *)&value, words, sizeof(T));
  return value;
}
template <unsigned Size, class Parent, class T, class Combine>
__device__ inline T reduce(const thread_block_tile<Size, Parent> &tile, T value, Combine combine) {
  for (unsigned distance = Size / 2; distance > 0; distance /= 2)
    value = combine(value, cuda_to_hip_value_of(tile, value, tile.thread_rank() ^ distance));
  return value;
}
template <class T, class Combine>
__device__ inline T reduce(const coalesced_group &group, T value, Combine combine) {
  T total = cuda_to_hip_value_of(group, value, 0);
  for (unsigned rank = 1; rank < group.size(); ++rank)
    total = combine(total, cuda_to_hip_value_of(group, value, rank));
  return total;
}
}  // namespace cooperative_groups
#else
#include <hip/cooperative_groups/hip_reduce.h>
#endif
