// The attributes of a kernel, and how many of its blocks fit on the device.
#include <algorithm>
#include <climits>

#include "code.h"
#include "device.h"

namespace runtime {

static int rounded_up(int value, int step) { return (value + step - 1) / step * step; }

Occupancy occupancy(const machine::Kernel& kernel, int block_size, size_t dynamic_shared_bytes) {
  constexpr int kSimdsPerUnit = 4;
  const Device& device = the<Device>();
  const bool is_cdna = device.major == 9;
  const int halves = !is_cdna && kernel.wave_size == 64 ? 2 : 1;
  const int registers = is_cdna ? 512 : 1536 / halves, step = is_cdna ? 8 : 24 / halves;
  const int used = rounded_up(std::max<int>(kernel.vector_registers, 1), step);
  const int waves = kSimdsPerUnit * std::clamp(registers / used, 1, is_cdna ? 8 : 16);
  const int threads = waves * kernel.wave_size;
  const size_t shared = kernel.static_shared_bytes + dynamic_shared_bytes;
  const int by_shared = shared ? device.target.shared_bytes / shared : INT_MAX;

  const int whole_waves = rounded_up(block_size, kernel.wave_size);
  const int best = std::min(threads, whole_waves);
  return {std::min(threads / whole_waves, by_shared), best,
          kComputeUnits * std::min(threads / best, by_shared)};
}

}  // namespace runtime

using namespace runtime;

namespace {

hipFuncAttributes attributes_of(const void* function) {
  const machine::Kernel& kernel = *function_of(function).kernel;
  const Device& device = the<Device>();
  hipFuncAttributes result{};
  result.binaryVersion = result.ptxVersion = device.major * 10 + device.minor;
  result.localSizeBytes = kernel.private_bytes;
  result.sharedSizeBytes = kernel.static_shared_bytes;
  result.maxDynamicSharedSizeBytes = device.target.shared_bytes - kernel.static_shared_bytes;
  result.maxThreadsPerBlock = kernel.max_block_threads;
  result.numRegs = kernel.vector_registers;
  return result;
}

int attribute_of(const hipFuncAttributes& all, hipFunction_attribute attribute) {
  switch (attribute) {
    case HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK: return all.maxThreadsPerBlock;
    case HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES: return all.sharedSizeBytes;
    case HIP_FUNC_ATTRIBUTE_CONST_SIZE_BYTES: return all.constSizeBytes;
    case HIP_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES: return all.localSizeBytes;
    case HIP_FUNC_ATTRIBUTE_NUM_REGS: return all.numRegs;
    case HIP_FUNC_ATTRIBUTE_PTX_VERSION: return all.ptxVersion;
    case HIP_FUNC_ATTRIBUTE_BINARY_VERSION: return all.binaryVersion;
    case HIP_FUNC_ATTRIBUTE_CACHE_MODE_CA: return all.cacheModeCA;
    case HIP_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES: return all.maxDynamicSharedSizeBytes;
    case HIP_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT: return all.preferredShmemCarveout;
    default: fail(hipErrorInvalidValue);
  }
}

}  // namespace

hipError_t hipFuncGetAttributes(hipFuncAttributes* attributes, const void* kernel) {
  return call([&] { at(attributes) = attributes_of(kernel); });
}

hipError_t hipFuncGetAttribute(int* value, hipFunction_attribute attribute, hipFunction_t kernel) {
  return call([&] {
    at(value) = attribute_of(attributes_of(&live(kernel, hipErrorInvalidHandle)), attribute);
  });
}

hipError_t hipFuncSetAttribute(const void* kernel, hipFuncAttribute attribute, int value) {
  return call([&] {
    const int most_shared = attributes_of(kernel).maxDynamicSharedSizeBytes;
    if (attribute == hipFuncAttributeMaxDynamicSharedMemorySize) {
      require(value >= 0 && value <= most_shared);
    } else if (attribute == hipFuncAttributePreferredSharedMemoryCarveout) {
      require(value >= -1 && value <= 100);
    }
  });
}

hipError_t hipFuncSetCacheConfig(const void* kernel, hipFuncCache_t config) {
  return kernel ? hipDeviceSetCacheConfig(config) : refuse(hipErrorInvalidDeviceFunction);
}

hipError_t hipFuncSetSharedMemConfig(const void* kernel, hipSharedMemConfig config) {
  return kernel ? hipDeviceSetSharedMemConfig(config) : refuse(hipErrorInvalidDeviceFunction);
}

hipError_t hipOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* function,
                                                        int block_size, size_t shared_bytes) {
  return call([&] {
    const machine::Kernel& kernel = *function_of(function).kernel;
    require(block_size > 0);
    const bool is_possible = block_size <= static_cast<int>(kMaxBlockThreads);
    at(blocks) = is_possible ? occupancy(kernel, block_size, shared_bytes).blocks_per_unit : 0;
  });
}

hipError_t hipOccupancyMaxPotentialBlockSize(int* grid_size, int* block_size, const void* function,
                                             size_t shared_bytes, int limit) {
  return call([&] {
    if (limit <= 0 || limit > static_cast<int>(kMaxBlockThreads)) limit = kMaxBlockThreads;
    const Occupancy found = occupancy(*function_of(function).kernel, limit, shared_bytes);
    at(grid_size) = found.best_grid_size;
    at(block_size) = found.best_block_size;
  });
}

hipError_t hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* function,
                                                                 int size, size_t shared,
                                                                 unsigned) {
  return hipOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, size, shared);
}

hipError_t hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, hipFunction_t function,
                                                              int size, size_t shared) {
  return hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
      blocks, static_cast<const void*>(function), size, shared, 0);
}

hipError_t hipModuleOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks,
                                                                       hipFunction_t function,
                                                                       int size, size_t shared,
                                                                       unsigned) {
  return hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, size, shared);
}

hipError_t hipModuleOccupancyMaxPotentialBlockSize(int* grid, int* block, hipFunction_t function,
                                                   size_t shared, int limit) {
  return hipOccupancyMaxPotentialBlockSize(grid, block, static_cast<const void*>(function), shared,
                                           limit);
}

hipError_t hipModuleOccupancyMaxPotentialBlockSizeWithFlags(int* grid, int* block,
                                                            hipFunction_t function, size_t shared,
                                                            int limit, unsigned) {
  return hipModuleOccupancyMaxPotentialBlockSize(grid, block, function, shared, limit);
}
