// Sums over the bytes or halves of a register: dot products and sums of absolute differences.
#include <limits>

#include "half.h"
#include "vector.h"

namespace machine {
namespace {

template <u32 kBits, bool kSigned>
i64 element(u32 packed, u32 index) {
  const u32 field = packed >> index * kBits & low_bits(kBits);
  return kSigned ? sign_extend(field, kBits) : i64{field};
}

template <u32 kBits, bool kFirstSigned, bool kSecondSigned>
i64 dot(u32 a, u32 b) {
  i64 sum = 0;
  for (u32 index = 0; index < 32 / kBits; ++index) {
    sum += element<kBits, kFirstSigned>(a, index) * element<kBits, kSecondSigned>(b, index);
  }
  return sum;
}

template <class Sum, u32 kBits, bool kFirstSigned = std::is_signed_v<Sum>,
          bool kSecondSigned = kFirstSigned>
Operation integer_dot() {
  using Limits = std::numeric_limits<Sum>;
  Operation operation = per_lane(
      [](u32 a, u32 b, Sum c) { return Sum(dot<kBits, kFirstSigned, kSecondSigned>(a, b) + c); });
  operation.saturating =
      per_lane([](u32 a, u32 b, Sum c) {
        return Sum(std::clamp<i64>(dot<kBits, kFirstSigned, kSecondSigned>(a, b) + c, Limits::min(),
                                   Limits::max()));
      }).compute;
  return operation;
}

// Here neg_lo says which sources are signed.
template <u32 kBits>
void define_mixed_signs(const char* name) {
  define(name, [](Syntax& syntax) {
    const Operation by_signs[] = {
        integer_dot<i32, kBits, false, false>(), integer_dot<i32, kBits, true, false>(),
        integer_dot<i32, kBits, false, true>(), integer_dot<i32, kBits, true, true>()};
    return decode_vector(syntax, by_signs[syntax.take_list("neg_lo").value_or(0) & 3]);
  });
}

template <u32 kBits>
u32 differences(u32 a, u32 b) {
  u32 sum = 0;
  for (u32 index = 0; index < 32 / kBits; ++index) {
    sum += std::abs(element<kBits, false>(a, index) - element<kBits, false>(b, index));
  }
  return sum;
}

float float_dot(float (*widen)(u32), u32 a, u32 b, float c) {
  return double{widen(a & 0xffff)} * widen(b & 0xffff) + double{widen(a >> 16)} * widen(b >> 16) +
         c;
}

}  // namespace

void define_dot_products() {
  add("v_dot2_i32_i16", integer_dot<i32, 16>());
  add("v_dot4_i32_i8", integer_dot<i32, 8>());
  add("v_dot8_i32_i4", integer_dot<i32, 4>());
  add("v_dot2_u32_u16", integer_dot<u32, 16>());
  add("v_dot4_u32_u8", integer_dot<u32, 8>());
  add("v_dot8_u32_u4", integer_dot<u32, 4>());
  add("v_dot2c_i32_i16", integer_dot<i32, 16>().accumulating());
  add("v_dot4c_i32_i8", integer_dot<i32, 8>().accumulating());
  add("v_dot8c_i32_i4", integer_dot<i32, 4>().accumulating());
  define_mixed_signs<8>("v_dot4_i32_iu8");
  define_mixed_signs<4>("v_dot8_i32_iu4");

  const Operation halves = per_lane(
      [](HalfPair a, HalfPair b, float c) { return float_dot(from_half, a.bits, b.bits, c); });
  add("v_dot2_f32_f16", halves);
  add("v_dot2c_f32_f16 v_dot2acc_f32_f16", halves.accumulating());
  add("v_dot2_f16_f16", halves.with_source(2, Type::kF16).with_result(Type::kF16));
  add("v_dot2_f32_bf16", [](u32 a, u32 b, float c) { return float_dot(from_bfloat, a, b, c); });

  add("v_sad_u8", [](u32 a, u32 b, u32 c) { return differences<8>(a, b) + c; });
  add("v_sad_hi_u8", [](u32 a, u32 b, u32 c) { return (differences<8>(a, b) << 16) + c; });
  add("v_sad_u16", [](u32 a, u32 b, u32 c) { return differences<16>(a, b) + c; });
  add("v_sad_u32", [](u32 a, u32 b, u32 c) { return differences<32>(a, b) + c; });
}

}  // namespace machine
