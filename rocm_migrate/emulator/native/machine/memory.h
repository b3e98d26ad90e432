// The table of allocations, and the check of each access against it.
#pragma once

#include "wave.h"

namespace machine {

// An access may reach this far beyond the end of memory whose size is not a whole number of words.
inline constexpr u32 kWordPadding = 3;

// Zeroed memory of the machine's own, which kernels may use for as long as this lives.
class DeviceBuffer {
 public:
  DeviceBuffer(size_t size, const char* kind, size_t alignment = 4096);
  DeviceBuffer(const DeviceBuffer&) = delete;
  ~DeviceBuffer();

  std::byte* data() const { return data_; }
  size_t size() const { return size_; }

 private:
  void* allocation_;
  std::byte* data_;
  size_t size_;
};

// A flat pointer to shared or private memory has these upper 32 bits, which no host pointer has.
inline constexpr u32 kSharedAperture = 0x1000'0000, kPrivateAperture = 0x2000'0000;

// The bit of a buffer descriptor's last word (ADD_TID_ENABLE) that marks gfx90a's stack.
inline constexpr u32 kPrivateBufferFlag = 1 << 23;

enum class Space { kGlobal, kShared, kPrivate, kFlat };
enum class Use { kRead, kWrite, kUpdate };

struct Access {
  Space space;
  Use use;
  u32 bytes;
};

using Addresses = u64[kMaxLanes];

// Turns the address of each lane in `lanes` into a host address, or throws a fault.
void resolve(Wave& wave, const Access& access, u64 lanes, Addresses& addresses);

// A scalar load. It need only start in an allocation, because the compiler widens such loads.
void read_scalar(Wave& wave, u64 address, u32* to, u32 bytes);

}  // namespace machine
