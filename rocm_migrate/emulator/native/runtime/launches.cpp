// Launching kernels.
#include <algorithm>
#include <cstring>
#include <utility>

#include "code.h"
#include "device.h"
#include "streams.h"

namespace runtime {
namespace {

struct Configuration {
  dim3 grid, block;
  size_t shared_bytes;
  hipStream_t stream;
};

// A stack, because the arguments of one launch may make another.
std::vector<Configuration>& configurations() {
  static thread_local auto* stack = new std::vector<Configuration>;
  return *stack;
}

// All that a launch needs, copied, so that a graph can run it later.
struct Prepared {
  hipFunction_t function;
  machine::Launch launch;
  std::vector<std::byte> bytes;
  std::vector<void*> arguments;  // These point into `bytes`.
};

uint64_t volume(dim3 size) { return uint64_t{size.x} * size.y * size.z; }

void check_sizes(const ihipModuleSymbol_t& function, dim3 grid, dim3 block, size_t shared_bytes,
                 bool is_cooperative) {
  // Many programs never look at the result of a launch, so a refusal is also a warning.
  const auto demand = [&](bool condition, hipError_t error, const char* problem) {
    if (condition) return;
    warn("The launch of " + function.name + " was refused with " + hipGetErrorName(error) + ": " +
         problem + ".");
    fail(error);
  };
  const machine::Kernel& kernel = *function.kernel;
  const hipError_t bad_size = kIsHip7 ? hipErrorInvalidConfiguration : hipErrorInvalidValue;
  demand(std::max({uint64_t{grid.x} * block.x, uint64_t{grid.y} * block.y,
                   uint64_t{grid.z} * block.z}) <= UINT32_MAX,
         hipErrorInvalidConfiguration, "ROCm allows fewer than 2^32 threads in each dimension");
  demand(volume(grid) && volume(block), bad_size, "its grid or its block is empty");
  demand(shared_bytes + kernel.static_shared_bytes <= the<Device>().target.shared_bytes,
         hipErrorInvalidValue, "it needs more shared memory than a block can have on this GPU");
  demand(volume(block) <= kMaxBlockThreads, bad_size, "its block has more than 1,024 threads");
  demand(volume(block) <= kernel.max_block_threads, hipErrorLaunchFailure,
         "its block has more threads than its __launch_bounds__ allow");
  if (!is_cooperative) return;
  const uint64_t most = occupancy(kernel, volume(block), shared_bytes).best_grid_size;
  // A real GPU has many more compute units, so a fixed grid that is too large here may fit there.
  constexpr uint64_t kMostUnitsOfAnyGpu = 304;
  demand(volume(grid) <= most / kComputeUnits * kMostUnitsOfAnyGpu,
         hipErrorCooperativeLaunchTooLarge, "its blocks cannot all run at once on any AMD GPU");
}

void pack_arguments(Prepared& prepared, void** arguments, void** extra) {
  const auto& layout = prepared.function->kernel->arguments;
  require(!(arguments && extra) && (arguments || extra || layout.empty()));
  size_t given = SIZE_MAX;
  if (extra) {
    require(extra[0] == HIP_LAUNCH_PARAM_BUFFER_POINTER &&
            extra[2] == HIP_LAUNCH_PARAM_BUFFER_SIZE && extra[4] == HIP_LAUNCH_PARAM_END);
    given = at(static_cast<size_t*>(extra[3]));
  }
  if (!layout.empty()) prepared.bytes.resize(layout.back().offset + layout.back().size);
  for (size_t i = 0; i < layout.size(); ++i) {
    const auto [offset, size] = layout[i];
    prepared.arguments.push_back(prepared.bytes.data() + offset);
    if (offset >= given) continue;
    const void* value = extra ? static_cast<std::byte*>(extra[1]) + offset : arguments[i];
    memcpy(prepared.arguments.back(), value, std::min<size_t>(size, given - offset));
  }
  prepared.launch.arguments = prepared.bytes;
}

void announce(const ihipModuleSymbol_t& function) {
  journal::kernel_launched(function.name.c_str());
  if (!machine::only_ends(*function.kernel)) return;
  warn("The kernel " + function.name +
       " does nothing. If it should, look for an #if on __CUDA_ARCH__, which HIP does not define.");
}

void run(const Prepared& prepared) {
  ihipModuleSymbol_t& function = live(prepared.function, hipErrorInvalidHandle);
  if (!std::exchange(function.was_launched, true)) announce(function);
  journal::now_running(function.name.c_str());
  machine::run(*function.kernel, prepared.launch);
  journal::now_running("");
}

Work launch_work(const hipKernelNodeParams& params, size_t shared_bytes, bool is_cooperative) {
  const dim3 grid = params.gridDim, block = params.blockDim;
  const auto prepared = std::make_shared<Prepared>();
  prepared->function = &function_of(params.func);
  check_sizes(*prepared->function, grid, block, shared_bytes, is_cooperative);
  pack_arguments(*prepared, params.kernelParams, params.extra);
  prepared->launch.grid = {grid.x, grid.y, grid.z};
  prepared->launch.block = {block.x, block.y, block.z};
  prepared->launch.dynamic_shared_bytes = shared_bytes;
  prepared->launch.cooperative = is_cooperative;
  prepared->launch.other_streams = has_created_streams();

  Work work(hipGraphNodeTypeKernel, [prepared] { run(*prepared); });
  work.params.kernel = {block,
                        nullptr,
                        params.func,
                        grid,
                        prepared->arguments.data(),
                        prepared->launch.dynamic_shared_bytes};
  return work;
}

void launch(const void* kernel, const Configuration& how, void** arguments, void** extra = nullptr,
            bool is_cooperative = false) {
  stream_of(how.stream, hipErrorInvalidValue);
  const hipKernelNodeParams params{how.block, extra,     const_cast<void*>(kernel),
                                   how.grid,  arguments, 0};
  submit(how.stream, launch_work(params, how.shared_bytes, is_cooperative));
}

void record(hipEvent_t event, hipStream_t stream) {
  if (event) submit(stream, record_work(event));
}

}  // namespace

Work kernel_work(const hipKernelNodeParams& params) {
  return launch_work(params, params.sharedMemBytes, false);
}

}  // namespace runtime

