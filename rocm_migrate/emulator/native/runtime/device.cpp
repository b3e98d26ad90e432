// Choosing and setting up the device, its peers, and the driver API's contexts.
#include "device.h"

#include <dlfcn.h>
#include <unistd.h>

#include <cstdlib>

#include "memory.h"
#include "streams.h"

struct ihipCtx_t {};

namespace runtime {

Device::Device() {
  const char* name = getenv("ROCM_MIGRATE_EMULATOR_ARCH");
  if (!name) journal::unchecked("The emulator must be started by `rocm-migrate emulate`.");
  target = machine::target_named(name);
  // A name is "gfx", the major version, and one character each for the minor version and stepping.
  const size_t length = target.name.size();
  major = std::stoi(target.name.substr(3, length - 5));
  minor = target.name[length - 2] - '0';
  has_textures = major != 9 || minor < 4;
  const size_t host_bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  memory_bytes = std::min(size_t{8} << 30, host_bytes / 2 >> 20 << 20);
}

}  // namespace runtime

using namespace runtime;

namespace {

// With one device there is one context, and only the depth of its stack can differ.
thread_local int pushed_contexts = 1;

size_t& limit_of(hipLimit_t limit) {
  require(limit < hipLimitRange);
  if (limit == hipLimitStackSize) return the<Device>().stack_limit;
  require(limit == hipLimitMallocHeapSize, hipErrorUnsupportedLimit);
  return the<Device>().heap_limit;
}

}  // namespace

hipError_t hipInit(unsigned flags) {
  return call([&] { require(flags == 0); });
}

hipError_t hipRuntimeGetVersion(int* version) {
  return call([&] { at(version) = HIP_VERSION; });
}

hipError_t hipDriverGetVersion(int* version) { return hipRuntimeGetVersion(version); }

hipError_t hipGetProcAddress(const char* name, void** function, int, uint64_t,
                             hipDriverProcAddressQueryResult* status) {
  return call([&] {
    require(name && function);
    std::string symbol = name;
    if (symbol == "hipGetDeviceProperties" || symbol == "hipChooseDevice") symbol += "R0600";
    *function = dlsym(dlopen("libamdhip64.so", RTLD_LAZY), symbol.c_str());
    offer(status, *function ? HIP_GET_PROC_ADDRESS_SUCCESS : HIP_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);
    require(*function != nullptr);
  });
}

hipError_t hipGetDeviceCount(int* count) {
  return call([&] { at(count) = 1; });
}

hipError_t hipGetDevice(int* device) {
  return call([&] { at(device) = 0; });
}

hipError_t hipSetDevice(int device) {
  return call([&] {
    if (device > 0) journal::doubt("The program asks for a second GPU, and the emulator has one.");
    require_device(device);
  });
}

hipError_t hipSetValidDevices(int* devices, int count) {
  return call([&] {
    require(count >= 0 && count <= 1);
    if (count) require_device(at(devices));
  });
}

hipError_t hipDeviceGet(hipDevice_t* device, int ordinal) {
  return call([&] {
    require_device(ordinal);
    at(device) = 0;
  });
}

hipError_t hipChooseDevice(int* device, const hipDeviceProp_t* wanted) {
  return hipGetDevice(wanted ? device : nullptr);
}

hipError_t hipDeviceSynchronize() {
  return call([] { forbid_during_any_capture(hipErrorStreamCaptureUnsupported); });
}

hipError_t hipDeviceReset() {
  return call([] { release_all(); });
}

hipError_t hipSetDeviceFlags(unsigned flags) {
  return call([&] {
    const unsigned schedule = flags & hipDeviceScheduleMask;
    require((schedule & (schedule - 1)) == 0);
    require(!(flags & ~(hipDeviceScheduleMask | hipDeviceMapHost | hipDeviceLmemResizeToMax)));
    the<Device>().flags = schedule;
  });
}

hipError_t hipGetDeviceFlags(unsigned* flags) {
  return call([&] { at(flags) = the<Device>().flags; });
}

hipError_t hipDeviceGetLimit(size_t* value, hipLimit_t limit) {
  return call([&] { at(value) = limit_of(limit); });
}

hipError_t hipDeviceSetLimit(hipLimit_t limit, size_t value) {
  return call([&] { limit_of(limit) = value; });
}

hipError_t hipDeviceSetCacheConfig(hipFuncCache_t config) {
  return call([&] { require(config <= hipFuncCachePreferEqual); });
}

hipError_t hipDeviceGetCacheConfig(hipFuncCache_t* config) {
  return call([&] { at(config) = hipFuncCachePreferNone; });
}

hipError_t hipDeviceSetSharedMemConfig(hipSharedMemConfig config) {
  return call([&] { require(config <= hipSharedMemBankSizeEightByte); });
}

hipError_t hipDeviceGetSharedMemConfig(hipSharedMemConfig* config) {
  return call([&] { at(config) = hipSharedMemBankSizeFourByte; });
}

hipError_t hipProfilerStart() { return refuse(hipErrorNotSupported); }
hipError_t hipProfilerStop() { return hipProfilerStart(); }

// ---- Peers ----

hipError_t hipDeviceCanAccessPeer(int* can_access, int device, int peer) {
  return call([&] {
    at(can_access) = 0;
    require(device == peer, hipErrorInvalidDevice);
  });
}

hipError_t hipDeviceEnablePeerAccess(int, unsigned) { return refuse(hipErrorInvalidDevice); }
hipError_t hipDeviceDisablePeerAccess(int) { return refuse(hipErrorInvalidDevice); }
hipError_t hipDeviceGetP2PAttribute(int*, hipDeviceP2PAttr, int, int) {
  return refuse(hipErrorInvalidDevice);
}

// ---- Contexts ----

hipError_t hipDevicePrimaryCtxRetain(hipCtx_t* context, hipDevice_t device) {
  return call([&] {
    require_device(device);
    at(context) = &the<ihipCtx_t>();
  });
}

hipError_t hipDevicePrimaryCtxRelease(hipDevice_t device) {
  return call([&] { require_device(device); });
}

hipError_t hipCtxCreate(hipCtx_t* context, unsigned, hipDevice_t device) {
  return call([&] {
    require(device == 0);
    at(context) = &the<ihipCtx_t>();
    ++pushed_contexts;
  });
}

hipError_t hipCtxDestroy(hipCtx_t context) {
  return call([&] {
    require(context != nullptr);
    if (pushed_contexts > 0) --pushed_contexts;
  });
}

hipError_t hipCtxPushCurrent(hipCtx_t context) {
  return call([&] {
    require(context != nullptr, hipErrorInvalidContext);
    ++pushed_contexts;
  });
}

hipError_t hipCtxPopCurrent(hipCtx_t* context) {
  return call([&] {
    require(pushed_contexts > 0, hipErrorInvalidContext);
    --pushed_contexts;
    offer(context, &the<ihipCtx_t>());
  });
}

hipError_t hipCtxSetCurrent(hipCtx_t context) {
  return call([&] {
    if (pushed_contexts > 0) --pushed_contexts;
    if (context) ++pushed_contexts;
  });
}

hipError_t hipCtxGetCurrent(hipCtx_t* context) { return hipDevicePrimaryCtxRetain(context, 0); }
hipError_t hipCtxGetDevice(hipDevice_t* device) { return hipGetDevice(device); }
hipError_t hipCtxSynchronize() { return refuse(hipErrorNotSupported); }
