#include <hip/hip_cooperative_groups.h>
namespace cooperative_groups {
template <class Group, class T, class Size>
__device__ inline void memcpy_async(const Group &group, T *to, const T *from, const Size &bytes) {
  cuda_to_hip::copy(to, from, bytes, group.thread_rank(), group.size());
}
template <class Group, class T>
__device__ inline void memcpy_async(const Group &group, T *to, size_t room, const T *from,
                                    size_t count) {
  cuda_to_hip::copy(to, from, (room < count ? room : count) * sizeof(T), group.thread_rank(),
                    group.size());
}
template <class Group> __device__ inline void wait(const Group &group) { group.sync(); }
template <unsigned Stages, class Group> __device__ inline void wait_prior(const Group &group) {
  group.sync();
}
}  // namespace cooperative_groups
