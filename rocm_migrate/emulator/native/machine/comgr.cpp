#include "comgr.h"

#include <amd_comgr/amd_comgr.h>

#include <algorithm>
#include <cstdlib>
#include <map>

namespace machine::comgr {
namespace {

void check(amd_comgr_status_t status) {
  if (status != AMD_COMGR_STATUS_SUCCESS) {
    throw Stop(Stop::kBadBinary,
               "The program's GPU code is damaged: ROCm's comgr library cannot read it. Build the "
               "program again.");
  }
}

template <class Handle, amd_comgr_status_t (*release)(Handle)>
struct Owned {
  Owned() = default;
  Owned(const Owned&) = delete;
  ~Owned() {
    if (handle.handle) release(handle);
  }
  Handle handle{};
};

struct Data : Owned<amd_comgr_data_t, amd_comgr_release_data> {
  explicit Data(Bytes bytes) {
    check(amd_comgr_create_data(AMD_COMGR_DATA_KIND_EXECUTABLE, &handle));
    check(amd_comgr_set_data(handle, bytes.size(), reinterpret_cast<const char*>(bytes.data())));
  }
};

struct Node : Owned<amd_comgr_metadata_node_t, amd_comgr_destroy_metadata> {
  explicit Node(const Data& data) { check(amd_comgr_get_data_metadata(data.handle, &handle)); }
  // A key that is absent gives an empty list.
  Node(const Node& map, const char* key) { amd_comgr_metadata_lookup(map.handle, key, &handle); }
  Node(const Node& list, size_t index) {
    check(amd_comgr_index_list_metadata(list.handle, index, &handle));
  }

  size_t size() const {
    size_t count = 0;
    if (handle.handle) check(amd_comgr_get_metadata_list_size(handle, &count));
    return count;
  }

  std::string text(const char* key) const {
    const Node value(*this, key);
    if (!value.handle.handle) check(AMD_COMGR_STATUS_ERROR);
    size_t size = 0;
    check(amd_comgr_get_metadata_string(value.handle, &size, nullptr));
    std::string text(size, '\0');
    check(amd_comgr_get_metadata_string(value.handle, &size, text.data()));
    return text.c_str();
  }

  u32 number(const char* key) const { return std::strtoul(text(key).c_str(), nullptr, 10); }
};

struct Request {
  Bytes code;
  std::string text;
};

amd_comgr_disassembly_info_t create_disassembler(const std::string& processor) {
  const auto read = [](u64 from, char* to, u64 size, void* request) -> u64 {
    const Bytes code = static_cast<Request*>(request)->code;
    if (from >= code.size()) return 0;
    size = std::min<u64>(size, code.size() - from);
    std::memcpy(to, code.data() + from, size);
    return size;
  };
  const auto print = [](const char* text, void* request) {
    static_cast<Request*>(request)->text = text;
  };
  amd_comgr_disassembly_info_t disassembler;
  if (amd_comgr_create_disassembly_info(("amdgcn-amd-amdhsa--" + processor).c_str(), read, print,
                                        [](u64, void*) {}, &disassembler)) {
    throw Stop(Stop::kUnchecked,
               format("This ROCm's comgr library cannot decode %s.", processor.c_str()));
  }
  return disassembler;
}

}  // namespace

std::string isa_of(Bytes elf) {
  const Data data(elf);
  size_t size = 0;
  check(amd_comgr_get_data_isa_name(data.handle, &size, nullptr));
  std::string name(size, '\0');
  check(amd_comgr_get_data_isa_name(data.handle, &size, name.data()));
  return name.c_str();
}

std::vector<KernelMetadata> kernels_of(Bytes elf) {
  const Data data(elf);
  const Node root(data);
  const Node list(root, "amdhsa.kernels");
  std::vector<KernelMetadata> kernels(list.size());
  for (size_t k = 0; k < kernels.size(); ++k) {
    const Node kernel(list, k);
    kernels[k].name = kernel.text(".name");
    kernels[k].descriptor_symbol = kernel.text(".symbol");
    kernels[k].argument_bytes = kernel.number(".kernarg_segment_size");
    kernels[k].max_block_threads = kernel.number(".max_flat_workgroup_size");
    kernels[k].vector_registers = kernel.number(".vgpr_count");
    const Node arguments(kernel, ".args");
    for (size_t a = 0; a < arguments.size(); ++a) {
      const Node argument(arguments, a);
      kernels[k].arguments.push_back(
          {argument.text(".value_kind"), argument.number(".offset"), argument.number(".size")});
    }
  }
  return kernels;
}

std::vector<std::string> source_lines(Bytes elf, u64 address) {
  const Data data(elf);
  Owned<amd_comgr_symbolizer_info_t, amd_comgr_destroy_symbolizer_info> symbolizer;
  const auto print = [](const char* text, void* to) { *static_cast<std::string*>(to) = text; };
  std::string text;
  if (amd_comgr_create_symbolizer_info(data.handle, print, &symbolizer.handle) ||
      amd_comgr_symbolize(symbolizer.handle, address, true, &text)) {
    return {};
  }
  // Each frame is one line: "FUNCTION at FILE:LINE:COLUMN".
  std::vector<std::string> lines;
  for (size_t start = 0, end; (end = text.find('\n', start)) != text.npos; start = end + 1) {
    const std::string frame = text.substr(start, end - start);
    const size_t at = frame.find(" at "), column = frame.rfind(':');
    if (at == frame.npos || column == frame.npos || column < at) continue;
    std::string line = frame.substr(at + 4, column - at - 4);
    if (!line.starts_with("??") && !line.ends_with(":0")) lines.push_back(std::move(line));
  }
  return lines;
}

Disassembly disassemble(const Target& target, Bytes code) {
  static auto& disassemblers = *new std::map<std::string, amd_comgr_disassembly_info_t>;
  if (!disassemblers.contains(target.name)) {
    disassemblers.emplace(target.name, create_disassembler(target.name));
  }
  Request request{code, {}};
  u64 size = 0;
  if (amd_comgr_disassemble_instruction(disassemblers[target.name], 0, &request, &size)) return {};
  request.text.erase(0, request.text.find_first_not_of(" \t"));
  return {request.text, u32(size)};
}

}  // namespace machine::comgr
