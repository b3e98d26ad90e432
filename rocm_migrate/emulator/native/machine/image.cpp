#include "image.h"

#include <dlfcn.h>

#include <algorithm>

#include "comgr.h"

namespace machine {
namespace {

constexpr std::string_view kBundleMagic = "__CLANG_OFFLOAD_BUNDLE__";
constexpr std::string_view kCompressedMagic = "CCOB";
constexpr std::string_view kTriple = "amdgcn-amd-amdhsa-";
constexpr u16 kAmdGpuMachine = 224;
constexpr u64 kLargestImage = u64{1} << 32;

bool starts_with(const Reader& image, std::string_view magic) {
  return image.size >= magic.size() &&
         std::strncmp(reinterpret_cast<const char*>(image.start), magic.data(), magic.size()) == 0;
}

// "hipv4-amdgcn-amd-amdhsa--gfx942:xnack-" gives "gfx942". The host's entry gives "".
std::string processor_in(std::string_view name) {
  const size_t triple = name.find(kTriple);
  if (triple == name.npos) return "";
  name.remove_prefix(triple + kTriple.size());
  name.remove_prefix(std::min(name.find("gfx"), name.size()));
  return std::string(name.substr(0, name.find(':')));
}

[[noreturn]] void throw_no_code(const Target& target, const std::string& others) {
  throw Stop(Stop::kBadBinary,
             format("The program has no GPU code for %s%s. Build it with --offload-arch=%s.",
                    target.name.c_str(), others.empty() ? "" : (", only for " + others).c_str(),
                    target.name.c_str()));
}

std::vector<std::byte> from_elf(const Target& target, const Reader& file) {
  const auto header = file.read<Elf64_Ehdr>(0);
  if (!starts_with(file, ELFMAG) || header.e_machine != kAmdGpuMachine || header.e_type != ET_DYN) {
    throw Stop(Stop::kBadBinary,
               "The module is not a linked AMD GPU code object. Build it with hipcc --genco.");
  }
  u64 size = header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr);
  for (u32 index = 0; index < header.e_shnum; ++index) {
    const Elf64_Shdr section = file.section(index);
    if (section.sh_type != SHT_NOBITS) size = std::max(size, section.sh_offset + section.sh_size);
  }
  const auto bytes = file.slice(0, size);
  const std::string processor = processor_in(comgr::isa_of(bytes));
  if (processor != target.name) throw_no_code(target, processor);
  return {bytes.begin(), bytes.end()};
}

std::vector<std::byte> from_bundle(const Target& target, const Reader& bundle) {
  struct Entry {
    u64 offset, size, name_length;
  };
  constexpr u64 kMostEntries = 1024, kLongestName = 1024;
  const u64 count = bundle.read<u64>(kBundleMagic.size());
  if (count > kMostEntries) throw_damaged();
  std::string others;
  for (u64 index = 0, at = kBundleMagic.size() + sizeof count; index < count; ++index) {
    const auto entry = bundle.read<Entry>(at);
    if (entry.name_length > kLongestName) throw_damaged();
    const auto name = bundle.slice(at + sizeof entry, entry.name_length);
    at += sizeof entry + entry.name_length;
    const std::string processor =
        processor_in({reinterpret_cast<const char*>(name.data()), name.size()});
    if (processor == target.name) {
      return from_elf(target, {bundle.slice(entry.offset, entry.size).data(), entry.size});
    }
    if (!processor.empty()) others += (others.empty() ? "" : ", ") + processor;
  }
  throw_no_code(target, others);
}

// comgr can unpack a bundle too, but its cache on disk may answer with another program's code.
std::vector<std::byte> from_compressed_bundle(const Target& target, const Reader& bundle) {
  constexpr u16 kZstd = 1;
  const u16 version = bundle.read<u16>(4), method = bundle.read<u16>(6);
  static void* const zstd = dlopen("libzstd.so.1", RTLD_NOW);
  if ((version != 2 && version != 3) || method != kZstd || !zstd) {
    throw Stop(Stop::kUnchecked,
               "The emulator cannot unpack this program's compressed GPU code. Install libzstd, or "
               "build without --offload-compress.");
  }
  // After the method come the packed size with this header, the unpacked size, and a hash.
  const u64 header_size = version == 2 ? 24 : 32;
  const u64 packed_size = version == 2 ? bundle.read<u32>(8) : bundle.read<u64>(8);
  const u64 size = version == 2 ? bundle.read<u32>(12) : bundle.read<u64>(16);
  if (size > kLargestImage) throw_damaged();
  const auto packed = bundle.slice(header_size, packed_size - header_size);
  const std::unique_ptr<std::byte[]> unpacked(new std::byte[size]);
  using Decompress = size_t (*)(void*, size_t, const void*, size_t);
  const auto decompress = reinterpret_cast<Decompress>(dlsym(zstd, "ZSTD_decompress"));
  if (decompress(unpacked.get(), size, packed.data(), packed.size()) != size) throw_damaged();
  return from_bundle(target, {unpacked.get(), size});
}

}  // namespace

void throw_damaged() {
  throw Stop(Stop::kBadBinary,
             "The program's GPU code is cut short or damaged. Build the program again.");
}

std::vector<std::byte> code_object_in(const Target& target, const void* image,
                                      std::optional<size_t> size) {
  const Reader reader{static_cast<const std::byte*>(image), size.value_or(kLargestImage)};
  if (starts_with(reader, kBundleMagic)) return from_bundle(target, reader);
  if (starts_with(reader, kCompressedMagic)) return from_compressed_bundle(target, reader);
  if (starts_with(reader, ELFMAG)) return from_elf(target, reader);
  throw Stop(Stop::kBadBinary,
             "The module is not AMD GPU code. If it is PTX or a cubin, build its source with "
             "hipcc --genco.");
}

}  // namespace machine
