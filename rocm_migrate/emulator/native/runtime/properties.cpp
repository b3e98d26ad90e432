// What the device says about itself.
#include <climits>
#include <cstdio>
#include <cstring>

#include "device.h"

using namespace runtime;

namespace {

constexpr char kPciBusId[] = "0000:01:00.0";

void describe_textures(hipDeviceProp_t& p) {
  p.maxTexture1D = p.maxSurface1D = p.maxTexture1DMipmap = 16384;
  p.maxTexture1DLinear = INT_MAX;
  p.maxTexture2D[0] = p.maxTexture2D[1] = p.maxSurface2D[0] = p.maxSurface2D[1] = 16384;
  p.maxTexture3D[0] = p.maxTexture3D[1] = p.maxSurface3D[0] = p.maxSurface3D[1] = 16384;
  p.maxTexture3D[2] = p.maxSurface3D[2] = 8192;
}

hipDeviceProp_t properties(int ordinal) {
  require_device(ordinal);
  const Device& device = the<Device>();
  const char* name = device.target.name.c_str();
  const bool is_cdna = device.major == 9;
  hipDeviceProp_t p{};
  // The same name at each width, so that the outputs of two runs can be compared.
  strcpy(p.name, "Emulated AMD GPU");
  memcpy(p.uuid.bytes, "rocm-migrate-gpu", sizeof p.uuid.bytes);
  snprintf(p.gcnArchName, sizeof p.gcnArchName, is_cdna ? "%s:sramecc+:xnack-" : "%s", name);
  p.major = device.major;
  p.minor = device.minor;
  p.pciBusID = 1;

  p.warpSize = device.target.wave_size;
  p.multiProcessorCount = kComputeUnits;
  p.maxThreadsPerBlock = kMaxBlockThreads;
  p.maxThreadsDim[0] = p.maxThreadsDim[1] = p.maxThreadsDim[2] = kMaxBlockThreads;
  p.maxGridSize[0] = INT_MAX;
  p.maxGridSize[1] = p.maxGridSize[2] = 65536;
  p.maxThreadsPerMultiProcessor = 2048;
  p.maxBlocksPerMultiProcessor = 2;
  p.regsPerBlock = p.regsPerMultiprocessor = 65536;
  p.clockRate = 2100000;
  p.clockInstructionRate = 1000000;

  p.totalGlobalMem = device.memory_bytes;
  p.totalConstMem = p.memPitch = INT_MAX;
  p.sharedMemPerBlock = p.sharedMemPerBlockOptin = device.target.shared_bytes;
  p.maxSharedMemoryPerMultiProcessor = device.target.shared_bytes;
  p.sharedMemPerMultiprocessor = device.target.shared_bytes * (kIsHip7 ? 1 : kComputeUnits);
  p.l2CacheSize = p.persistingL2CacheMaxSize = 4 << 20;
  p.memoryClockRate = 1300000;
  p.memoryBusWidth = 384;
  p.textureAlignment = p.surfaceAlignment = p.texturePitchAlignment = kPitchAlignment;
  if (device.has_textures) describe_textures(p);

  p.asyncEngineCount = 8;
  p.canMapHostMemory = p.concurrentKernels = p.concurrentManagedAccess = p.cooperativeLaunch = 1;
  p.deviceOverlap = p.globalL1CacheSupported = p.localL1CacheSupported = p.isLargeBar = 1;
  p.hostNativeAtomicSupported = p.hostRegisterSupported = p.managedMemory = 1;
  p.memoryPoolsSupported = p.streamPrioritiesSupported = 1;
  p.arch.hasGlobalInt32Atomics = p.arch.hasGlobalInt64Atomics = p.arch.hasFloatAtomicAdd = 1;
  p.arch.hasSharedInt32Atomics = p.arch.hasSharedInt64Atomics = p.arch.hasDoubles = 1;
  p.arch.hasGlobalFloatAtomicExch = p.arch.hasSharedFloatAtomicExch = p.arch.has3dGrid = 1;
  p.arch.hasWarpVote = p.arch.hasWarpBallot = p.arch.hasWarpShuffle = 1;
  p.arch.hasThreadFenceSystem = 1;
  return p;
}

size_t attribute_of(const hipDeviceProp_t& p, hipDeviceAttribute_t attribute) {
#define IS(name, value) \
  case hipDeviceAttribute##name: return value
  switch (attribute) {
    IS(AccessPolicyMaxWindowSize, p.accessPolicyMaxWindowSize);
    IS(AsicRevision, p.asicRevision);
    IS(AsyncEngineCount, p.asyncEngineCount);
    IS(CanMapHostMemory, p.canMapHostMemory);
    IS(CanUseHostPointerForRegisteredMem, p.canUseHostPointerForRegisteredMem);
    IS(CanUseStreamWaitValue, 1);
    IS(ClockRate, p.clockRate);
    IS(ComputeCapabilityMajor, p.major);
    IS(ComputeCapabilityMinor, p.minor);
    IS(ComputeMode, p.computeMode);
    IS(ComputePreemptionSupported, p.computePreemptionSupported);
    IS(ConcurrentKernels, p.concurrentKernels);
    IS(ConcurrentManagedAccess, p.concurrentManagedAccess);
    IS(CooperativeLaunch, p.cooperativeLaunch);
    IS(CooperativeMultiDeviceLaunch, p.cooperativeMultiDeviceLaunch);
    IS(CooperativeMultiDeviceUnmatchedBlockDim, p.cooperativeMultiDeviceUnmatchedBlockDim);
    IS(CooperativeMultiDeviceUnmatchedFunc, p.cooperativeMultiDeviceUnmatchedFunc);
    IS(CooperativeMultiDeviceUnmatchedGridDim, p.cooperativeMultiDeviceUnmatchedGridDim);
    IS(CooperativeMultiDeviceUnmatchedSharedMem, p.cooperativeMultiDeviceUnmatchedSharedMem);
    IS(DeviceOverlap, p.deviceOverlap);
    IS(DirectManagedMemAccessFromHost, p.directManagedMemAccessFromHost);
    IS(EccEnabled, p.ECCEnabled);
    IS(FineGrainSupport, 1);
    IS(GlobalL1CacheSupported, p.globalL1CacheSupported);
    IS(HostNativeAtomicSupported, p.hostNativeAtomicSupported);
    IS(HostRegisterSupported, 1);
    IS(ImageSupport, the<Device>().has_textures);
    IS(Integrated, p.integrated);
    IS(IsLargeBar, p.isLargeBar);
    IS(IsMultiGpuBoard, p.isMultiGpuBoard);
    IS(KernelExecTimeout, p.kernelExecTimeoutEnabled);
    IS(L2CacheSize, p.l2CacheSize);
    IS(LocalL1CacheSupported, p.localL1CacheSupported);
    IS(LuidDeviceNodeMask, p.luidDeviceNodeMask);
    IS(ManagedMemory, p.managedMemory);
    IS(MaxBlockDimX, p.maxThreadsDim[0]);
    IS(MaxBlockDimY, p.maxThreadsDim[1]);
    IS(MaxBlockDimZ, p.maxThreadsDim[2]);
    IS(MaxBlocksPerMultiProcessor, p.maxBlocksPerMultiProcessor);
    IS(MaxGridDimX, p.maxGridSize[0]);
    IS(MaxGridDimY, p.maxGridSize[1]);
    IS(MaxGridDimZ, p.maxGridSize[2]);
    IS(MaxPitch, p.memPitch);
    IS(MaxRegistersPerBlock, p.regsPerBlock);
    IS(MaxRegistersPerMultiprocessor, p.regsPerMultiprocessor);
    IS(MaxSharedMemoryPerBlock, p.sharedMemPerBlock);
    IS(MaxSharedMemoryPerMultiprocessor, p.maxSharedMemoryPerMultiProcessor);
    IS(MaxSurface1D, p.maxSurface1D);
    IS(MaxTexture1DLinear, p.maxTexture1DLinear);
    IS(MaxTexture1DMipmap, p.maxTexture1DMipmap);
    IS(MaxTexture1DWidth, p.maxTexture1D);
    IS(MaxTexture2DHeight, p.maxTexture2D[1]);
    IS(MaxTexture2DWidth, p.maxTexture2D[0]);
    IS(MaxTexture3DDepth, p.maxTexture3D[2]);
    IS(MaxTexture3DHeight, p.maxTexture3D[1]);
    IS(MaxTexture3DWidth, p.maxTexture3D[0]);
    IS(MaxTextureCubemap, p.maxTextureCubemap);
    IS(MaxThreadsPerBlock, p.maxThreadsPerBlock);
    IS(MaxThreadsPerMultiProcessor, p.maxThreadsPerMultiProcessor);
    IS(MemoryBusWidth, p.memoryBusWidth);
    IS(MemoryClockRate, p.memoryClockRate);
    IS(MemoryPoolSupportedHandleTypes, p.memoryPoolSupportedHandleTypes);
    IS(MemoryPoolsSupported, 1);
    IS(MultiGpuBoardGroupID, p.multiGpuBoardGroupID);
    IS(MultiprocessorCount, p.multiProcessorCount);
    IS(PageableMemoryAccess, p.pageableMemoryAccess);
    IS(PageableMemoryAccessUsesHostPageTables, p.pageableMemoryAccessUsesHostPageTables);
    IS(PciBusId, p.pciBusID);
    IS(PciDeviceId, p.pciDeviceID);
    IS(PciDomainID, p.pciDomainID);
    IS(PersistingL2CacheMaxSize, p.persistingL2CacheMaxSize);
    IS(PhysicalMultiProcessorCount, p.multiProcessorCount);
    IS(ReservedSharedMemPerBlock, p.reservedSharedMemPerBlock);
    IS(SharedMemPerBlockOptin, p.sharedMemPerBlockOptin);
    IS(SharedMemPerMultiprocessor, p.sharedMemPerMultiprocessor);
    IS(StreamPrioritiesSupported, p.streamPrioritiesSupported);
    IS(SurfaceAlignment, p.surfaceAlignment);
    IS(TextureAlignment, p.textureAlignment);
    IS(TexturePitchAlignment, p.texturePitchAlignment);
    IS(TotalConstantMemory, p.totalConstMem);
    IS(TotalGlobalMem, p.totalGlobalMem);
    IS(UnifiedAddressing, 1);
    IS(VirtualMemoryManagementSupported, 1);
    IS(WallClockRate, 100000);
    IS(WarpSize, p.warpSize);
#if HIP_VERSION >= 70200000
    IS(NumberOfXccs, 1);
#endif
    default:
      if (kIsHip7)
        journal::doubt("The program asks for a device attribute that the emulator lacks.");
      fail(hipErrorInvalidValue);
  }
#undef IS
}

}  // namespace

