// Work that a stream does at once, or that a graph keeps for later.
#pragma once

#include <functional>
#include <memory>

#include "call.h"

namespace runtime {

struct Work {
  explicit Work(hipGraphNodeType type, std::function<void()> run = [] {}) : run(std::move(run)) {
    params.type = type;
  }

  std::function<void()> run;
  // The parameters that a graph node reports. `run` owns everything that they point to.
  hipGraphNodeParams params{{}, {}, {}, {}};
};

// Each checks its arguments, and fails the current call if they are wrong.
Work kernel_work(const hipKernelNodeParams& params);
Work copy_work(const hipMemcpy3DParms& params);
Work copy_work(void* to, const void* from, size_t size, hipMemcpyKind kind);
Work copy_to_symbol_work(const void* symbol, const void* from, size_t size, size_t offset,
                         hipMemcpyKind kind);
Work copy_from_symbol_work(void* to, const void* symbol, size_t size, size_t offset,
                           hipMemcpyKind kind);
Work fill_work(const hipMemsetParams& params);
Work host_work(const hipHostNodeParams& params);
Work record_work(hipEvent_t event);
Work wait_work(hipEvent_t event);
Work allocation_work(hipMemAllocNodeParams& params);  // Sets params.dptr.
Work free_work(void* address);

}  // namespace runtime
