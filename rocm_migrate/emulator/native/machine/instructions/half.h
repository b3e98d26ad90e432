// Conversions between float and the 16-bit formats. Not every host compiler has a type for them.
#pragma once

#include <algorithm>

#include "../wave.h"

namespace machine {

inline float from_half(u32 half) {
  const u32 sign = (half & 0x8000) << 16, magnitude = (half & 0x7fff) << 13;
  const u32 finite = std::bit_cast<u32>(std::bit_cast<float>(magnitude) * 0x1p112f);
  return std::bit_cast<float>(sign | ((half & 0x7c00) == 0x7c00 ? magnitude | 0x7f800000 : finite));
}

inline u32 to_half(float value, Rounding rounding = Rounding::kNearest) {
  const u32 bits = std::bit_cast<u32>(value), magnitude = bits & 0x7fffffff;
  const u32 sign = bits >> 16 & 0x8000;
  if (magnitude > 0x7f800000) return sign | 0x7e00 | (magnitude >> 13 & 0x3ff);
  if (magnitude == 0x7f800000) return sign | 0x7c00;

  const int exponent = int(magnitude >> 23) - 112;  // With a half's bias.
  const u32 significand = (magnitude & 0x7fffff) | (magnitude >> 23 ? 0x800000 : 0);
  const u32 dropped = std::clamp(14 - exponent, 13, 25);
  const u32 kept = significand >> dropped, rest = significand & low_bits(dropped);
  const bool nearest = rounding == Rounding::kNearest;
  const bool away = rounding == (sign ? Rounding::kDown : Rounding::kUp);
  const bool round_up = nearest ? rest + (kept & 1) > 1u << (dropped - 1) : away && rest;
  // The significand's leading bit, and any carry out of it, add to the exponent.
  const u32 result = (std::max(exponent - 1, 0) << 10) + kept + round_up;
  return sign | std::min(result, nearest || away ? 0x7c00u : 0x7bffu);
}

inline float from_bfloat(u32 bfloat) { return std::bit_cast<float>(bfloat << 16); }

inline u32 to_bfloat(float value) {
  const u32 bits = std::bit_cast<u32>(value);
  return value != value ? bits >> 16 | 0x40 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

}  // namespace machine
