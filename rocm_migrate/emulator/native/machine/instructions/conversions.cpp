// Vector conversions between number formats.
#include <cmath>
#include <limits>

#include "half.h"
#include "vector.h"

namespace machine {
namespace {

// Rounds toward zero and saturates. NaN gives 0.
template <class T>
T to_integer(double value) {
  using Limits = std::numeric_limits<T>;
  return value != value ? 0 : T(std::clamp<double>(value, Limits::min(), Limits::max()));
}

u32 pack(u32 low, u32 high) { return (low & 0xffff) | high << 16; }

// gfx942's 8-bit floats ("fnuz"). They have no infinity and no -0, and 0x80 is NaN.
template <int kMantissaBits>
struct Float8 {
  static constexpr int kBias = 1 << (6 - kMantissaBits);
  static constexpr u32 kNan = 0x80;

  static float decode(u32 byte) {
    if ((byte & 0xff) == kNan) return std::numeric_limits<float>::quiet_NaN();
    const int exponent = (byte & 0x7f) >> kMantissaBits;
    const u32 significand = (byte & low_bits(kMantissaBits)) | (exponent ? 1 << kMantissaBits : 0);
    const float magnitude =
        std::ldexp(float(significand), std::max(exponent, 1) - kBias - kMantissaBits);
    return byte & 0x80 ? -magnitude : magnitude;
  }

  static u32 encode(float value) {
    if (!std::isfinite(value)) return kNan;
    if (value == 0) return 0;
    const int exponent = std::max(std::ilogb(value), 1 - kBias);
    const u32 significand = std::nearbyint(std::ldexp(std::abs(value), kMantissaBits - exponent));
    const u32 magnitude = ((exponent + kBias - 1) << kMantissaBits) + significand;
    if (magnitude > 0x7f) return kNan;
    return magnitude && value < 0 ? magnitude | 0x80 : magnitude;
  }
};

template <class Format>
void define_float8(const char* name) {
  add(format("v_cvt_f32_%s", name), [](u32 a) { return Format::decode(a); });
  add(format("v_cvt_pk_f32_%s", name), [](u32 a) {
    return std::bit_cast<u32>(Format::decode(a)) | u64{std::bit_cast<u32>(Format::decode(a >> 8))}
                                                       << 32;
  });
  add(format("v_cvt_pk_%s_f32", name), per_lane([](float a, float b) {
                                         return Format::encode(a) | Format::encode(b) << 8;
                                       }).with_result(Type::kU16));
}

void define_packing() {
  add("v_pack_b32_f16", per_lane([](float a, float b) { return pack(to_half(a), to_half(b)); })
                            .narrowed()
                            .with_result(Type::kU32));
  add("v_cvt_pkrtz_f16_f32 v_cvt_pk_rtz_f16_f32", [](float a, float b) {
    return pack(to_half(a, Rounding::kToZero), to_half(b, Rounding::kToZero));
  });
  add("v_cvt_pk_u16_u32",
      [](u32 a, u32 b) { return pack(std::min(a, 0xffffu), std::min(b, 0xffffu)); });
  add("v_cvt_pk_i16_i32", [](i32 a, i32 b) {
    return pack(std::clamp(a, -0x8000, 0x7fff), std::clamp(b, -0x8000, 0x7fff));
  });
}

}  // namespace

void define_conversions() {
  const Operation same = per_lane([](float a) { return a; });
  add("v_cvt_f16_f32", same.with_result(Type::kF16));
  add("v_cvt_f32_f16", same.with_source(0, Type::kF16));
  add("v_cvt_f32_f64", [](double a) { return float(a); });
  add("v_cvt_f64_f32", [](float a) { return double{a}; });

  const Operation from_signed = per_lane([](i32 a) { return float(a); });
  const Operation from_unsigned = per_lane([](u32 a) { return float(i64{a}); });
  add("v_cvt_f32_i32", from_signed);
  add("v_cvt_f32_u32", from_unsigned);
  add("v_cvt_f16_i16", from_signed.narrowed());
  add("v_cvt_f16_u16", from_unsigned.narrowed());
  add("v_cvt_f64_i32", [](i32 a) { return double(a); });
  add("v_cvt_f64_u32", [](u32 a) { return double(a); });
  const Operation from_byte =
      per_lane([](u32 a, u32 shift) { return float(i32(a >> shift & 0xff)); });
  for (u32 byte = 0; byte < 4; ++byte)
    add(format("v_cvt_f32_ubyte%u", byte), from_byte.with_constant(byte * 8));

  add("v_cvt_i32_f32", [](float a) { return to_integer<i32>(a); });
  add("v_cvt_u32_f32", [](float a) { return to_integer<u32>(a); });
  add("v_cvt_i32_f64", [](double a) { return to_integer<i32>(a); });
  add("v_cvt_u32_f64", [](double a) { return to_integer<u32>(a); });
  add("v_cvt_i16_f16", per_lane([](float a) { return i32{to_integer<i16>(a)}; }).narrowed());
  add("v_cvt_u16_f16", per_lane([](float a) { return u32{to_integer<u16>(a)}; }).narrowed());
  add("v_cvt_flr_i32_f32 v_cvt_floor_i32_f32",
      [](float a) { return to_integer<i32>(std::floor(a)); });
  add("v_cvt_rpi_i32_f32 v_cvt_nearest_i32_f32",
      [](float a) { return to_integer<i32>(std::floor(a + 0.5f)); });

  define_packing();
  define_float8<Float8<3>>("fp8");
  define_float8<Float8<2>>("bf8");
}

}  // namespace machine
