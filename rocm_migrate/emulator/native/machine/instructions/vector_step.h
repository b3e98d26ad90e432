// One decoded vector operation: where its sources come from, and where its result goes.
#pragma once

#include "vector.h"

namespace machine {

// Some of a register's bits: a byte, a half, or all of it.
struct Field {
  u8 shift = 0, bits = 32;
  bool is_signed = false;
};

// DPP: each lane takes its first source from another lane.
struct LanePattern {
  static constexpr i8 kNone = -1;
  std::array<i8, kMaxLanes> source;
  u64 writable;
  bool zero_if_missing;  // Otherwise a lane whose source is missing keeps its old result.
  bool reads_idle_lanes;
};

// Takes the DPP modifiers from an instruction's text.
LanePattern decode_lane_pattern(Syntax& syntax);

struct VectorSource {
  enum Kind : u8 { kRegister, kConstant, kScalar, kMask };
  Kind kind = kRegister;
  Type type = Type::kU32;
  bool modified = false;  // By `field`, `cleared`, `flipped`, or widening from a half.
  Field field;
  u32 index = 0;
  u32 cleared = 0, flipped = 0;  // Sign bits, for |x| and -x.
  const Row* constant = nullptr;
  ScalarSource scalar;
};

struct VectorResult {
  static constexpr u32 kNowhere = ~0u;
  Type type = Type::kU32;
  bool modified = false;  // By `field`, `clamp`, `scale`, or narrowing to a half.
  Field field;
  bool keeps_rest = false;  // Of the register, outside `field`.
  bool clamp = false;
  float scale = 1;
  u32 index = kNowhere;
  u32 mask_index = kNowhere;
  bool writes_exec = false;
};

struct VectorStep {
  RowFunction compute;
  u32 source_count;
  std::array<VectorSource, 3> sources;
  VectorResult result;
  std::shared_ptr<const LanePattern> pattern;
};

Action run_step(const VectorStep& step);

// Both steps read their sources before either writes.
Action run_together(const VectorStep& first, const VectorStep& second);

// Copies the lanes in `mask`.
void blend(Row& to, const Row& from, u64 mask, u32 lanes);

}  // namespace machine
