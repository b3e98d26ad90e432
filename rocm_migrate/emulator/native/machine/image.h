// Finds the code object for one target in what a program hands to HIP.
#pragma once

#include <elf.h>

#include <optional>
#include <span>
#include <vector>

#include "support.h"

namespace machine {

[[noreturn]] void throw_damaged();

// Reads a file's bytes, and throws kBadBinary where the file ends too soon.
struct Reader {
  std::span<const std::byte> slice(u64 offset, u64 count) const {
    if (offset > size || count > size - offset) throw_damaged();
    return {start + offset, count};
  }

  template <class T>
  T read(u64 offset) const {
    return read_as<T>(slice(offset, sizeof(T)).data());
  }

  Elf64_Shdr section(u32 index) const {
    return read<Elf64_Shdr>(read<Elf64_Ehdr>(0).e_shoff + index * sizeof(Elf64_Shdr));
  }

  const std::byte* start;
  u64 size;
};

// Returns a copy of the ELF file for `target`. See Module::load for the arguments.
std::vector<std::byte> code_object_in(const Target& target, const void* image,
                                      std::optional<size_t> size);

}  // namespace machine
