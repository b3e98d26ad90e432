// Allocating and freeing device, pinned and managed memory.
#include "memory.h"

#include <sys/mman.h>

#include <cstring>
#include <deque>
#include <map>

#include "device.h"
#include "streams.h"

namespace runtime {
namespace {

// Unused addresses on each side of an allocation, so that an overrun cannot reach another.
constexpr size_t kGap = 1 << 20;
// How many freed allocations keep their addresses, so that a use after free is seen.
constexpr size_t kQuarantine = 256;

struct Heap {
  std::map<const void*, Block> blocks;
  std::deque<Block> freed;
  size_t used = 0;
};

[[noreturn]] void out_of_memory(size_t size) {
  journal::doubt(("The program asks for " + std::to_string(size >> 20) +
                  " MiB more memory than is left of the emulator's " +
                  std::to_string(the<Device>().memory_bytes >> 20) + " MiB. Use a smaller input.")
                     .c_str());
  fail(hipErrorOutOfMemory);
}

void discard(const Block& block) {
  Heap& heap = the<Heap>();
  remove_block(block.start);
  heap.used -= block.size;
  madvise(block.start, block.size, MADV_DONTNEED);
  heap.freed.push_back(block);
  if (heap.freed.size() > kQuarantine) {
    munmap(heap.freed.front().start - kGap, heap.freed.front().size + 2 * kGap);
    heap.freed.pop_front();
  }
}

}  // namespace

void* allocate(size_t size, Memory memory, const char* origin, unsigned flags, hipMemPool_t pool) {
  if (size == 0) return nullptr;
  Heap& heap = the<Heap>();
  if (size > the<Device>().memory_bytes - heap.used) out_of_memory(size);
  void* mapping = mmap(nullptr, size + 2 * kGap, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapping == MAP_FAILED) out_of_memory(size);
  std::byte* start = static_cast<std::byte*>(mapping) + kGap;
  // Huge pages would turn each small allocation and its gaps into megabytes of real memory.
  if (size < kGap) madvise(mapping, size + 2 * kGap, MADV_NOHUGEPAGE);
  memset(start, machine::kPoison, size);
  heap.used += size;
  add_block({start, size, memory, origin, flags, pool});
  set_accessible(start, true);
  return start;
}

void release(void* address) {
  if (!address) return;
  const std::optional<Block> block = find_block(address);
  require(block && block->start == address);
  switch (block->memory) {
    case Memory::kDevice:
    case Memory::kPinned:
    case Memory::kManaged: return discard(*block);
    case Memory::kGraph: return set_accessible(address, false);
    default: fail(hipErrorInvalidValue);
  }
}

void release_all() {
  // Pinned and managed memory belong to the host's context, which a reset leaves alone.
  for (const auto& [start, block] : std::map(the<Heap>().blocks)) {
    if (block.memory == Memory::kDevice) discard(block);
  }
}

void add_block(const Block& block) { the<Heap>().blocks.insert_or_assign(block.start, block); }

void remove_block(const void* start) {
  set_accessible(start, false);
  the<Heap>().blocks.erase(start);
}

void set_accessible(const void* start, bool is_accessible) {
  Block& block = the<Heap>().blocks.at(start);
  if (block.is_accessible == is_accessible) return;
  block.is_accessible = is_accessible;
  count_in_pool(block.pool, is_accessible ? block.size : -block.size);
  if (is_accessible) {
    machine::register_memory(start, block.size, block.origin, block.is_on_host());
  } else {
    machine::unregister_memory(start);
  }
}

std::optional<Block> find_block(const void* address) {
  const auto& blocks = the<Heap>().blocks;
  if (auto after = blocks.upper_bound(address); after != blocks.begin()) {
    const Block& block = std::prev(after)->second;
    if (address < block.start + block.size) return block;
  }
  if (const auto variable = machine::find_memory(address)) {
    return Block{variable->start, variable->size, Memory::kVariable, "a module"};
  }
  return std::nullopt;
}

bool fits(const void* address, size_t size) {
  const std::optional<Block> block = find_block(address);
  if (!block) return false;
  const std::byte* end = block->start + block->size;
  const size_t room = end - static_cast<const std::byte*>(address);
  return size <= room || (block->memory == Memory::kMapped && fits(end, size - room));
}

}  // namespace runtime

using namespace runtime;

