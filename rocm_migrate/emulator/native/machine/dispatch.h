// What a kernel finds when it starts: its arguments, and the registers of each wave.
#pragma once

#include "code_object.h"
#include "hostcall.h"

namespace machine {

// What one launch's cores share with device code.
class Grid {
 public:
  Grid(const LoadedKernel& kernel, const Launch& launch);

  u64 blocks() const { return u64{launch.grid.x} * launch.grid.y * launch.grid.z; }
  u32 block_threads() const { return launch.block.x * launch.block.y * launch.block.z; }
  u32 block_waves() const { return (block_threads() + kernel.wave_size - 1) / kernel.wave_size; }
  u32 shared_bytes() const { return kernel.static_shared_bytes + launch.dynamic_shared_bytes; }
  u64 barrier_address() const { return barrier_ ? address_of(barrier_->data()) : 0; }

  const LoadedKernel& kernel;
  const Launch& launch;
  Output output;

 private:
  std::optional<DeviceBuffer> barrier_;  // For grid.sync(), in a cooperative launch.
};

// The coordinates of the `index`th element of a grid or block.
Size3 position_in(const Size3& size, u64 index);

// One core's copy of the arguments. It names that core's own hostcall buffer.
class Dispatch {
 public:
  Dispatch(const Grid& grid, const Hostcall& hostcall);
  void start_wave(Wave& wave, u64 block, u32 index) const;

 private:
  u64 hidden_value(std::string_view kind, const Hostcall& hostcall) const;
  void fill_scalar_registers(Wave& wave, u64 block) const;

  const Grid& grid_;
  DeviceBuffer arguments_, packet_;
};

}  // namespace machine
