// Vector arithmetic on halves, floats and doubles. Halves are computed as floats and then rounded.
// Where the GPU approximates (rcp, sqrt, exp, log, sin), the result here is the host's.
#include <cmath>
#include <limits>

#include "vector.h"

namespace machine {
namespace {

// Adds "v_STEM_f32" and "v_STEM_f16", or "v_STEM_f64", for each of `stems`.
template <class T>
void add_for(std::string_view stems, const Operation& operation) {
  for (const std::string& stem : words_in(stems)) {
    add(format("v_%s_f%zu", stem.c_str(), sizeof(T) * 8), operation);
    if (sizeof(T) == 4) add(format("v_%s_f16", stem.c_str()), operation.narrowed());
  }
}

// These ignore a NaN, and order -0 below +0.
template <class T>
T minimum(T a, T b) {
  return a < b || b != b || (a == b && std::signbit(a)) ? a : b;
}

template <class T>
T maximum(T a, T b) {
  return a > b || b != b || (a == b && !std::signbit(a)) ? a : b;
}

float median(float a, float b, float c) {
  if (a != a || b != b || c != c) return minimum(minimum(a, b), c);
  return maximum(minimum(a, b), minimum(maximum(a, b), c));
}

// The approximate float instructions treat denormals as zero, whatever MODE says.
float flushed(float x) {
  return std::abs(x) < std::numeric_limits<float>::min() ? std::copysign(0.0f, x) : x;
}

// A fused multiply-add that stays exact when it is rounded again, to a half: an inexact result
// gets an odd last bit.
float fma_for_half(float a, float b, float c) {
  const double exact = double{a} * b + c;
  const float rounded = exact;
  if (rounded == exact || exact != exact) return rounded;
  return std::bit_cast<float>(
      (std::bit_cast<u32>(rounded) - (std::abs(rounded) > std::abs(exact))) | 1);
}

// The sine of a number of whole turns, exact at each quarter turn.
float sine(double turns) {
  turns -= std::round(turns);
  if (std::abs(turns) > 0.25) turns = std::copysign(0.5, turns) - turns;
  return std::sin(turns * 2 * M_PI);
}

// 53 bits of 2/pi, for reducing the large arguments of sin and cos.
double bits_of_two_over_pi(double argument, u32 segment) {
  static constexpr u64 kFraction[] = {
      0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
      0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484,
      0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f,
      0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d, 0x7527bac7ebe5f17b,
      0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b0000};
  const int exponent = std::bit_cast<u64>(argument) >> 52 & 0x7ff;
  const int first = segment % 32 * 53 + (exponent > 1077 ? exponent - 1077 : 0);
  u64 bits = 0;
  for (size_t at = first; at < size_t(first) + 53; ++at) {
    bits =
        bits << 1 | (at / 64 < std::size(kFraction) ? kFraction[at / 64] >> (63 - at % 64) & 1 : 0);
  }
  return std::ldexp(double(bits), -53 - first + (exponent >= 1968 ? 128 : 0));
}

// To the nearest integer, ties to even, in any rounding mode.
template <class T>
T nearest_even(T a) {
  const T below = std::floor(a), rest = a - below;
  const bool odd = std::floor(below / 2) * 2 != below;
  return std::copysign(rest > T(0.5) || (rest == T(0.5) && odd) ? below + 1 : below, a);
}

template <class T>
T fraction(T a, T largest) {
  const T rest = a - std::floor(a);
  return rest > largest ? largest : rest;
}

template <class T>
void define_for_type() {
  const Operation sum = per_lane([](T a, T b) { return a + b; });
  const Operation product = per_lane([](T a, T b) { return a * b; });
  const Operation smaller = per_lane([](T a, T b) { return minimum(a, b); });
  const Operation larger = per_lane([](T a, T b) { return maximum(a, b); });
  add_for<T>("add", sum);
  add_for<T>("mul", product);
  add_for<T>("min", smaller);
  add_for<T>("max", larger);
  if (sizeof(T) == 4) {
    add_packed("v_pk_add_f32", sum);
    add_packed("v_pk_mul_f32", product);
    add_packed("v_pk_add_f16", sum.narrowed());
    add_packed("v_pk_mul_f16", product.narrowed());
    add_packed("v_pk_min_f16", smaller.narrowed());
    add_packed("v_pk_max_f16", larger.narrowed());
  }
  add_for<T>("trunc", per_lane([](T a) { return std::trunc(a); }));
  add_for<T>("ceil", per_lane([](T a) { return std::ceil(a); }));
  add_for<T>("floor", per_lane([](T a) { return std::floor(a); }));
  add_for<T>("rndne", per_lane([](T a) { return nearest_even(a); }));
  add_for<T>("ldexp", per_lane([](T a, i32 exponent) { return std::ldexp(a, exponent); }));
  add_for<T>("frexp_mant", per_lane([](T a) {
               int exponent;
               return std::frexp(a, &exponent);
             }));
  const Operation exponent =
      per_lane([](T a) { return a != 0 && std::isfinite(a) ? std::ilogb(a) + 1 : 0; });
  add(format("v_frexp_exp_i32_f%zu", sizeof(T) * 8), exponent);
  if (sizeof(T) == 4) add("v_frexp_exp_i16_f16", exponent.narrowed());

  // A division is a fixed sequence that ends in v_div_fixup, which gets the original operands.
  // We divide there, so the steps before it need not be exact.
  add_for<T>("div_scale", per_lane([](T a, T, T) { return WithBit<T>{a, false}; }));
  add_for<T>("div_fixup div_fixup_legacy",
             per_lane([](T, T below, T above) { return above / below; }));
}

void define_multiply_adds() {
  const Operation single = per_lane([](float a, float b, float c) { return std::fma(a, b, c); });
  add("v_fma_f32 v_fmaak_f32 v_fmamk_f32 v_div_fmas_f32", single);
  add("v_fmac_f32", single.accumulating());
  add_packed("v_pk_fma_f32", single);
  add_mixed("v_fma_mix_f32", single);
  add_mixed("v_fma_mixlo_f16 v_fma_mixhi_f16", single.with_result(Type::kF16));

  const Operation wide = per_lane([](double a, double b, double c) { return std::fma(a, b, c); });
  add("v_fma_f64 v_div_fmas_f64", wide);
  add("v_fmac_f64", wide.accumulating());

  const Operation half =
      per_lane([](float a, float b, float c) { return fma_for_half(a, b, c); }).narrowed();
  add("v_fma_f16 v_fma_legacy_f16 v_fmaak_f16 v_fmamk_f16", half);
  add("v_fmac_f16", half.accumulating());
  add_packed("v_pk_fma_f16", half);
  add_packed("v_pk_fmac_f16", half.accumulating());

  const Operation unfused = per_lane([](float a, float b, float c) {
    return flushed(flushed(flushed(a) * flushed(b)) + flushed(c));
  });
  add("v_mad_f32 v_madak_f32 v_madmk_f32", unfused);
  add("v_mac_f32", unfused.accumulating());
}

void define_functions() {
  add_for<float>("rcp rcp_iflag", per_lane([](float a) { return flushed(1 / flushed(a)); }));
  add_for<float>("sqrt", per_lane([](float a) { return std::sqrt(flushed(a)); }));
  add_for<float>("rsq", per_lane([](float a) { return float(1 / std::sqrt(double{flushed(a)})); }));
  add_for<float>("exp", per_lane([](float a) { return flushed(std::exp2(a)); }));
  add_for<float>("log", per_lane([](float a) { return std::log2(flushed(a)); }));
  add_for<float>("sin", per_lane([](float a) { return a == 0 ? a : sine(a); }));
  add_for<float>("cos", per_lane([](float a) { return sine(0.25 - std::abs(a - std::round(a))); }));
  add("v_rcp_f64", [](double a) { return 1 / a; });
  add("v_sqrt_f64", [](double a) { return std::sqrt(a); });
  add("v_rsq_f64", [](double a) { return 1 / std::sqrt(a); });
  add("v_trig_preop_f64", [](double a, u32 segment) { return bits_of_two_over_pi(a, segment); });
  add("v_fract_f16", per_lane([](float a) { return fraction(a, 1 - 0x1p-11f); }).narrowed());
  add("v_fract_f32", [](float a) { return fraction(a, 1 - 0x1p-24f); });
  add("v_fract_f64", [](double a) { return fraction(a, 1 - 0x1p-53); });
}

}  // namespace

void define_floating() {
  define_for_type<float>();
  define_for_type<double>();
  define_multiply_adds();
  define_functions();
  add_for<float>("sub", per_lane([](float a, float b) { return a - b; }));
  add_for<float>("subrev", per_lane([](float a, float b) { return b - a; }));
  add("v_mul_legacy_f32 v_mul_dx9_zero_f32",
      [](float a, float b) { return a == 0 || b == 0 ? 0 : a * b; });
  add_for<float>("min3",
                 per_lane([](float a, float b, float c) { return minimum(minimum(a, b), c); }));
  add_for<float>("max3",
                 per_lane([](float a, float b, float c) { return maximum(maximum(a, b), c); }));
  add_for<float>("minmax",
                 per_lane([](float a, float b, float c) { return maximum(minimum(a, b), c); }));
  add_for<float>("maxmin",
                 per_lane([](float a, float b, float c) { return minimum(maximum(a, b), c); }));
  add_for<float>("med3", per_lane([](float a, float b, float c) { return median(a, b, c); }));
}

}  // namespace machine
