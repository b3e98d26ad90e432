// Small types and helpers that all of the machine uses.
#pragma once

#include <cstdint>
#include <cstring>
#include <string>

#include "machine.h"

namespace machine {

using u8 = uint8_t;
using u16 = uint16_t;
using u32 = uint32_t;
using u64 = uint64_t;
using i8 = int8_t;
using i16 = int16_t;
using i32 = int32_t;
using i64 = int64_t;

enum class Family { kCdna, kRdna };
Family family_of(const Target& target);

[[gnu::format(printf, 1, 2)]] std::string format(const char* pattern, ...);

constexpr u64 low_bits(u32 count) { return count >= 64 ? ~u64{0} : (u64{1} << count) - 1; }

constexpr i32 sign_extend(u32 value, u32 bits) { return i32(value << (32 - bits)) >> (32 - bits); }

template <class T>
T read_as(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

inline u64 address_of(const void* pointer) { return reinterpret_cast<u64>(pointer); }
inline std::byte* pointer_to(u64 address) { return reinterpret_cast<std::byte*>(address); }

}  // namespace machine
