// Questions about a pointer, and advice about managed memory.
#include <map>

#include "device.h"
#include "memory.h"
#include "streams.h"

using namespace runtime;

namespace {

// Kept for a whole allocation, where ROCm keeps it for each page.
struct Advice {
  int read_mostly = 0;
  int preferred_location = hipInvalidDeviceId;
  int last_prefetch = hipInvalidDeviceId;
  int accessed_by = hipInvalidDeviceId;
};
struct AdviceByBlock : std::map<const void*, Advice> {};

Block block_of(const void* address, hipError_t error = hipErrorInvalidValue) {
  const std::optional<Block> block = find_block(address);
  require(block.has_value(), error);
  return *block;
}

Advice& advice_for(const void* address, size_t size) {
  require(size > 0 && fits(address, size));
  return the<AdviceByBlock>()[block_of(address).start];
}

void require_location(int device) {
  if (device != hipCpuDeviceId) require_device(device);
}

template <typename T>
void store(void* data, T value) {
  at(static_cast<T*>(data)) = value;
}

void get_attribute(void* data, hipPointer_attribute attribute, void* address) {
  const Block block = block_of(address);
  switch (attribute) {
    case HIP_POINTER_ATTRIBUTE_MEMORY_TYPE:
      return store<unsigned>(data, block.is_on_host() ? hipMemoryTypeHost : hipMemoryTypeDevice);
    case HIP_POINTER_ATTRIBUTE_HOST_POINTER: require(block.is_on_host()); [[fallthrough]];
    case HIP_POINTER_ATTRIBUTE_DEVICE_POINTER: return store(data, address);
    case HIP_POINTER_ATTRIBUTE_IS_MANAGED: return store(data, block.memory == Memory::kManaged);
    case HIP_POINTER_ATTRIBUTE_DEVICE_ORDINAL: return store(data, 0);
    case HIP_POINTER_ATTRIBUTE_RANGE_START_ADDR: return store(data, block.start);
    case HIP_POINTER_ATTRIBUTE_RANGE_SIZE: return store<unsigned>(data, block.size);
    case HIP_POINTER_ATTRIBUTE_MAPPED: return store(data, true);
    case HIP_POINTER_ATTRIBUTE_ACCESS_FLAGS: return store(data, block.flags);
    default: lacks("asks for pointer attribute " + std::to_string(attribute));
  }
}

}  // namespace

hipError_t hipPointerGetAttributes(hipPointerAttribute_t* result, const void* address) {
  return call([&] {
    require(result && (address || kIsHip7));
    *result = {};
    result->type = hipMemoryTypeUnregistered;
    result->device = hipInvalidDeviceId;
    const std::optional<Block> block = find_block(address);
    if (!block) return;
    result->device = 0;
    result->isManaged = block->memory == Memory::kManaged;
    result->type = result->isManaged     ? hipMemoryTypeManaged
                   : block->is_on_host() ? hipMemoryTypeHost
                                         : hipMemoryTypeDevice;
    result->devicePointer = const_cast<void*>(address);
    result->hostPointer = block->is_on_host() ? result->devicePointer : nullptr;
    result->allocationFlags = block->flags;
  });
}

hipError_t hipPointerGetAttribute(void* data, hipPointer_attribute attribute,
                                  hipDeviceptr_t address) {
  return call([&] { get_attribute(data, attribute, address); });
}

hipError_t hipMemGetAddressRange(hipDeviceptr_t* start, size_t* size, hipDeviceptr_t address) {
  return call([&] {
    const Block block = block_of(address, hipErrorNotFound);
    offer(start, block.start);
    offer(size, block.size);
  });
}

hipError_t hipMemPtrGetInfo(void* address, size_t* size) {
  return call([&] { at(size) = block_of(address).size; });
}

hipError_t hipHostGetDevicePointer(void** result, void* address, unsigned flags) {
  return call([&] {
    require(flags == 0 && find_block(address));
    at(result) = address;
  });
}

hipError_t hipHostGetFlags(unsigned* flags, void* address) {
  return call([&] {
    require(block_of(address).is_on_host());
    at(flags) = block_of(address).flags;
  });
}

hipError_t hipMemPrefetchAsync(const void* address, size_t size, int device, hipStream_t stream) {
  return call([&] {
    require(address && size);
    stream_of(stream);
    require_location(device);
    if (!find_block(address)) return require(device == hipCpuDeviceId, hipErrorNotSupported);
    advice_for(address, size).last_prefetch = device;
  });
}

hipError_t hipMemAdvise(const void* address, size_t size, hipMemoryAdvise advice, int device) {
  return call([&] {
    if (advice > hipMemAdviseUnsetReadMostly) require_location(device);
    Advice& kept = advice_for(address, size);
    switch (advice) {
      case hipMemAdviseSetReadMostly: kept.read_mostly = 1; break;
      case hipMemAdviseUnsetReadMostly: kept.read_mostly = 0; break;
      case hipMemAdviseSetPreferredLocation: kept.preferred_location = device; break;
      case hipMemAdviseUnsetPreferredLocation: kept.preferred_location = hipInvalidDeviceId; break;
      case hipMemAdviseSetAccessedBy: kept.accessed_by = device; break;
      case hipMemAdviseUnsetAccessedBy: kept.accessed_by = hipInvalidDeviceId; break;
      default: break;
    }
  });
}

#if HIP_VERSION >= 70100000
static int ordinal_of(hipMemLocation location) {
  return location.type == hipMemLocationTypeDevice ? location.id : hipCpuDeviceId;
}

hipError_t hipMemPrefetchAsync_v2(const void* address, size_t size, hipMemLocation location,
                                  unsigned, hipStream_t stream) {
  return hipMemPrefetchAsync(address, size, ordinal_of(location), stream);
}

hipError_t hipMemAdvise_v2(const void* address, size_t size, hipMemoryAdvise advice,
                           hipMemLocation location) {
  return hipMemAdvise(address, size, advice, ordinal_of(location));
}
#endif

hipError_t hipMemRangeGetAttribute(void* data, size_t data_size, hipMemRangeAttribute attribute,
                                   const void* address, size_t size) {
  return call([&] {
    require(data_size >= sizeof(int));
    const Advice& kept = advice_for(address, size);
    switch (attribute) {
      case hipMemRangeAttributeReadMostly: return store(data, kept.read_mostly);
      case hipMemRangeAttributePreferredLocation: return store(data, kept.preferred_location);
      case hipMemRangeAttributeLastPrefetchLocation: return store(data, kept.last_prefetch);
      case hipMemRangeAttributeAccessedBy:
        store(data, kept.accessed_by);
        std::fill_n(static_cast<int*>(data) + 1, data_size / sizeof(int) - 1, hipInvalidDeviceId);
        return;
      default: lacks("asks for memory range attribute " + std::to_string(attribute));
    }
  });
}

hipError_t hipStreamAttachMemAsync(hipStream_t stream, void* address, size_t size, unsigned flags) {
  return call([&] {
    stream_of(stream);
    require(flags == hipMemAttachGlobal || flags == hipMemAttachHost ||
            (flags == hipMemAttachSingle && stream));
    require(size == 0 || size == block_of(address).size);
  });
}
