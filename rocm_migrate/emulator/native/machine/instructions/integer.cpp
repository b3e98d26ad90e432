// Vector moves, integer arithmetic and bit operations.
#include <algorithm>
#include <limits>

#include "bits.h"
#include "vector.h"

namespace machine {
namespace {

template <class T>
T saturated(i64 value) {
  return std::clamp<i64>(value, std::numeric_limits<T>::min(), std::numeric_limits<T>::max());
}

template <class Function, class Saturating>
Operation with_clamp(Function function, Saturating saturating) {
  Operation operation = per_lane(function);
  operation.saturating = per_lane(saturating).compute;
  return operation;
}

// Adds the 16-bit form of an operation, and the form that works on two of them.
void add_16_bit(std::string_view names, std::string_view packed_names, const Operation& operation) {
  add(names, operation.narrowed());
  add_packed(packed_names, operation.narrowed());
}

u32 u24(u32 x) { return x & 0xffffff; }
i32 i24(u32 x) { return sign_extend(x, 24); }

void define_moves() {
  const Operation move = per_lane([](u32 a) { return a; });
  add("v_mov_b32 v_accvgpr_read_b32 v_accvgpr_write_b32 v_accvgpr_mov_b32", move);
  add("v_mov_b16", move.narrowed());
  add("v_mov_b64", [](u64 a) { return a; });
  add_packed("v_pk_mov_b32", move);
  add("v_cvt_u32_u16", move.with_source(0, Type::kU16));
  add("v_cvt_i32_i16", move.with_source(0, Type::kI16));
  const Operation select = per_lane([](u32 a, u32 b, Bit second) { return second.value ? b : a; });
  add("v_cndmask_b32", select);
  add("v_cndmask_b16", select.narrowed());
}

void define_sums() {
  const auto sum = [](u32 a, u32 b) { return a + b; };
  const auto difference = [](u32 a, u32 b) { return a - b; };
  const Operation add_u32 = with_clamp(sum, [](u32 a, u32 b) { return a + std::min(b, ~a); });
  const Operation sub_u32 = with_clamp(difference, [](u32 a, u32 b) { return a - std::min(a, b); });
  const Operation subrev_u32 = with_clamp([](u32 a, u32 b) { return b - a; },
                                          [](u32 a, u32 b) { return b - std::min(a, b); });
  const Operation add_i32 = with_clamp([](i32 a, i32 b) { return a + b; },
                                       [](i32 a, i32 b) { return saturated<i32>(i64{a} + b); });
  const Operation sub_i32 = with_clamp([](i32 a, i32 b) { return a - b; },
                                       [](i32 a, i32 b) { return saturated<i32>(i64{a} - b); });
  add("v_add_u32 v_add_nc_u32", add_u32);
  add("v_sub_u32 v_sub_nc_u32", sub_u32);
  add("v_subrev_u32 v_subrev_nc_u32", subrev_u32);
  add("v_add_i32 v_add_nc_i32", add_i32);
  add("v_sub_i32 v_sub_nc_i32", sub_i32);
  add_16_bit("v_add_u16 v_add_nc_u16", "v_pk_add_u16", add_u32);
  add_16_bit("v_sub_u16 v_sub_nc_u16", "v_pk_sub_u16", sub_u32);
  add_16_bit("v_add_i16 v_add_nc_i16", "v_pk_add_i16", add_i32);
  add_16_bit("v_sub_i16 v_sub_nc_i16", "v_pk_sub_i16", sub_i32);
  add("v_subrev_u16", subrev_u32.narrowed());

  using Carried = WithBit<u32>;
  add("v_add_co_u32", [](u32 a, u32 b) { return Carried{a + b, a + b < a}; });
  add("v_sub_co_u32", [](u32 a, u32 b) { return Carried{a - b, a < b}; });
  add("v_subrev_co_u32", [](u32 a, u32 b) { return Carried{b - a, b < a}; });
  add("v_addc_co_u32 v_add_co_ci_u32", [](u32 a, u32 b, Bit carry) {
    return Carried{a + b + carry.value, bool((a + b < a) | (a + b + carry.value < a + b))};
  });
  add("v_subb_co_u32 v_sub_co_ci_u32", [](u32 a, u32 b, Bit borrow) {
    return Carried{a - b - borrow.value, bool((a < b) | (a - b < borrow.value))};
  });
  add("v_subbrev_co_u32 v_subrev_co_ci_u32", [](u32 a, u32 b, Bit borrow) {
    return Carried{b - a - borrow.value, bool((b < a) | (b - a < borrow.value))};
  });

  add("v_add3_u32", [](u32 a, u32 b, u32 c) { return a + b + c; });
  add("v_xad_u32", [](u32 a, u32 b, u32 c) { return (a ^ b) + c; });
  add("v_add_lshl_u32", [](u32 a, u32 b, u32 c) { return (a + b) << c % 32; });
  add("v_lshl_add_u32", [](u32 a, u32 b, u32 c) { return (a << b % 32) + c; });
  add("v_lshl_add_u64", [](u64 a, u32 b, u64 c) { return (a << b % 8) + c; });
}

void define_products() {
  const Operation multiply = per_lane([](u32 a, u32 b) { return a * b; });
  add("v_mul_lo_u32", multiply);
  add_16_bit("v_mul_lo_u16", "v_pk_mul_lo_u16", multiply);
  add("v_mul_hi_u32", [](u32 a, u32 b) { return u32(u64{a} * b >> 32); });
  add("v_mul_hi_i32", [](i32 a, i32 b) { return i32(i64{a} * b >> 32); });
  add("v_mul_u32_u24", [](u32 a, u32 b) { return u24(a) * u24(b); });
  add("v_mul_i32_i24", [](u32 a, u32 b) { return i24(a) * i24(b); });
  add("v_mul_hi_u32_u24", [](u32 a, u32 b) { return u32(u64{u24(a)} * u24(b) >> 32); });
  add("v_mul_hi_i32_i24", [](u32 a, u32 b) { return i32(i64{i24(a)} * i24(b) >> 32); });
  add("v_mad_u32_u24", [](u32 a, u32 b, u32 c) { return u24(a) * u24(b) + c; });
  add("v_mad_i32_i24", [](u32 a, u32 b, i32 c) { return i24(a) * i24(b) + c; });
  const Operation mad_u32 = per_lane([](u32 a, u32 b, u32 c) { return a * b + c; });
  const Operation mad_i32 = per_lane([](i32 a, i32 b, i32 c) { return a * b + c; });
  add_16_bit("v_mad_u16 v_mad_legacy_u16", "v_pk_mad_u16", mad_u32);
  add_16_bit("v_mad_i16 v_mad_legacy_i16", "v_pk_mad_i16", mad_i32);
  add("v_mad_u32_u16", mad_u32.with_source(0, Type::kU16).with_source(1, Type::kU16));
  add("v_mad_i32_i16", mad_i32.with_source(0, Type::kI16).with_source(1, Type::kI16));
  // The mask is bit 64 of the exact result.
  add("v_mad_u64_u32", [](u32 a, u32 b, u64 c) {
    const u64 sum = u64{a} * b + c;
    return WithBit<u64>{sum, sum < c};
  });
  add("v_mad_i64_i32", [](i32 a, i32 b, i64 c) {
    const i64 product = i64{a} * b, sum = product + c;
    return WithBit<i64>{sum, ((product ^ c) < 0 ? sum : c) < 0};
  });
}

// `letter` is the "u" or "i" in the names.
template <class T>
void define_extremes(char letter) {
  const auto add_widths = [=](const char* stem, const Operation& operation) {
    add(format("v_%s_%c32", stem, letter), operation);
    add_16_bit(format("v_%s_%c16", stem, letter), format("v_pk_%s_%c16", stem, letter), operation);
  };
  using std::min, std::max;
  add_widths("min", per_lane([](T a, T b) { return min(a, b); }));
  add_widths("max", per_lane([](T a, T b) { return max(a, b); }));
  add_widths("min3", per_lane([](T a, T b, T c) { return min(min(a, b), c); }));
  add_widths("max3", per_lane([](T a, T b, T c) { return max(max(a, b), c); }));
  add_widths("med3", per_lane([](T a, T b, T c) { return max(min(a, b), min(max(a, b), c)); }));
  add_widths("minmax", per_lane([](T a, T b, T c) { return max(min(a, b), c); }));
  add_widths("maxmin", per_lane([](T a, T b, T c) { return min(max(a, b), c); }));
}

// Most indexing needs this 64-bit shift, and it is quicker on the two rows than on joined values.
void shift_rows_left(const Row* counts, const Row* a, const Row*, Row* result, Row*, u32 lanes) {
  FOR_EACH_LANE(lane, lanes) {
    const u32 count = counts[0][lane] % 32;
    const bool whole_word = counts[0][lane] & 32;
    const u32 low = a[0][lane] << count;
    const u32 high = a[1][lane] << count | a[0][lane] >> 1 >> (count ^ 31);
    result[0][lane] = whole_word ? 0 : low;
    result[1][lane] = whole_word ? low : high;
  }
}

void define_logic_and_shifts() {
  const auto add_widths = [](const char* stem, const Operation& operation) {
    add(format("%s_b32", stem), operation);
    add(format("%s_b16", stem), operation.narrowed());
  };
  add_widths("v_not", per_lane([](u32 a) { return ~a; }));
  add_widths("v_and", per_lane([](u32 a, u32 b) { return a & b; }));
  add_widths("v_or", per_lane([](u32 a, u32 b) { return a | b; }));
  add_widths("v_xor", per_lane([](u32 a, u32 b) { return a ^ b; }));
  add("v_xnor_b32", [](u32 a, u32 b) { return ~(a ^ b); });
  add("v_or3_b32", [](u32 a, u32 b, u32 c) { return a | b | c; });
  add("v_xor3_b32", [](u32 a, u32 b, u32 c) { return a ^ b ^ c; });
  add("v_and_or_b32", [](u32 a, u32 b, u32 c) { return (a & b) | c; });
  add("v_lshl_or_b32", [](u32 a, u32 b, u32 c) { return a << b % 32 | c; });

  add("v_lshlrev_b32", [](u32 count, u32 a) { return a << count % 32; });
  add("v_lshrrev_b32", [](u32 count, u32 a) { return a >> count % 32; });
  add("v_ashrrev_i32", [](u32 count, i32 a) { return a >> count % 32; });
  add("v_lshlrev_b64", Operation{shift_rows_left, Type::kU64, false, 2, {Type::kU32, Type::kU64}});
  add("v_lshrrev_b64", [](u32 count, u64 a) { return a >> count % 64; });
  add("v_ashrrev_i64", [](u32 count, i64 a) { return a >> count % 64; });
  add_16_bit("v_lshlrev_b16", "v_pk_lshlrev_b16",
             per_lane([](u32 count, u32 a) { return a << count % 16; }));
  add_16_bit("v_lshrrev_b16", "v_pk_lshrrev_b16",
             per_lane([](u32 count, u32 a) { return a >> count % 16; }));
  add_16_bit("v_ashrrev_i16", "v_pk_ashrrev_i16",
             per_lane([](u32 count, i32 a) { return a >> count % 16; }));
}

// Selectors 0 to 7 pick a byte, 8 to 11 spread the sign of a half, 12 is 0x00, and more is 0xff.
u32 permute_bytes(u64 bytes, u32 selectors) {
  u32 result = 0;
  for (u32 shift = 0; shift < 32; shift += 8) {
    const u32 selector = selectors >> shift & 0xff;
    u32 byte = selector == 12 ? 0 : 0xff;
    if (selector < 8) byte = bytes >> selector * 8 & 0xff;
    if (selector >= 8 && selector < 12) byte *= bytes >> ((selector - 8) * 16 + 15) & 1;
    result |= byte << shift;
  }
  return result;
}

void define_bit_fields() {
  add("v_bfe_u32",
      [](u32 a, u32 offset, u32 width) { return a >> offset % 32 & ((1u << width % 32) - 1); });
  add("v_bfe_i32", [](i32 a, u32 offset, u32 width) {
    return width % 32 ? sign_extend(a >> offset % 32, width % 32) : 0;
  });
  add("v_bfi_b32", [](u32 mask, u32 a, u32 b) { return (mask & a) | (~mask & b); });
  add("v_bfm_b32", [](u32 width, u32 offset) { return ((1u << width % 32) - 1) << offset % 32; });
  add("v_alignbit_b32",
      [](u32 high, u32 low, u32 count) { return u32((u64{high} << 32 | low) >> count % 32); });
  add("v_alignbyte_b32",
      [](u32 high, u32 low, u32 count) { return u32((u64{high} << 32 | low) >> count % 4 * 8); });
  add("v_perm_b32", [](u32 high, u32 low, u32 selectors) {
    return permute_bytes(u64{high} << 32 | low, selectors);
  });
  add("v_bfrev_b32", [](u32 a) { return reverse_bits(a); });
  add("v_bcnt_u32_b32", [](u32 a, u32 b) { return std::popcount(a) + b; });
  add("v_ffbl_b32 v_ctz_i32_b32", [](u32 a) { return lowest_one(a); });
  add("v_ffbh_u32 v_clz_i32_u32", [](u32 a) { return zeros_above_highest_one(a); });
  add("v_ffbh_i32 v_cls_i32", [](i32 a) { return leading_sign_bits(a); });
}

}  // namespace

void define_integer() {
  define_moves();
  define_sums();
  define_products();
  define_extremes<u32>('u');
  define_extremes<i32>('i');
  define_logic_and_shifts();
  define_bit_fields();
}

}  // namespace machine
