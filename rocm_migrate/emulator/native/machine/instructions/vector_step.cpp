#include "vector_step.h"

#include <cfenv>

#include "half.h"

namespace machine {
namespace {

constexpr u32 kSign = 0x80000000;

// Each lane's bit in its half of a mask.
constexpr Row kLaneBits = [] {
  Row row{};
  for (u32 lane = 0; lane < kMaxLanes; ++lane) row.lanes[lane] = 1u << lane % 32;
  return row;
}();

u64 pack_bits(const Row& bits, u32 lanes) {
  u64 mask = 0;
  for (u32 half = 0; half < lanes; half += 32) {
    u32 word = 0;
    for (size_t lane = 0; lane < 32; ++lane) word |= bits[half + lane] & kLaneBits[lane];
    mask |= u64{word} << half;
  }
  return mask;
}

// Finds a source's rows, or makes them in `spare`.
[[gnu::always_inline]] inline const Row* fetch(const VectorSource& source, const Wave& wave,
                                               Row* spare, u32 lanes) {
  if (source.kind == VectorSource::kRegister) return &wave.v[source.index];
  if (source.kind == VectorSource::kConstant) return source.constant;
  const u64 value = source.scalar.read(wave);
  if (source.kind == VectorSource::kMask) {
    FOR_EACH_LANE(lane, lanes) spare[0][lane] = std::min(u32(value >> half) & kLaneBits[lane], 1u);
    return spare;
  }
  FOR_EACH_LANE(lane, lanes) spare[0][lane] = value;
  if (is_wide(source.type)) FOR_EACH_LANE(lane, lanes) spare[1][lane] = value >> 32;
  return spare;
}

void modify(const VectorSource& source, const Row* from, Row* to, u32 lanes) {
  const u32 kept = ~source.cleared, flipped = source.flipped;
  if (is_wide(source.type)) {
    to[0] = from[0];
    FOR_EACH_LANE(lane, lanes) to[1][lane] = (from[1][lane] & kept) ^ flipped;
    return;
  }
  const u32 shift = source.field.shift, mask = low_bits(source.field.bits);
  const u32 sign = source.field.is_signed ? 1u << (source.field.bits - 1) : 0;
  FOR_EACH_LANE(lane, lanes) {
    to[0][lane] = ((((from[0][lane] >> shift & mask) ^ sign) - sign) & kept) ^ flipped;
  }
  if (source.type == Type::kF16) {
    FOR_EACH_LANE(lane, lanes) to[0][lane] = std::bit_cast<u32>(from_half(to[0][lane]));
  }
}

// Returns the lanes that may still write.
u64 move_lanes(const LanePattern& pattern, const Wave& wave, const Row* from, Row* to, u32 rows) {
  const u64 readable = pattern.reads_idle_lanes ? wave.all_lanes : wave.exec();
  u64 found = 0;
  for (u32 lane = 0; lane < wave.lanes; ++lane) {
    const int source = pattern.source[lane];
    const bool present = source != LanePattern::kNone && readable >> source & 1;
    for (u32 row = 0; row < rows; ++row) to[row][lane] = present ? from[row][source] : 0;
    found |= u64{present} << lane;
  }
  return pattern.zero_if_missing ? pattern.writable : pattern.writable & found;
}

// What the MODE register asks of one operation.
class FloatMode {
 public:
  FloatMode(const Wave& wave, const VectorResult& result) : mode_(wave.mode) {
    if ((mode_ & 0xf) == 0) return;
    const bool single = result.type == Type::kF32;
    if (!single && result.type != Type::kF64 && result.type != Type::kF16) return;
    rounding = Rounding(mode_ >> (single ? 0 : 2) & 3);
    constexpr int kHostModes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    std::fesetround(kHostModes[int(rounding)]);
  }
  ~FloatMode() {
    if (rounding != Rounding::kNearest) std::fesetround(FE_TONEAREST);
  }

  bool flushes_source(Type type) const { return type == Type::kF32 && !(mode_ & 0x10); }
  bool flushes_result(Type type) const { return type == Type::kF32 && !(mode_ & 0x20); }

  Rounding rounding = Rounding::kNearest;

