// The state of one wave: what an instruction can read and change.
#pragma once

#include <array>
#include <bit>
#include <memory>
#include <span>
#include <vector>

#include "support.h"

// A loop over 32 or 64 independent lanes, in a form that compilers turn into SIMD code. `half` is
// the first lane of the 32 that `lane` is in.
#ifdef __clang__
#define INDEPENDENT_ITERATIONS
#else
#define INDEPENDENT_ITERATIONS _Pragma("GCC ivdep") _Pragma("GCC unroll 4")
#endif
#define FOR_EACH_LANE(lane, lanes)                              \
  for (size_t half = 0, end = (lanes); half != end; half += 32) \
  INDEPENDENT_ITERATIONS for (size_t lane = half; lane != half + 32; ++lane)

namespace machine {

inline constexpr u32 kMaxLanes = 64;
inline constexpr u32 kPoisonWord = 0x01010101u * kPoison;

// One vector register. A 64-bit value lies in two rows, the low half first.
struct alignas(64) Row {
  u32& operator[](size_t lane) { return lanes[lane]; }
  u32 operator[](size_t lane) const { return lanes[lane]; }
  u32 lanes[kMaxLanes];
};

// Iterates over the set bits of a lane mask.
struct LanesIn {
  LanesIn begin() const { return *this; }
  LanesIn end() const { return {0}; }
  bool operator==(const LanesIn&) const = default;
  u32 operator*() const { return std::countr_zero(mask); }
  void operator++() { mask &= mask - 1; }
  u64 mask;
};

// Thrown by an instruction. The scheduler adds the kernel, thread and source line to make a Stop.
struct Trouble {
  Stop::Kind kind;
  std::string what;  // This completes the sentence "The kernel ...".
  int lane = -1;
};

// The private memory of a wave's lanes. The part in use starts as poison bytes.
class Stack {
 public:
  void reset(u32 lanes, u32 limit);
  bool grow(u64 size);  // False beyond the limit.
  std::byte* of_lane(u32 lane) const { return bytes_.get() + size_t{lane} * stride_; }
  bool holds(u64 address) const { return address - address_of(bytes_.get()) < capacity_; }
  u32 used() const { return used_; }
  u32 limit() const { return limit_; }

 private:
  std::unique_ptr<std::byte[]> bytes_;
  size_t capacity_ = 0;
  u32 lanes_ = 0, stride_ = 0, used_ = 0, limit_ = 0;
};

// The bounds of an allocation.
struct Window {
  bool holds(u64 address, u32 bytes) const {
    return address - start < size && address - start + bytes <= size;
  }
  u64 start = 0, size = 0;
  u64 last_address = 0;  // Of the first lane.
};

// What the waves on one host thread share.
struct Core {
  std::array<Window, 256> windows;
  bool made_progress = false;  // Global memory changed, or a clock was read.
  bool used_host_memory = false;
};

// Indexes into Wave::s, beyond the numbered registers.
enum SpecialRegister : u32 {
  kFlatScratch = 102,
  kVcc = 106,
  kM0 = 124,
  kExec = 126,
  kScc = 128,
  kDiscard = 130,  // Writes to `null` go here.
  kScalarRegisters = 160,
};

inline constexpr u32 kFirstAccumulator = 256;  // a0 is this index into Wave::v.
inline constexpr u32 kVectorRegisters = 512;

enum class Rounding { kNearest, kUp, kDown, kToZero };

struct Wave {
  enum State { kRunning, kPaused, kSleeping, kAtBarrier, kEnded };

  // A wave pauses after this many backward branches, so that one which spins lets others run.
  static constexpr int kBranchesPerTurn = 1024;

  // The low byte of MODE has two bits each for: rounding of floats, rounding of doubles and
  // halves, denormal floats, and denormal doubles and halves.
  static constexpr u32 kUsualMode = 0xf0;

  u64 pair(u32 index) const { return s[index] | u64{s[index + 1]} << 32; }
  void set_pair(u32 index, u64 value) {
    s[index] = value;
    s[index + 1] = value >> 32;
  }
  u64 mask(u32 index) const { return pair(index) & all_lanes; }
  void set_mask(u32 index, u64 value) {
    s[index] = value;
    if (lanes == 64) s[index + 1] = value >> 32;
  }
  u64 exec() const { return mask(kExec); }
  bool has_usual_mode() const { return u8(mode) == kUsualMode && !indexed_operands; }

  void jump(u64 target) {
    if (target < pc && --branches_left <= 0) {
      branches_left = kBranchesPerTurn;
      state = kPaused;
    }
    pc = target;
  }

  u64 pc;  // Already past the instruction that is running.
  State state;
  u32 lanes;
  u64 all_lanes;
  u32 mode;
  u32 indexed_operands;  // Set by s_set_gpr_idx_on: bits 0 to 2 for sources, 3 for the result.
  int branches_left;
  Core* core;
  std::span<std::byte> shared;
  Stack stack;
  std::vector<u64> return_addresses;  // For messages only.
  u32 s[kScalarRegisters];
  Row v[kVectorRegisters];
};

}  // namespace machine
