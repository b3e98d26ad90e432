#include <hip/hip_cooperative_groups.h>
// Before HIP 7, a tile can be split only from a block.
#if HIP_VERSION_MAJOR < 7
namespace cooperative_groups {
namespace impl {
template <unsigned Size, unsigned ParentSize, class Grandparent>
class thread_block_tile_internal<Size, thread_block_tile<ParentSize, Grandparent>>
    : public thread_block_tile_type<Size, thread_block_tile<ParentSize, Grandparent>> {
 protected:
  __device__ thread_block_tile_internal(const thread_block_tile<ParentSize, Grandparent> &) {}
};
template <unsigned Size, unsigned ParentSize, class Grandparent>
struct tiled_partition_internal<Size, thread_block_tile<ParentSize, Grandparent>>
    : thread_block_tile<Size, thread_block_tile<ParentSize, Grandparent>> {
  __device__ tiled_partition_internal(const thread_block_tile<ParentSize, Grandparent> &parent)
      : thread_block_tile<Size, thread_block_tile<ParentSize, Grandparent>>(parent) {}
};
}  // namespace impl
}  // namespace cooperative_groups
#endif