using namespace runtime;

hipError_t __hipPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes,
                                      hipStream_t stream) {
  return call([&] { configurations().push_back({grid, block, shared_bytes, stream}); });
}

hipError_t __hipPopCallConfiguration(dim3* grid, dim3* block, size_t* shared_bytes,
                                     hipStream_t* stream) {
  return call([&] {
    require(!configurations().empty(), hipErrorMissingConfiguration);
    const Configuration how = configurations().back();
    configurations().pop_back();
    *grid = how.grid;
    *block = how.block;
    *shared_bytes = how.shared_bytes;
    *stream = how.stream;
  });
}

hipError_t hipLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                           size_t shared_bytes, hipStream_t stream) {
  return call([&] { launch(kernel, {grid, block, shared_bytes, stream}, arguments); });
}

hipError_t hipExtLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                              size_t shared_bytes, hipStream_t stream, hipEvent_t start,
                              hipEvent_t stop, int) {
  return call([&] {
    record(start, stream);
    launch(kernel, {grid, block, shared_bytes, stream}, arguments);
    record(stop, stream);
  });
}

hipError_t hipLaunchCooperativeKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                                      unsigned shared_bytes, hipStream_t stream) {
  return call(
      [&] { launch(kernel, {grid, block, shared_bytes, stream}, arguments, nullptr, true); });
}

hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned grid_x, unsigned grid_y,
                                 unsigned grid_z, unsigned block_x, unsigned block_y,
                                 unsigned block_z, unsigned shared_bytes, hipStream_t stream,
                                 void** arguments, void** extra) {
  const Configuration how{
      {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes, stream};
  return call([&] { launch(&live(function, hipErrorInvalidHandle), how, arguments, extra); });
}

hipError_t hipModuleLaunchCooperativeKernel(hipFunction_t function, unsigned grid_x,
                                            unsigned grid_y, unsigned grid_z, unsigned block_x,
                                            unsigned block_y, unsigned block_z,
                                            unsigned shared_bytes, hipStream_t stream,
                                            void** arguments) {
  const Configuration how{
      {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes, stream};
  return call(
      [&] { launch(&live(function, hipErrorInvalidHandle), how, arguments, nullptr, true); });
}

// This call gives the size of the grid in threads, not in blocks.
EXPORTED hipError_t hipExtModuleLaunchKernel(hipFunction_t function, uint32_t x, uint32_t y,
                                             uint32_t z, uint32_t block_x, uint32_t block_y,
                                             uint32_t block_z, size_t shared_bytes,
                                             hipStream_t stream, void** arguments, void** extra,
                                             hipEvent_t start, hipEvent_t stop, uint32_t) {
  return call([&] {
    require(block_x && block_y && block_z, hipErrorInvalidConfiguration);
    if (x % block_x || y % block_y || z % block_z) lacks("launches a grid with partial blocks");
    const dim3 grid(x / block_x, y / block_y, z / block_z), block(block_x, block_y, block_z);
    record(start, stream);
    launch(&live(function, hipErrorInvalidHandle), {grid, block, shared_bytes, stream}, arguments,
           extra);
    record(stop, stream);
  });
}

// Libraries that were built against older headers, such as MIGraphX, call it by its C++ name.
EXPORTED decltype(hipExtModuleLaunchKernel)
    _Z24hipExtModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_j
    __attribute__((alias("hipExtModuleLaunchKernel")));

#if HIP_VERSION_MAJOR >= 7
hipError_t hipLaunchKernelExC(const hipLaunchConfig_t* config, const void* kernel,
                              void** arguments) {
  return call([&] {
    bool is_cooperative = false;
    for (unsigned i = 0; i < at(config).numAttrs; ++i) {
      const hipLaunchAttribute& attribute = config->attrs[i];
      is_cooperative |= attribute.id == hipLaunchAttributeCooperative && attribute.val.cooperative;
    }
    launch(kernel, {config->gridDim, config->blockDim, config->dynamicSmemBytes, config->stream},
           arguments, nullptr, is_cooperative);
  });
}
#endif
