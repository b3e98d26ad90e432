// Stream-ordered allocation. A pool caches no memory, and has only settings and statistics.
#include "device.h"
#include "memory.h"
#include "streams.h"

struct ihipMemPoolHandle_t : runtime::Handle {
  int reuse_policies[3] = {1, 1, 1};
  uint64_t release_threshold = 0;
  uint64_t used = 0, most_used = 0;
};

namespace runtime {
namespace {

struct Pools {
  ihipMemPoolHandle_t by_default, of_graphs;
  hipMemPool_t current = &by_default;
};

uint64_t& statistic(void* value) { return at(static_cast<uint64_t*>(value)); }

void* allocate_in_order(size_t size, hipMemPool_t pool, hipStream_t stream) {
  live(pool);
  if (!stream_of(stream, hipErrorInvalidHandle).capture || size == 0) {
    return allocate(size, Memory::kDevice, "hipMallocAsync", 0, pool);
  }
  hipMemAllocNodeParams params{};
  params.bytesize = size;
  submit(stream, allocation_work(params));
  return params.dptr;
}

}  // namespace

void count_in_pool(hipMemPool_t pool, ptrdiff_t bytes) {
  if (!Handle::is_live(pool)) return;
  pool->used += bytes;
  pool->most_used = std::max(pool->most_used, pool->used);
}

hipMemPool_t graph_pool() { return &the<Pools>().of_graphs; }

Work allocation_work(hipMemAllocNodeParams& params) {
  require(params.bytesize > 0);
  params.dptr =
      allocate(params.bytesize, Memory::kGraph, "a graph's allocation node", 0, graph_pool());
  Work work(hipGraphNodeTypeMemAlloc, [start = params.dptr] { set_accessible(start, true); });
  work.params.alloc = params;
  return work;
}

Work free_work(void* address) {
  require(find_block(address).has_value());
  Work work(hipGraphNodeTypeMemFree, [address] { release(address); });
  work.params.free.dptr = address;
  return work;
}

}  // namespace runtime

using namespace runtime;

hipError_t hipMallocAsync(void** result, size_t size, hipStream_t stream) {
  return call([&] { at(result) = allocate_in_order(size, the<Pools>().current, stream); });
}

hipError_t hipMallocFromPoolAsync(void** result, size_t size, hipMemPool_t pool,
                                  hipStream_t stream) {
  return call([&] { at(result) = allocate_in_order(size, pool, stream); });
}

hipError_t hipFreeAsync(void* address, hipStream_t stream) {
  return call([&] { submit(stream, free_work(address)); });
}

hipError_t hipDeviceGetDefaultMemPool(hipMemPool_t* pool, int device) {
  return call([&] {
    require_device(device);
    at(pool) = &the<Pools>().by_default;
  });
}

hipError_t hipDeviceGetMemPool(hipMemPool_t* pool, int device) {
  return call([&] {
    require(device == 0);
    at(pool) = the<Pools>().current;
  });
}

hipError_t hipDeviceSetMemPool(int device, hipMemPool_t pool) {
  return call([&] {
    require(device == 0);
    the<Pools>().current = &live(pool);
  });
}

hipError_t hipMemPoolCreate(hipMemPool_t* pool, const hipMemPoolProps* properties) {
  return call([&] {
    require(pool && at(properties).allocType == hipMemAllocationTypePinned);
    require(properties->location.type == hipMemLocationTypeDevice && properties->location.id == 0);
    *pool = new ihipMemPoolHandle_t;
  });
}

hipError_t hipMemPoolDestroy(hipMemPool_t pool) {
  return call([&] {
    Pools& pools = the<Pools>();
    require(&live(pool) != &pools.by_default);
    if (pools.current == pool) pools.current = &pools.by_default;
    delete pool;
  });
}

hipError_t hipMemPoolTrimTo(hipMemPool_t pool, size_t) {
  return call([&] { live(pool); });
}

hipError_t hipMemPoolSetAccess(hipMemPool_t pool, const hipMemAccessDesc* access, size_t count) {
  return call([&] {
    live(pool);
    require(count <= 1, hipErrorInvalidDevice);
    if (count) require(at(access).location.id == 0);
  });
}

hipError_t hipMemPoolGetAccess(hipMemAccessFlags* flags, hipMemPool_t pool, hipMemLocation* where) {
  return call([&] {
    live(pool);
    require(at(where).id == 0);
    at(flags) = hipMemAccessFlagsProtReadWrite;
  });
}

hipError_t hipMemPoolSetAttribute(hipMemPool_t pool, hipMemPoolAttr attribute, void* value) {
  return call([&] {
    live(pool);
    switch (attribute) {
      case hipMemPoolReuseFollowEventDependencies:
      case hipMemPoolReuseAllowOpportunistic:
      case hipMemPoolReuseAllowInternalDependencies:
        pool->reuse_policies[attribute - 1] = at(static_cast<int*>(value));
        break;
      case hipMemPoolAttrReleaseThreshold: pool->release_threshold = statistic(value); break;
      case hipMemPoolAttrReservedMemHigh:
      case hipMemPoolAttrUsedMemHigh:
        require(statistic(value) == 0);
        pool->most_used = 0;
        break;
      default: fail(hipErrorInvalidValue);
    }
  });
}

hipError_t hipMemPoolGetAttribute(hipMemPool_t pool, hipMemPoolAttr attribute, void* value) {
  return call([&] {
    live(pool);
    switch (attribute) {
      case hipMemPoolReuseFollowEventDependencies:
      case hipMemPoolReuseAllowOpportunistic:
      case hipMemPoolReuseAllowInternalDependencies:
        at(static_cast<int*>(value)) = pool->reuse_policies[attribute - 1];
        break;
      case hipMemPoolAttrReleaseThreshold: statistic(value) = pool->release_threshold; break;
      case hipMemPoolAttrReservedMemCurrent:
      case hipMemPoolAttrUsedMemCurrent: statistic(value) = pool->used; break;
      case hipMemPoolAttrReservedMemHigh:
      case hipMemPoolAttrUsedMemHigh: statistic(value) = pool->most_used; break;
      default: fail(hipErrorInvalidValue);
    }
  });
}

hipError_t hipDeviceGetGraphMemAttribute(int device, hipGraphMemAttributeType attribute,
                                         void* value) {
  return call([&] {
    require_device(device);
    const bool is_peak =
        attribute == hipGraphMemAttrUsedMemHigh || attribute == hipGraphMemAttrReservedMemHigh;
    statistic(value) = is_peak ? graph_pool()->most_used : graph_pool()->used;
  });
}

hipError_t hipDeviceGraphMemTrim(int device) {
  return call([&] { require_device(device); });
}