namespace {

hipError_t allocating(void** result, size_t size, Memory memory, const char* origin,
                      unsigned flags = 0) {
  return call([&] {
    forbid_during_capture();
    at(result) = nullptr;
    *result = allocate(size, memory, origin, flags);
  });
}

void allocate_pitched(void** result, size_t* pitch, size_t width, size_t height, size_t depth) {
  forbid_during_capture();
  require(pitch && width <= SIZE_MAX - kPitchAlignment);
  *pitch = (width + kPitchAlignment - 1) / kPitchAlignment * kPitchAlignment;
  size_t size;
  require(
      !__builtin_mul_overflow(*pitch, height, &size) && !__builtin_mul_overflow(size, depth, &size),
      hipErrorOutOfMemory);
  at(result) = allocate(size, Memory::kDevice, "hipMallocPitch");
}

}  // namespace

hipError_t hipMalloc(void** result, size_t size) {
  return allocating(result, size, Memory::kDevice, "hipMalloc");
}

hipError_t hipExtMallocWithFlags(void** result, size_t size, unsigned flags) {
  if (flags > hipDeviceMallocContiguous) return refuse(hipErrorInvalidValue);
  return allocating(result, size, Memory::kDevice, "hipExtMallocWithFlags", flags);
}

hipError_t hipMallocManaged(void** result, size_t size, unsigned flags) {
  const bool is_known = flags == hipMemAttachGlobal || flags == hipMemAttachHost;
  if (size == 0 || !is_known) return refuse(hipErrorInvalidValue);
  return allocating(result, size, Memory::kManaged, "hipMallocManaged");
}

hipError_t hipHostMalloc(void** result, size_t size, unsigned flags) {
  constexpr unsigned kBoth = hipHostMallocCoherent | hipHostMallocNonCoherent;
  if ((flags & kBoth) == kBoth) return refuse(hipErrorInvalidValue);
  return allocating(result, size, Memory::kPinned, "hipHostMalloc", flags);
}

hipError_t hipHostAlloc(void** result, size_t size, unsigned flags) {
  return hipHostMalloc(result, size, flags);
}

hipError_t hipMallocHost(void** result, size_t size) { return hipHostMalloc(result, size, 0); }
hipError_t hipMemAllocHost(void** result, size_t size) { return hipHostMalloc(result, size, 0); }

hipError_t hipMallocPitch(void** result, size_t* pitch, size_t width, size_t height) {
  return call([&] { allocate_pitched(result, pitch, width, height, 1); });
}

hipError_t hipMemAllocPitch(hipDeviceptr_t* result, size_t* pitch, size_t width, size_t height,
                            unsigned element_size) {
  return call([&] {
    require(width && height && (element_size == 4 || element_size == 8 || element_size == 16));
    allocate_pitched(result, pitch, width, height, 1);
  });
}

hipError_t hipMalloc3D(hipPitchedPtr* result, hipExtent extent) {
  return call([&] {
    require(result != nullptr);
    allocate_pitched(&result->ptr, &result->pitch, extent.width, extent.height, extent.depth);
    result->xsize = extent.width;
    result->ysize = extent.height;
  });
}

hipError_t hipFree(void* address) {
  return call([&] {
    forbid_during_capture();
    release(address);
  });
}

hipError_t hipHostFree(void* address) { return hipFree(address); }
hipError_t hipFreeHost(void* address) { return hipFree(address); }

hipError_t hipHostRegister(void* address, size_t size, unsigned flags) {
  return call([&] {
    require(address && size && flags <= 15);
    std::byte* start = static_cast<std::byte*>(address);
    const auto next = the<Heap>().blocks.lower_bound(start);
    if (find_block(start) || (next != the<Heap>().blocks.end() && next->first < start + size)) {
      if (!kIsHip7) lacks("registers host memory that is registered already");
      fail(hipErrorHostMemoryAlreadyRegistered);
    }
    add_block({start, size, Memory::kRegistered, "hipHostRegister", flags});
    set_accessible(start, true);
  });
}

hipError_t hipHostUnregister(void* address) {
  return call([&] {
    require(address != nullptr);
    const std::optional<Block> block = find_block(address);
    require(block && block->memory == Memory::kRegistered, hipErrorHostMemoryNotRegistered);
    remove_block(block->start);
  });
}

hipError_t hipMemGetInfo(size_t* free, size_t* total) {
  return call([&] {
    offer(free, the<Device>().memory_bytes - the<Heap>().used);
    offer(total, the<Device>().memory_bytes);
  });
}
