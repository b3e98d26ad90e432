// Instructions that move values between lanes, or between registers that are chosen at run time.
#include "vector_step.h"

namespace machine {
namespace {

using SourceLanes = std::array<i8, kMaxLanes>;

SourceLanes for_each_lane(const std::function<int(int)>& source_of) {
  SourceLanes sources;
  for (int lane = 0; lane < int{kMaxLanes}; ++lane) {
    const int source = source_of(lane);
    sources[lane] = source >= 0 && source < int{kMaxLanes} ? source : LanePattern::kNone;
  }
  return sources;
}

// A row is 16 lanes.
SourceLanes within_rows(const std::function<int(int)>& source_of) {
  return for_each_lane([&](int lane) {
    const int source = source_of(lane % 16);
    return source >= 0 && source < 16 ? lane / 16 * 16 + source : LanePattern::kNone;
  });
}

SourceLanes take_dpp_control(Syntax& syntax) {
  if (const auto list = syntax.take_list("quad_perm", 2)) {
    return for_each_lane([&](int lane) { return (lane & ~3) | (*list >> lane % 4 * 2 & 3); });
  }
  if (const auto list = syntax.take_list("dpp8", 3)) {
    return for_each_lane([&](int lane) { return (lane & ~7) | (*list >> lane % 8 * 3 & 7); });
  }
  int n;
  const auto has = [&](const char* modifier) {
    return (n = syntax.take_number(modifier, -1)) >= 0;
  };
  if (has("row_shl")) return within_rows([&](int lane) { return lane + n; });
  if (has("row_shr")) return within_rows([&](int lane) { return lane - n; });
  if (has("row_ror")) return within_rows([&](int lane) { return (lane - n) & 15; });
  if (has("row_xmask")) return within_rows([&](int lane) { return lane ^ n; });
  if (has("row_share") || has("row_newbcast")) return within_rows([&](int) { return n; });
  if (syntax.take_flag("row_mirror")) return within_rows([](int lane) { return lane ^ 15; });
  if (syntax.take_flag("row_half_mirror")) return within_rows([](int lane) { return lane ^ 7; });
  if (has("wave_shl")) return for_each_lane([](int lane) { return lane + 1; });
  if (has("wave_shr")) return for_each_lane([](int lane) { return lane - 1; });
  if (has("wave_rol")) return for_each_lane([](int lane) { return (lane + 1) & 63; });
  if (has("wave_ror")) return for_each_lane([](int lane) { return (lane - 1) & 63; });
  // The last lane of each group of n + 1 goes to all of the next group.
  if (has("row_bcast")) return for_each_lane([&](int lane) { return (lane & ~n) - 1; });
  throw Unsupported{};
}

// ds_swizzle_b32 works within 32 lanes. Its offset is printed as a number or as swizzle(MODE, ...).
SourceLanes take_swizzle(Syntax& syntax) {
  const std::string text = syntax.take("offset").value_or("0");
  u32 keep = 31, set = 0, flip = 0;
  if (!text.starts_with("swizzle(")) {
    const u32 offset = parse_integer(text);
    if (offset & 0x8000) throw Unsupported{};
    keep = offset & 31;
    set = offset >> 5 & 31;
    flip = offset >> 10 & 31;
  } else if (const auto words = arguments_in(text); words[0] == "QUAD_PERM") {
    return for_each_lane(
        [&](int lane) { return (lane & ~3) | parse_integer(words.at(1 + lane % 4)); });
  } else if (words[0] == "SWAP") {
    flip = parse_integer(words.at(1));
  } else if (words[0] == "REVERSE") {
    flip = parse_integer(words.at(1)) - 1;
  } else if (words[0] == "BROADCAST") {
    keep = 32 - parse_integer(words.at(1));
    set = parse_integer(words.at(2));
  } else if (words[0] == "BITMASK_PERM") {
    // Such as "01pip": each bit of the lane number is cleared, set, preserved or inverted.
    for (u32 bit = 0; bit < 5; ++bit) {
      const char rule = words.at(1).at(5 - bit);
      if (rule == '0' || rule == '1') keep &= ~(1 << bit);
      if (rule == '1' || rule == 'i') flip |= 1 << bit;
    }
  } else {
    throw Unsupported{};
  }
  return for_each_lane([&](int lane) { return (lane & 32) | (((lane & keep) | set) ^ flip); });
}

// Each active lane reads the lane that `source_of` names. A lane outside `readable` reads as 0.
template <class SourceOf>
void gather(Wave& wave, u32 to, u32 from, u64 readable, SourceOf source_of) {
  Row result;
  for (u32 lane = 0; lane < wave.lanes; ++lane) {
    const u32 source = source_of(lane);
    result[lane] = readable >> source & 1 ? wave.v[from][source] : 0;
  }
  blend(wave.v[to], result, wave.exec(), wave.lanes);
}

void define_permutations() {
  define("ds_swizzle_b32", [](Syntax& syntax) -> Action {
    return [to = syntax.vector_register(0), from = syntax.vector_register(1),
            sources = take_swizzle(syntax)](Wave& wave) {
      gather(wave, to, from, wave.exec(), [&](u32 lane) { return sources[lane]; });
    };
  });
  define("ds_bpermute_b32 ds_permute_b32", [](Syntax& syntax) -> Action {
    const u32 to = syntax.vector_register(0), address = syntax.vector_register(1),
              from = syntax.vector_register(2);
    const u32 offset = syntax.take_number("offset");
    const u32 reach = syntax.family == Family::kRdna ? 31 : 63;  // RDNA stays within 32 lanes.
    const auto other_lane = [=](const Wave& wave, u32 lane) {
      return (lane & ~reach) | ((wave.v[address][lane] + offset) / 4 & reach);
    };
    if (syntax.name == "ds_bpermute_b32") {
      return [=](Wave& wave) {
        gather(wave, to, from, wave.exec(), [&](u32 lane) { return other_lane(wave, lane); });
      };
    }
    return [=](Wave& wave) {
      Row result{};
      for (const u32 lane : LanesIn{wave.exec()})
        result[other_lane(wave, lane)] = wave.v[from][lane];
      blend(wave.v[to], result, wave.exec(), wave.lanes);
    };
  });
  define("v_permlane16_b32 v_permlanex16_b32", [](Syntax& syntax) -> Action {
    const u32 to = syntax.vector_register(0), from = syntax.vector_register(1);
    const ScalarSource low = syntax.scalar_source(2), high = syntax.scalar_source(3);
    const u32 other_row = syntax.name == "v_permlanex16_b32" ? 16 : 0;
    const u32 options = syntax.take_list("op_sel").value_or(0);
    const bool reads_idle_lanes = options & 1, zero_if_idle = options & 2;
    return [=](Wave& wave) {
      const u64 selectors = low.read(wave) | high.read(wave) << 32, exec = wave.exec();
      const Row values = wave.v[from];
      for (const u32 lane : LanesIn{exec}) {
        const u32 source = ((lane & ~15) ^ other_row) | (selectors >> lane % 16 * 4 & 15);
        if (reads_idle_lanes || exec >> source & 1) {
          wave.v[to][lane] = values[source];
        } else if (zero_if_idle) {
          wave.v[to][lane] = 0;
        }
      }
    };
  });
  define("v_permlane64_b32", [](Syntax& syntax) -> Action {
    return [to = syntax.vector_register(0), from = syntax.vector_register(1)](Wave& wave) {
      if (wave.lanes == 64)
        gather(wave, to, from, wave.all_lanes, [](u32 lane) { return lane ^ 32; });
    };
  });
}

// These three ignore EXEC.
void define_single_lanes() {
  define("v_readfirstlane_b32", [](Syntax& syntax) -> Action {
    return [to = syntax.scalar_destination(0), from = syntax.vector_register(1)](Wave& wave) {
      wave.s[to] = wave.v[from][std::countr_zero(wave.exec()) % 64];
    };
  });
  define("v_readlane_b32", [](Syntax& syntax) -> Action {
    return [to = syntax.scalar_destination(0), from = syntax.vector_register(1),
            lane = syntax.scalar_source(2)](Wave& wave) {
      wave.s[to] = wave.v[from][lane.read(wave) & (wave.lanes - 1)];
    };
  });
  define("v_writelane_b32", [](Syntax& syntax) -> Action {
    return [to = syntax.vector_register(0), from = syntax.scalar_source(1),
            lane = syntax.scalar_source(2)](Wave& wave) {
      wave.v[to][lane.read(wave) & (wave.lanes - 1)] = from.read(wave);
    };
  });
}

// Counts the bits of one half of a mask that belong to lower lanes.
template <u32 kFirstLane>
Operation count_lower_lanes() {
  const RowFunction compute = [](const Row* mask, const Row* sum, const Row*, Row* result, Row*,
                                 u32 lanes) {
    for (u32 lane = 0; lane < lanes; ++lane) {
      (*result)[lane] = std::popcount((*mask)[lane] & low_bits(lane) >> kFirstLane) + (*sum)[lane];
    }
  };
  return {compute, Type::kU32, false, 2, {}};
}

void define_register_moves() {
  define("v_swap_b32", [](Syntax& syntax) -> Action {
    return [a = syntax.vector_register(0), b = syntax.vector_register(1)](Wave& wave) {
      for (const u32 lane : LanesIn{wave.exec()}) std::swap(wave.v[a][lane], wave.v[b][lane]);
    };
  });
  // A move that adds M0 to the number of the source, the destination, or both.
  define("v_movrels_b32 v_movreld_b32 v_movrelsd_b32", [](Syntax& syntax) -> Action {
    const u32 operands = syntax.name == "v_movrels_b32"   ? 1
                         : syntax.name == "v_movreld_b32" ? 8
                                                          : 9;
    return [=, move = decode_vector(syntax, per_lane([](u32 a) { return a; }))](Wave& wave) {
      wave.indexed_operands = operands;
      move(wave);
      wave.indexed_operands = 0;
    };
  });
}

}  // namespace

LanePattern decode_lane_pattern(Syntax& syntax) {
  const u32 rows = syntax.take_number("row_mask", -1), banks = syntax.take_number("bank_mask", -1);
  const bool is_dpp8 = rows == ~0u;  // It has no masks, and reads 0 from an idle lane.
  LanePattern pattern{take_dpp_control(syntax), 0, syntax.take_flag("bound_ctrl") || is_dpp8,
                      syntax.take_number("fi") != 0};
  for (u32 lane = 0; lane < kMaxLanes; ++lane) {
    pattern.writable |= u64{rows >> lane / 16 & banks >> lane / 4 % 4 & 1} << lane;
  }
  return pattern;
}

void define_cross_lane() {
  define_permutations();
  define_single_lanes();
  define_register_moves();
  add("v_mbcnt_lo_u32_b32", count_lower_lanes<0>());
  add("v_mbcnt_hi_u32_b32", count_lower_lanes<32>());
}

}  // namespace machine