hipError_t hipGetDeviceProperties(hipDeviceProp_t* result, int device) {
  return call([&] { at(result) = properties(device); });
}

hipError_t hipDeviceGetAttribute(int* value, hipDeviceAttribute_t attribute, int device) {
  return call(
      [&] { at(value) = std::min<size_t>(attribute_of(properties(device), attribute), INT_MAX); });
}

hipError_t hipDeviceComputeCapability(int* major, int* minor, hipDevice_t device) {
  return call([&] {
    at(major) = properties(device).major;
    at(minor) = properties(device).minor;
  });
}

hipError_t hipDeviceGetName(char* name, int length, hipDevice_t device) {
  return call([&] {
    const hipDeviceProp_t p = properties(device);
    require(name && length > 0);
    snprintf(name, length, "%s", p.name);
  });
}

hipError_t hipDeviceGetUuid(hipUUID* uuid, hipDevice_t device) {
  return call([&] { at(uuid) = properties(device).uuid; });
}

hipError_t hipDeviceTotalMem(size_t* bytes, hipDevice_t device) {
  return call([&] { at(bytes) = properties(device).totalGlobalMem; });
}

hipError_t hipDeviceGetPCIBusId(char* id, int length, int device) {
  return call([&] {
    require_device(device);
    require(id && length > 0);
    require(snprintf(id, length, "%s", kPciBusId) < length);
  });
}

hipError_t hipDeviceGetByPCIBusId(int* device, const char* id) {
  return call([&] {
    require(id && strcmp(id, kPciBusId) == 0);
    at(device) = 0;
  });
}