 private:
  u32 mode_;
};

void flush_denormals(const Row& from, Row& to, u32 lanes) {
  FOR_EACH_LANE(lane, lanes) to[lane] = from[lane] & 0x7f800000 ? from[lane] : from[lane] & kSign;
}

template <class T>
void scale_and_clamp(const VectorResult& result, Row* rows, u32 lanes) {
  for (u32 lane = 0; lane < lanes; ++lane) {
    T value = detail::load<T>(rows, lane) * result.scale;
    if (result.clamp) value = value > 0 ? std::min<T>(value, 1) : 0;
    detail::Result<T>::store(value, rows, nullptr, lane);
  }
}

void finish(const VectorResult& result, Rounding rounding, Row* rows, u32 lanes) {
  const Type type = result.type;
  if (result.clamp || result.scale != 1) {
    if (type == Type::kF64) {
      scale_and_clamp<double>(result, rows, lanes);
    } else if (type == Type::kF32 || type == Type::kF16) {
      scale_and_clamp<float>(result, rows, lanes);
    } else if (type == Type::kI16) {
      FOR_EACH_LANE(lane, lanes) rows[0][lane] = std::clamp<i32>(rows[0][lane], -0x8000, 0x7fff);
    } else {
      // A difference below zero has wrapped around, to above anything that a product can reach.
      FOR_EACH_LANE(lane, lanes)
      rows[0][lane] = rows[0][lane] > 0xffff0000 ? 0 : std::min(rows[0][lane], 0xffffu);
    }
  }
  if (type == Type::kF16) {
    for (u32 lane = 0; lane < lanes; ++lane)
      rows[0][lane] = to_half(std::bit_cast<float>(rows[0][lane]), rounding);
  }
}

// A result that is not yet in its register.
struct Pending {
  Row rows[2], bits;
  u64 active;
};

// The register that s_set_gpr_idx_on makes an operand name.
u32 indexed(const Wave& wave, u32 index, u32 operand) {
  if (!(wave.indexed_operands >> operand & 1)) return index;
  return std::min(index + (wave.s[kM0] & 0xff), kVectorRegisters - 2);
}

void evaluate(const VectorStep& step, const Wave& wave, Pending& pending) {
  const u32 lanes = wave.lanes;
  const FloatMode mode(wave, step.result);
  pending.active = wave.exec();
  Row spare[3][2];
  const Row* rows[3] = {};
  for (u32 index = 0; index < step.source_count; ++index) {
    const VectorSource& source = step.sources[index];
    rows[index] = source.kind == VectorSource::kRegister
                      ? &wave.v[indexed(wave, source.index, index)]
                      : fetch(source, wave, spare[index], lanes);
    if (index == 0 && step.pattern) {
      pending.active &=
          move_lanes(*step.pattern, wave, rows[0], spare[0], 1 + is_wide(source.type));
      rows[0] = spare[0];
    }
    if (source.modified) {
      modify(source, rows[index], spare[index], lanes);
      rows[index] = spare[index];
    }
    if (mode.flushes_source(source.type)) {
      flush_denormals(*rows[index], *spare[index], lanes);
      rows[index] = spare[index];
    }
  }
  step.compute(rows[0], rows[1], rows[2], pending.rows, &pending.bits, lanes);
  if (step.result.modified) finish(step.result, mode.rounding, pending.rows, lanes);
  if (mode.flushes_result(step.result.type)) flush_denormals(*pending.rows, *pending.rows, lanes);
}

[[gnu::always_inline]] inline void write_masks(const VectorResult& result, Wave& wave,
                                               const Row& bits, u64 active, u32 lanes) {
  if (result.mask_index == VectorResult::kNowhere && !result.writes_exec) return;
  const u64 mask = pack_bits(bits, lanes) & active;
  if (result.mask_index != VectorResult::kNowhere) wave.set_mask(result.mask_index, mask);
  if (result.writes_exec) wave.set_mask(kExec, mask);
}

void commit(const VectorResult& result, Wave& wave, Pending& pending) {
  const u32 lanes = wave.lanes;
  if (result.index != VectorResult::kNowhere) {
    Row* to = &wave.v[indexed(wave, result.index, 3)];
    Row* rows = pending.rows;
    if (result.field.bits < 32) {
      const u32 shift = result.field.shift, mask = low_bits(result.field.bits);
      const u32 sign = result.field.is_signed ? 1u << (result.field.bits - 1) : 0;
      const u32 kept = result.keeps_rest ? ~(mask << shift) : 0;
      FOR_EACH_LANE(lane, lanes) {
        rows[0][lane] = (((rows[0][lane] & mask) ^ sign) - sign) << shift | (to[0][lane] & kept);
      }
    }
    blend(to[0], rows[0], pending.active, lanes);
    if (is_wide(result.type)) blend(to[1], rows[1], pending.active, lanes);
  }
  write_masks(result, wave, pending.bits, pending.active, lanes);
}

[[gnu::noinline]] void run_in_full(const VectorStep& step, Wave& wave) {
  Pending pending;
  evaluate(step, wave, pending);
  commit(step.result, wave, pending);
}

bool has_modifiers(const VectorStep& step) {
  for (const VectorSource& source : step.sources) {
    if (source.modified) return true;
  }
  return step.result.modified || step.pattern;
}

// Whether a row of the result is also a different row of a source.
bool overlaps_source(const VectorStep& step) {
  for (u32 index = 0; index < step.source_count; ++index) {
    const VectorSource& source = step.sources[index];
    if (source.kind != VectorSource::kRegister) continue;
    if (is_wide(source.type) && step.result.index == source.index + 1) return true;
    if (is_wide(step.result.type) && step.result.index + 1 == source.index) return true;
  }
  return false;
}

// The usual case, which sets the emulator's speed: no modifiers, and every lane active. It is
// compiled separately for each shape of instruction, so that tests of the shape cost nothing.
template <u32 kLanes, bool kSpreadsScalars, bool kWritesMasks>
[[gnu::always_inline]] inline void run_in_place(const VectorStep& step, Wave& wave) {
  Row spare[3][2], bits;
  const auto rows = [&](u32 index) __attribute__((always_inline)) -> const Row* {
    const VectorSource& source = step.sources[index];
    if (kSpreadsScalars) return fetch(source, wave, spare[index], kLanes);
    return source.constant ? source.constant : &wave.v[source.index];
  };
  Row* result = wave.v + step.result.index % kVectorRegisters;  // A comparison leaves it alone.
  step.compute(rows(0), rows(1), rows(2), result, &bits, kLanes);
  if (kWritesMasks) write_masks(step.result, wave, bits, low_bits(kLanes), kLanes);
}

// No modifiers, but some lanes idle.
[[gnu::noinline]] void run_and_blend(const VectorStep& step, Wave& wave) {
  if (!wave.has_usual_mode()) return run_in_full(step, wave);
  const u64 active = wave.exec();
  const u32 lanes = active >> 32 ? 64 : 32;
  const VectorResult& result = step.result;
  Row spare[3][2], rows[2], bits;
  step.compute(fetch(step.sources[0], wave, spare[0], lanes),
               fetch(step.sources[1], wave, spare[1], lanes),
               fetch(step.sources[2], wave, spare[2], lanes), rows, &bits, lanes);
  if (result.index != VectorResult::kNowhere) {
    blend(wave.v[result.index], rows[0], active, lanes);
    if (is_wide(result.type)) blend(wave.v[result.index + 1], rows[1], active, lanes);
  }
  write_masks(result, wave, bits, active, lanes);
}

template <bool kSpreadsScalars, bool kWritesMasks>
Action plain_action(const VectorStep& step) {
  return [step](Wave& wave) {
    if (wave.exec() != wave.all_lanes || !wave.has_usual_mode()) {
      run_and_blend(step, wave);
    } else if (wave.lanes == 32) {
      run_in_place<32, kSpreadsScalars, kWritesMasks>(step, wave);
    } else {
      run_in_place<64, kSpreadsScalars, kWritesMasks>(step, wave);
    }
  };
}

// Whether `reader` reads a register that `result` is written to.
bool depends_on(const VectorStep& reader, const VectorResult& result) {
  for (u32 index = 0; index < reader.source_count; ++index) {
    const VectorSource& source = reader.sources[index];
    if (source.kind == VectorSource::kRegister && source.index == result.index) return true;
  }
  return false;
}

}  // namespace

void blend(Row& to, const Row& from, u64 mask, u32 lanes) {
  FOR_EACH_LANE(lane, lanes) {
    const u32 chosen = -u32{(u32(mask >> half) & kLaneBits[lane]) != 0};
    to[lane] = (from[lane] & chosen) | (to[lane] & ~chosen);
  }
}

Action run_step(const VectorStep& step) {
  if (has_modifiers(step)) return [step](Wave& wave) { run_in_full(step, wave); };
  if (overlaps_source(step)) return [step](Wave& wave) { run_and_blend(step, wave); };
  const bool scalars = std::ranges::any_of(step.sources, [](const VectorSource& source) {
    return source.kind == VectorSource::kScalar || source.kind == VectorSource::kMask;
  });
  if (step.result.mask_index != VectorResult::kNowhere || step.result.writes_exec) {
    return scalars ? plain_action<true, true>(step) : plain_action<false, true>(step);
  }
  return scalars ? plain_action<true, false>(step) : plain_action<false, false>(step);
}

Action run_together(const VectorStep& first, const VectorStep& second) {
  if (!depends_on(second, first.result)) {
    return [first = run_step(first), second = run_step(second)](Wave& wave) {
      first(wave);
      second(wave);
    };
  }
  return [=](Wave& wave) {
    Pending pending[2];
    evaluate(first, wave, pending[0]);
    evaluate(second, wave, pending[1]);
    commit(first.result, wave, pending[0]);
    commit(second.result, wave, pending[1]);
  };
}

}  // namespace machine
