// How a memory instruction finds the address for each lane.
#pragma once

#include "../decoder.h"
#include "../memory.h"

namespace machine {

// The first word of a memory instruction's name.
inline constexpr const char* kMemoryPrefixes[] = {"global", "flat", "scratch", "buffer"};

class Addressing {
 public:
  // `first` is the operand where the address starts. Its scalar parts are the last operands.
  Addressing(Syntax& syntax, size_t first, Use use, u32 bytes);

  // Finds each lane's host address. Returns the lanes that make the access: the active ones, except
  // those beyond the end of a buffer, which read zero and write nothing.
  u64 locate(Wave& wave, Addresses& addresses) const;

  Addressing moved_by(u32 bytes) const;

 private:
  u64 locate_in_buffer(Wave& wave, Addresses& addresses) const;

  Access access_;
  u32 vector_ = 0, vector_rows_ = 0;
  ScalarSource scalar_;
  i64 offset_;
  std::optional<u32> descriptor_;  // The first of a buffer's four registers.
};

// Whether a write to this host address is one that other blocks can see.
inline bool is_global(const Wave& wave, u64 address) {
  return address - address_of(wave.shared.data()) >= wave.shared.size() &&
         !wave.stack.holds(address);
}

// Takes the modifiers that only control caches. Returns whether an atomic has to return a value.
bool take_cache_policy(Syntax& syntax);

}  // namespace machine
