#include "dispatch.h"

#include <algorithm>

namespace machine {
namespace {

// The compiler may read a little beyond the last argument, and may preload registers from there.
constexpr size_t kArgumentPadding = 256;

// The most that HIP lets a program ask for, since recursion leaves the need unknown.
constexpr u32 kDynamicStackBytes = 128 << 10;

// HSA's hsa_kernel_dispatch_packet_t.
struct DispatchPacket {
  u16 header, dimensions, block[3], reserved0;
  u32 grid_threads[3], private_bytes, shared_bytes;
  u64 kernel, arguments, reserved1, signal;
};

// The device library's mg_info.
struct GridBarrier {
  u64 other_devices;
  u32 grid_id, grids;
  u64 threads_before, threads;
  u32 state[2], blocks, padding;
};

}  // namespace

Grid::Grid(const LoadedKernel& kernel, const Launch& launch) : kernel(kernel), launch(launch) {
  if (!launch.cooperative) return;
  const GridBarrier barrier{0, 0, 1, 0, blocks() * block_threads(), {}, u32(blocks()), 0};
  barrier_.emplace(sizeof barrier, "the grid's barrier", 64);
  std::memcpy(barrier_->data(), &barrier, sizeof barrier);
}

Size3 position_in(const Size3& size, u64 index) {
  return {u32(index % size.x), u32(index / size.x % size.y), u32(index / size.x / size.y)};
}

Dispatch::Dispatch(const Grid& grid, const Hostcall& hostcall)
    : grid_(grid),
      arguments_(grid.kernel.argument_bytes + kArgumentPadding, "the kernel's arguments", 256),
      packet_(sizeof(DispatchPacket), "the dispatch packet", 64) {
  const Launch& launch = grid.launch;
  std::copy_n(launch.arguments.data(),
              std::min<size_t>(launch.arguments.size(), grid.kernel.argument_bytes),
              arguments_.data());
  for (const comgr::ArgumentMetadata& argument : grid.kernel.hidden_arguments) {
    const u64 value = hidden_value(argument.kind, hostcall);
    std::memcpy(arguments_.data() + argument.offset, &value, std::min<u32>(argument.size, 8));
  }
  const auto [x, y, z] = launch.block;
  const DispatchPacket packet{0,
                              3,
                              {u16(x), u16(y), u16(z)},
                              0,
                              {launch.grid.x * x, launch.grid.y * y, launch.grid.z * z},
                              grid.kernel.private_bytes,
                              grid.shared_bytes(),
                              0,
                              address_of(arguments_.data()),
                              0,
                              0};
  std::memcpy(packet_.data(), &packet, sizeof packet);
}

u64 Dispatch::hidden_value(std::string_view kind, const Hostcall& hostcall) const {
  const Launch& launch = grid_.launch;
  if (kind == "hidden_block_count_x") return launch.grid.x;
  if (kind == "hidden_block_count_y") return launch.grid.y;
  if (kind == "hidden_block_count_z") return launch.grid.z;
  if (kind == "hidden_group_size_x") return launch.block.x;
  if (kind == "hidden_group_size_y") return launch.block.y;
  if (kind == "hidden_group_size_z") return launch.block.z;
  if (kind == "hidden_grid_dims") return 3;
  if (kind == "hidden_dynamic_lds_size") return launch.dynamic_shared_bytes;
  if (kind == "hidden_hostcall_buffer") return hostcall.address();
  if (kind == "hidden_heap_v1") return device_heap();
  if (kind == "hidden_multigrid_sync_arg") return grid_.barrier_address();
  if (kind == "hidden_printf_buffer") {
    throw Stop(Stop::kUnchecked,
               "The emulator lacks buffered printf. Build without -mprintf-kind=buffered.");
  }
  return 0;
}

void Dispatch::fill_scalar_registers(Wave& wave, u64 block) const {
  const KernelDescriptor& descriptor = grid_.kernel.descriptor;
  std::fill(std::begin(wave.s), std::end(wave.s), 0);
  u32 next = 0;
  const auto add = [&](KernelDescriptor::Property property, u64 value) {
    if (!(descriptor.properties & property)) return;
    wave.set_pair(next, value);
    next += 2;
  };
  add(KernelDescriptor::kSegmentBuffer, 0);
  add(KernelDescriptor::kSegmentBuffer, u64{kPrivateBufferFlag} << 32);
  add(KernelDescriptor::kDispatchPointer, address_of(packet_.data()));
  add(KernelDescriptor::kQueuePointer, 0);
  add(KernelDescriptor::kArgumentPointer, address_of(arguments_.data()));
  add(KernelDescriptor::kDispatchId, 0);
  add(KernelDescriptor::kFlatScratch, 0);
  if (descriptor.properties & KernelDescriptor::kPrivateSize)
    wave.s[next++] = descriptor.private_bytes;

  if (const u32 preloaded = descriptor.preload & 0x7f) {
    constexpr u32 kFallbackCodeBytes = 256;  // For firmware that cannot preload arguments.
    const size_t offset = (descriptor.preload >> 7) * 4;
    if (offset + preloaded * 4 > arguments_.size()) throw_damaged();
    std::memcpy(wave.s + next, arguments_.data() + offset, preloaded * 4);
    wave.pc += kFallbackCodeBytes;
  }

  next = descriptor.resources2 >> 1 & 31;
  const Size3 position = position_in(grid_.launch.grid, block);
  if (descriptor.resources2 >> 7 & 1) wave.s[next++] = position.x;
  if (descriptor.resources2 >> 8 & 1) wave.s[next++] = position.y;
  if (descriptor.resources2 >> 9 & 1) wave.s[next++] = position.z;
}

void Dispatch::start_wave(Wave& wave, u64 block, u32 index) const {
  const LoadedKernel& kernel = grid_.kernel;
  wave.pc = kernel.entry;
  wave.state = Wave::kPaused;
  wave.lanes = kernel.wave_size;
  wave.all_lanes = low_bits(wave.lanes);
  wave.mode = (kernel.descriptor.resources1 >> 12 & 0xff) |
              (kernel.descriptor.resources1 >> 21 & 1) << 8 |
              (kernel.descriptor.resources1 >> 23 & 1) << 9;
  wave.indexed_operands = 0;
  wave.branches_left = Wave::kBranchesPerTurn;
  wave.return_addresses.clear();
  const bool dynamic_stack = kernel.descriptor.properties & KernelDescriptor::kDynamicStack;
  wave.stack.reset(wave.lanes, kernel.private_bytes + (dynamic_stack ? kDynamicStackBytes : 0));
  fill_scalar_registers(wave, block);

  const u32 first = index * wave.lanes;
  wave.set_pair(kExec, low_bits(std::min(wave.lanes, grid_.block_threads() - first)));
  std::memset(wave.v, kPoison, std::min(kernel.vector_registers, kVectorRegisters) * sizeof(Row));
  const Size3& size = grid_.launch.block;
  const u32 dimensions = (kernel.descriptor.resources2 >> 11 & 3) + 1;
  Size3 thread = position_in(size, first);
  for (u32 lane = 0; lane < wave.lanes; ++lane) {
    wave.v[0][lane] = (thread.x | thread.y << 10 | thread.z << 20) & low_bits(10 * dimensions);
    if (++thread.x < size.x) continue;
    thread.x = 0;
    if (++thread.y < size.y) continue;
    thread.y = 0;
    ++thread.z;
  }
}

}  // namespace machine
