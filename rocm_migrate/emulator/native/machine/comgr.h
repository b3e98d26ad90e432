// The calls that we make to comgr, ROCm's own library for code objects.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "support.h"

namespace machine::comgr {

using Bytes = std::span<const std::byte>;

struct ArgumentMetadata {
  std::string kind;  // Such as "by_value" or "hidden_block_count_x".
  u32 offset, size;
};

struct KernelMetadata {
  std::string name, descriptor_symbol;
  u32 argument_bytes, max_block_threads, vector_registers;
  std::vector<ArgumentMetadata> arguments;
};

// Such as "amdgcn-amd-amdhsa--gfx942:xnack-".
std::string isa_of(Bytes elf);
std::vector<KernelMetadata> kernels_of(Bytes elf);

// "file:line" for the code at an ELF address, then for each call that it was inlined into.
std::vector<std::string> source_lines(Bytes elf, u64 address);

struct Disassembly {
  std::string text;  // Empty if the bytes are not an instruction.
  u32 size;
};

// Disassembles the first instruction of `code`. Only one thread may call this at a time.
Disassembly disassemble(const Target& target, Bytes code);

}  // namespace machine::comgr
