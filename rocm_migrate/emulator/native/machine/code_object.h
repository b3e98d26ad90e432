// A loaded ELF file: its memory, symbols and kernels, and the instructions decoded so far.
#pragma once

#include <atomic>
#include <map>

#include "comgr.h"
#include "decoder.h"
#include "image.h"
#include "memory.h"

namespace machine {

class CodeObject;

// LLVM's "User Guide for AMDGPU Backend" defines this, under "Kernel Descriptor".
struct KernelDescriptor {
  u32 shared_bytes, private_bytes, argument_bytes, reserved0;
  i64 entry_offset;
  u32 reserved1[5];
  u32 resources3, resources1, resources2;
  u16 properties, preload;
  u32 reserved2;

  enum Property {
    kSegmentBuffer = 1 << 0,
    kDispatchPointer = 1 << 1,
    kQueuePointer = 1 << 2,
    kArgumentPointer = 1 << 3,
    kDispatchId = 1 << 4,
    kFlatScratch = 1 << 5,
    kPrivateSize = 1 << 6,
    kWave32 = 1 << 10,
    kDynamicStack = 1 << 11,
  };
};
static_assert(sizeof(KernelDescriptor) == 64);

struct LoadedKernel : Kernel {
  const CodeObject* code;
  KernelDescriptor descriptor;
  u64 entry;
  u32 argument_bytes;
  std::vector<comgr::ArgumentMetadata> hidden_arguments;
};

class CodeObject final : public Module {
 public:
  CodeObject(const Target& target, std::vector<std::byte> elf);
  ~CodeObject() override;

  const Kernel* find_kernel(std::string_view name) const override;
  std::optional<Allocation> find_variable(std::string_view name) const override;

  // Decodes an address when it is first reached, so code that never runs needs no support.
  const Instruction& instruction_at(u64 address) const {
    const u64 offset = address - text_start_;
    if (offset < text_size_) {
      if (const Instruction* known = decoded_[offset / 4].load(std::memory_order_acquire)) {
        return *known;
      }
    }
    return decode_at(address);
  }

  const Instruction& instruction_after(const Instruction& instruction) const {
    const Instruction* next = instruction.next.load(std::memory_order_acquire);
    if (!next) instruction.next = next = &decode_at(instruction.end);
    return *next;
  }

  std::vector<std::string> source_lines(u64 address) const;
  const Target& target() const { return target_; }

 private:
  void load_segments(const Reader& file);
  void read_symbols(const Reader& file, const Elf64_Shdr& table);
  void relocate(const Reader& file, const Elf64_Shdr& table);
  void read_kernels();
  std::byte* loaded(u64 elf_address, u64 size) const;
  const Instruction& decode_at(u64 address) const;

  Target target_;
  std::vector<std::byte> elf_;
  std::optional<DeviceBuffer> memory_;
  u64 text_start_ = 0, text_size_ = 0;
  std::unique_ptr<std::atomic<const Instruction*>[]> decoded_;  // One for each dword of text.
  std::map<std::string, Allocation, std::less<>> variables_;
  std::map<std::string, LoadedKernel, std::less<>> kernels_;
};

}  // namespace machine
