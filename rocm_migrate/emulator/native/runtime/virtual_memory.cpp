// Reserving addresses and mapping memory to them, on top of the host's own calls for that.
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

#include "device.h"
#include "memory.h"

struct ihipMemGenericAllocationHandle : runtime::Handle {
  int file;
  size_t size;
  hipMemAllocationProp properties;
};

using namespace runtime;

namespace {

constexpr size_t kGranularity = 4096;

void* reserve(void* address, size_t size) {
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (address ? MAP_FIXED : 0);
  void* start = mmap(address, size, PROT_NONE, flags, -1, 0);
  require(start != MAP_FAILED, hipErrorOutOfMemory);
  return start;
}

template <typename Visit>
void for_each_mapping(void* address, size_t size, Visit visit) {
  require(size > 0 && fits(address, size));
  std::byte* const first = static_cast<std::byte*>(address);
  for (std::byte* next = first; next < first + size;) {
    const Block block = *find_block(next);
    require(block.memory == Memory::kMapped);
    next = block.start + block.size;
    visit(block);
  }
}

}  // namespace

hipError_t hipMemGetAllocationGranularity(size_t* granularity, const hipMemAllocationProp* wanted,
                                          hipMemAllocationGranularity_flags) {
  return call([&] {
    require(at(wanted).location.id == 0);
    at(granularity) = kGranularity;
  });
}

hipError_t hipMemAddressReserve(void** result, size_t size, size_t alignment, void*,
                                unsigned long long flags) {
  return call([&] {
    require(result && size && size % kGranularity == 0 && !flags);
    require((alignment & (alignment - 1)) == 0);
    alignment = std::max(alignment, kGranularity);
    const auto start = reinterpret_cast<uintptr_t>(reserve(nullptr, size + alignment));
    *result = reinterpret_cast<void*>((start + alignment - 1) & ~(alignment - 1));
  });
}

hipError_t hipMemAddressFree(void* address, size_t size) {
  return call([&] { require(address && size && munmap(address, size) == 0); });
}

hipError_t hipMemCreate(hipMemGenericAllocationHandle_t* handle, size_t size,
                        const hipMemAllocationProp* properties, unsigned long long flags) {
  return call([&] {
    require(handle && size && size % kGranularity == 0 && !flags);
    require_device(at(properties).location.id);
    if (size > the<Device>().memory_bytes) lacks("allocates more memory than the emulated GPU has");
    const int file = memfd_create("hipMemCreate", MFD_CLOEXEC);
    if (file < 0 || ftruncate(file, size) != 0) lacks("keeps so many handles from hipMemCreate");
    void* bytes = mmap(nullptr, size, PROT_WRITE, MAP_SHARED, file, 0);
    require(bytes != MAP_FAILED, hipErrorOutOfMemory);
    memset(bytes, machine::kPoison, size);
    munmap(bytes, size);
    *handle = new ihipMemGenericAllocationHandle{{}, file, size, *properties};
  });
}

hipError_t hipMemRelease(hipMemGenericAllocationHandle_t handle) {
  return call([&] {
    close(live(handle).file);
    delete handle;
  });
}

hipError_t hipMemGetAllocationPropertiesFromHandle(hipMemAllocationProp* properties,
                                                   hipMemGenericAllocationHandle_t handle) {
  return call([&] { at(properties) = live(handle).properties; });
}

hipError_t hipMemMap(void* address, size_t size, size_t offset,
                     hipMemGenericAllocationHandle_t handle, unsigned long long flags) {
  return call([&] {
    require(address && size && size <= live(handle).size && !offset && !flags);
    require(!find_block(address));
    require(mmap(address, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, handle->file, 0) !=
            MAP_FAILED);
    add_block({static_cast<std::byte*>(address), size, Memory::kMapped, "hipMemMap"});
  });
}

hipError_t hipMemUnmap(void* address, size_t size) {
  return call([&] {
    for_each_mapping(address, size, [](const Block& block) {
      remove_block(block.start);
      reserve(block.start, block.size);
    });
  });
}

hipError_t hipMemSetAccess(void* address, size_t size, const hipMemAccessDesc* access,
                           size_t count) {
  return call([&] {
    require(count == 1 && at(access).location.id == 0);
    for_each_mapping(address, size, [&](const Block& block) {
      set_accessible(block.start, access->flags != hipMemAccessFlagsProtNone);
    });
  });
}
