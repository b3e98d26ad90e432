// Reductions, scans and partitions for HIP's cooperative groups.
#include <hip/hip_cooperative_groups.h>
#if __has_include(<hip/cooperative_groups/hip_reduce.h>)
#include <hip/cooperative_groups/hip_reduce.h>
#endif
namespace cooperative_groups {
namespace cuda_to_hip_detail {
template <class Group, class T>
__device__ inline T value_of(const Group &group, T value, unsigned rank) {
  unsigned words[(sizeof(T) + 3) / 4] = {};
  __builtin_memcpy(words, (void *)&value, sizeof(T));
  for (unsigned &word : words) word = group.shfl(word, rank);
  __builtin_memcpy((void *)&value, words, sizeof(T));
  return value;
}
struct Lanes : coalesced_group {
  __device__ explicit Lanes(unsigned long long mask) : coalesced_group(mask) {}
};
}  // namespace cuda_to_hip_detail

#if !__has_include(<hip/cooperative_groups/hip_reduce.h>)
template <class T> struct plus {
  __device__ T operator()(T a, T b) const { return a + b; }
};
template <class T> struct less {
  __device__ T operator()(T a, T b) const { return b < a ? b : a; }
};
template <class T> struct greater {
  __device__ T operator()(T a, T b) const { return a < b ? b : a; }
};
template <class T> struct bit_and {
  __device__ T operator()(T a, T b) const { return a & b; }
};
template <class T> struct bit_or {
  __device__ T operator()(T a, T b) const { return a | b; }
};
template <class T> struct bit_xor {
  __device__ T operator()(T a, T b) const { return a ^ b; }
};

template <unsigned Size, class Parent, class T, class Combine>
__device__ inline T reduce(const thread_block_tile<Size, Parent> &tile, T value, Combine combine) {
  for (unsigned distance = Size / 2; distance > 0; distance /= 2)
    value =
        combine(value, cuda_to_hip_detail::value_of(tile, value, tile.thread_rank() ^ distance));
  return value;
}
template <class T, class Combine>
__device__ inline T reduce(const coalesced_group &group, T value, Combine combine) {
  T total = cuda_to_hip_detail::value_of(group, value, 0);
  for (unsigned rank = 1; rank < group.size(); ++rank)
    total = combine(total, cuda_to_hip_detail::value_of(group, value, rank));
  return total;
}
#endif

#if !__has_include(<hip/cooperative_groups/hip_scan.h>)
template <class Group, class T, class Combine = plus<T>>
__device__ inline T inclusive_scan(const Group &group, T value, Combine combine = {}) {
  const unsigned rank = group.thread_rank();
  for (unsigned distance = 1; distance < group.size(); distance *= 2) {
    const T earlier =
        cuda_to_hip_detail::value_of(group, value, rank < distance ? rank : rank - distance);
    if (rank >= distance) value = combine(value, earlier);
  }
  return value;
}
template <class Group, class T, class Combine = plus<T>>
__device__ inline T exclusive_scan(const Group &group, T value, Combine combine = {}) {
  const unsigned rank = group.thread_rank();
  value = cuda_to_hip_detail::value_of(group, inclusive_scan(group, value, combine),
                                       rank ? rank - 1 : 0);
  return rank ? value : T{};
}
#else
}  // namespace cooperative_groups
#include <hip/cooperative_groups/hip_scan.h>
namespace cooperative_groups {
#endif

// The active lanes of the caller's 32-lane warp. HIP's own would span a 64-lane wave.
__device__ inline coalesced_group coalesced_threads() CUDA_TO_HIP_PREFER {
  return cuda_to_hip_detail::Lanes((__ballot)(1) & 0xffffffffull << (__lane_id() & 32));
}
template <class Group, class Label>
__device__ inline coalesced_group labeled_partition(const Group &group, Label label) {
  unsigned long long lanes = 0;
  for (unsigned rank = 0; rank < group.size(); ++rank) {
    const bool is_same = cuda_to_hip_detail::value_of(group, label, rank) == label;
    lanes |= (unsigned long long)is_same << group.shfl(__lane_id(), rank);
  }
  return cuda_to_hip_detail::Lanes(lanes);
}
template <class Group, class Function, class... Arguments>
__device__ inline void invoke_one(const Group &group, Function &&function,
                                  Arguments &&...arguments) {
  if (group.thread_rank() == 0) function(static_cast<Arguments &&>(arguments)...);
}
template <class Group, class Function, class... Arguments>
__device__ inline auto invoke_one_broadcast(const Group &group, Function &&function,
                                            Arguments &&...arguments)
    -> decltype(function(static_cast<Arguments &&>(arguments)...)) {
  decltype(function(static_cast<Arguments &&>(arguments)...)) result{};
  if (group.thread_rank() == 0) result = function(static_cast<Arguments &&>(arguments)...);
  return cuda_to_hip_detail::value_of(group, result, 0);
}
}  // namespace cooperative_groups
