// Bit operations that have both a scalar and a vector instruction.
#pragma once

#include <bit>

#include "../support.h"

namespace machine {

inline u32 reverse_bits(u32 x) {
  x = (x & 0x55555555) << 1 | (x >> 1 & 0x55555555);
  x = (x & 0x33333333) << 2 | (x >> 2 & 0x33333333);
  x = (x & 0x0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f);
  return __builtin_bswap32(x);
}

// These give -1 when there is no such bit.
template <class T>
i32 lowest_one(T x) {
  return x ? std::countr_zero(x) : -1;
}

template <class T>
i32 zeros_above_highest_one(T x) {
  return x ? std::countl_zero(x) : -1;
}

template <class T>
i32 leading_sign_bits(T x) {
  return zeros_above_highest_one(std::make_unsigned_t<T>(x < 0 ? ~x : x));
}

}  // namespace machine
