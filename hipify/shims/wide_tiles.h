// Tiles of more than 32 threads, in a block that was given a block_tile_memory.
#include <type_traits>
namespace cooperative_groups {
struct tile_memory {
  unsigned arrivals[32];  // for each size of tile and each tile; they only ever grow
  unsigned long long values[32];
};
template <unsigned BlockSize = 1024> struct block_tile_memory : tile_memory {};

struct block_with_memory : thread_block {
  tile_memory *memory;
  __device__ block_with_memory(tile_memory *given)
      : thread_block(this_thread_block()), memory(given) {}
};
__device__ inline block_with_memory this_thread_block(tile_memory &memory) {
  for (unsigned n = thread_block::thread_rank(); n < 32; n += thread_block::size())
    memory.arrivals[n] = 0;
  __syncthreads();
  return &memory;
}

template <unsigned Size> struct wide_tile {
  tile_memory *memory;
  __device__ static constexpr unsigned size() { return Size; }
  __device__ static unsigned thread_rank() { return thread_block::thread_rank() % Size; }
  __device__ static unsigned meta_group_rank() { return thread_block::thread_rank() / Size; }
  __device__ static unsigned meta_group_size() { return thread_block::size() / Size; }
  // Such a tile is made of whole waves, so its threads can spin for each other.
  __device__ void sync() const {
    unsigned *count = &memory->arrivals[1024 / Size + meta_group_rank()];
    const int scope = __HIP_MEMORY_SCOPE_WORKGROUP;
    const unsigned goal =
        (__hip_atomic_fetch_add(count, 1, __ATOMIC_ACQ_REL, scope) / Size + 1) * Size;
    while ((int)(__hip_atomic_load(count, __ATOMIC_ACQUIRE, scope) - goal) < 0)
      __builtin_amdgcn_s_sleep(1);
  }
};
template <unsigned Size>
__device__ inline typename std::enable_if<(Size > 32), wide_tile<Size>>::type
tiled_partition(const block_with_memory &block) {
  return {block.memory};
}
template <unsigned Size>
__device__ inline typename std::enable_if<(Size <= 32), thread_block_tile<Size, thread_block>>::type
tiled_partition(const block_with_memory &) {
  return tiled_partition<Size>(this_thread_block());
}

template <unsigned Size, class T, class Combine>
__device__ inline T reduce(const wide_tile<Size> &tile, T value, Combine combine) {
  static_assert(sizeof(T) <= 8, "a wide tile reduces values of at most 8 bytes");
  unsigned long long *values = &tile.memory->values[tile.meta_group_rank() * (Size / 32)];
  value = reduce(tiled_partition<32>(this_thread_block()), value, combine);
  if (tile.thread_rank() % 32 == 0)
    __builtin_memcpy(&values[tile.thread_rank() / 32], (void *)&value, sizeof(T));
  tile.sync();
  T total = value;
  for (unsigned warp = 0; warp < Size / 32; warp++) {
    __builtin_memcpy((void *)&value, &values[warp], sizeof(T));
    total = warp ? combine(total, value) : value;
  }
  tile.sync();
  return total;
}
}  // namespace cooperative_groups
