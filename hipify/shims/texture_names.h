#undef cudaMalloc3DArray
#define cudaMalloc3DArray cuda_to_hip::malloc3DArray
#undef cudaMallocArray
#define cudaMallocArray cuda_to_hip::mallocArray
#undef cudaFreeArray
#define cudaFreeArray cuda_to_hip::freeArray
#undef cudaGetChannelDesc
#define cudaGetChannelDesc cuda_to_hip::getChannelDesc
#undef cudaMemcpy2DToArray
#define cudaMemcpy2DToArray cuda_to_hip::memcpy2DToArray
#undef cudaMemcpy2DToArrayAsync
#define cudaMemcpy2DToArrayAsync cuda_to_hip::memcpy2DToArrayAsync
#undef cudaMemcpy2DFromArray
#define cudaMemcpy2DFromArray cuda_to_hip::memcpy2DFromArray
#undef cudaMemcpyToArray
#define cudaMemcpyToArray cuda_to_hip::memcpyToArray
#undef cudaMemcpyFromArray
#define cudaMemcpyFromArray cuda_to_hip::memcpyFromArray
#undef cudaMemcpy3D
#define cudaMemcpy3D cuda_to_hip::memcpy3D
#undef cudaMemcpy3DAsync
#define cudaMemcpy3DAsync cuda_to_hip::memcpy3DAsync
#undef cudaCreateTextureObject
#define cudaCreateTextureObject cuda_to_hip::createTextureObject
#undef cudaCreateSurfaceObject
#define cudaCreateSurfaceObject cuda_to_hip::createSurfaceObject
#undef cudaDestroyTextureObject
#define cudaDestroyTextureObject cuda_to_hip::destroyTextureObject
#undef cudaDestroySurfaceObject
#define cudaDestroySurfaceObject cuda_to_hip::destroySurfaceObject
