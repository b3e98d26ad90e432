#include "code_object.h"

#include <algorithm>
#include <mutex>

namespace machine {

std::unique_ptr<Module> Module::load(const Target& target, const void* image,
                                     std::optional<size_t> size) {
  return std::make_unique<CodeObject>(target, code_object_in(target, image, size));
}

bool only_ends(const Kernel& kernel) {
  const auto& loaded = static_cast<const LoadedKernel&>(kernel);
  const u32 end_program =
      family_of(loaded.code->target()) == Family::kCdna ? 0xbf810000 : 0xbfb00000;
  return find_memory(pointer_to(loaded.entry)) &&
         read_as<u32>(pointer_to(loaded.entry)) == end_program;
}

CodeObject::CodeObject(const Target& target, std::vector<std::byte> elf)
    : target_(target), elf_(std::move(elf)) {
  const Reader file{elf_.data(), elf_.size()};
  load_segments(file);
  for (u32 index = 0; index < file.read<Elf64_Ehdr>(0).e_shnum; ++index) {
    const Elf64_Shdr section = file.section(index);
    if (section.sh_type == SHT_DYNSYM) read_symbols(file, section);
    if (section.sh_type == SHT_RELA && section.sh_flags & SHF_ALLOC) relocate(file, section);
  }
  read_kernels();
}

CodeObject::~CodeObject() {
  for (u64 index = 0; index < text_size_ / 4; ++index) delete decoded_[index].load();
}

void CodeObject::load_segments(const Reader& file) {
  constexpr u64 kLargestAddress = u64{1} << 36;
  const auto header = file.read<Elf64_Ehdr>(0);
  std::vector<Elf64_Phdr> segments;
  u64 size = 0;
  for (u32 index = 0; index < header.e_phnum; ++index) {
    const auto segment = file.read<Elf64_Phdr>(header.e_phoff + index * sizeof(Elf64_Phdr));
    if (segment.p_type != PT_LOAD) continue;
    if (std::max(segment.p_vaddr, segment.p_memsz) > kLargestAddress) throw_damaged();
    segments.push_back(segment);
    size = std::max(size, segment.p_vaddr + segment.p_memsz);
  }
  memory_.emplace(size, "the program's GPU code and variables");
  for (const Elf64_Phdr& segment : segments) {
    std::byte* start = loaded(segment.p_vaddr, segment.p_filesz);
    std::memcpy(start, file.slice(segment.p_offset, segment.p_filesz).data(), segment.p_filesz);
    if (segment.p_flags & PF_X) {
      text_start_ = address_of(start);
      text_size_ = segment.p_filesz / 4 * 4;
    }
  }
  decoded_ = std::make_unique<std::atomic<const Instruction*>[]>(text_size_ / 4);
}

std::byte* CodeObject::loaded(u64 elf_address, u64 size) const {
  if (elf_address > memory_->size() || size > memory_->size() - elf_address) throw_damaged();
  return memory_->data() + elf_address;
}

static std::string name_of(const Reader& file, const Elf64_Shdr& table, const Elf64_Sym& symbol) {
  const u64 start = file.section(table.sh_link).sh_offset + symbol.st_name;
  std::string name;
  while (const char letter = file.read<char>(start + name.size())) name += letter;
  return name;
}

void CodeObject::read_symbols(const Reader& file, const Elf64_Shdr& table) {
  for (u64 at = 0; at < table.sh_size; at += sizeof(Elf64_Sym)) {
    const auto symbol = file.read<Elf64_Sym>(table.sh_offset + at);
    if (ELF64_ST_TYPE(symbol.st_info) != STT_OBJECT || symbol.st_shndx == SHN_UNDEF) continue;
    variables_[name_of(file, table, symbol)] = {loaded(symbol.st_value, symbol.st_size),
                                                symbol.st_size};
  }
}

void CodeObject::relocate(const Reader& file, const Elf64_Shdr& table) {
  constexpr u32 kAbsolute64 = 3, kRelative64 = 13;
  for (u64 at = 0; at < table.sh_size; at += sizeof(Elf64_Rela)) {
    const auto relocation = file.read<Elf64_Rela>(table.sh_offset + at);
    const u32 type = ELF64_R_TYPE(relocation.r_info);
    u64 value = address_of(memory_->data()) + relocation.r_addend;
    if (type == kAbsolute64) {
      const Elf64_Shdr symbols = file.section(table.sh_link);
      const auto symbol = file.read<Elf64_Sym>(symbols.sh_offset +
                                               ELF64_R_SYM(relocation.r_info) * sizeof(Elf64_Sym));
      if (symbol.st_shndx == SHN_UNDEF) {
        throw Stop(Stop::kBadBinary,
                   format("The program's GPU code uses %s, but does not define it. If another "
                          "file defines it, build with -fgpu-rdc.",
                          name_of(file, symbols, symbol).c_str()));
      }
      value += symbol.st_value;
    } else if (type != kRelative64) {
      throw Stop(Stop::kUnchecked, format("The emulator lacks ELF relocation type %u.", type));
    }
    std::memcpy(loaded(relocation.r_offset, sizeof value), &value, sizeof value);
  }
}

void CodeObject::read_kernels() {
  for (comgr::KernelMetadata& metadata : comgr::kernels_of(elf_)) {
    const auto symbol = find_variable(metadata.descriptor_symbol);
    if (!symbol || symbol->size != sizeof(KernelDescriptor)) throw_damaged();
    LoadedKernel& kernel = kernels_[metadata.name];
    kernel.name = metadata.name;
    kernel.code = this;
    kernel.descriptor = read_as<KernelDescriptor>(symbol->start);
    kernel.entry = address_of(symbol->start) + kernel.descriptor.entry_offset;
    kernel.static_shared_bytes = kernel.descriptor.shared_bytes;
    kernel.private_bytes = kernel.descriptor.private_bytes;
    kernel.wave_size = kernel.descriptor.properties & KernelDescriptor::kWave32 ? 32 : 64;
    kernel.max_block_threads = metadata.max_block_threads;
    kernel.vector_registers = metadata.vector_registers;
    kernel.argument_bytes = metadata.argument_bytes;
    for (comgr::ArgumentMetadata& argument : metadata.arguments) {
      if (u64{argument.offset} + argument.size > kernel.argument_bytes) throw_damaged();
      if (argument.kind.starts_with("hidden_")) {
        kernel.hidden_arguments.push_back(std::move(argument));
      } else {
        kernel.arguments.push_back({argument.offset, argument.size});
      }
    }
  }
}

const Kernel* CodeObject::find_kernel(std::string_view name) const {
  const auto found = kernels_.find(name);
  return found == kernels_.end() ? nullptr : &found->second;
}

std::optional<Allocation> CodeObject::find_variable(std::string_view name) const {
  const auto found = variables_.find(name);
  if (found == variables_.end()) return std::nullopt;
  return found->second;
}

const Instruction& CodeObject::decode_at(u64 address) const {
  const u64 offset = address - text_start_;
  if (offset >= text_size_) {
    if (find_memory(pointer_to(address))) {
      throw Trouble{Stop::kUnchecked,
                    "calls an address outside its own code object, which the emulator cannot "
                    "follow. If the function is in another source file, build with -fgpu-rdc"};
    }
    throw Trouble{Stop::kFault,
                  format("called address %#lx, which is not GPU code. A function pointer may be "
                         "null, never set, or taken on the host",
                         address)};
  }
  static std::mutex decoding;
  const std::lock_guard lock(decoding);
  auto& slot = decoded_[offset / 4];
  if (!slot.load())
    slot = new Instruction(decode(target_, {pointer_to(address), text_size_ - offset}));
  return *slot.load();
}

std::vector<std::string> CodeObject::source_lines(u64 address) const {
  return comgr::source_lines(elf_, address - address_of(memory_->data()));
}

}  // namespace machine
