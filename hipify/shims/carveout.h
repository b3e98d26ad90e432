// A hint, in percent, that AMD GPUs ignore: their shared memory is separate from the cache.
#define cudaSharedmemCarveoutDefault (-1)
#define cudaSharedmemCarveoutMaxL1 0
#define cudaSharedmemCarveoutMaxShared 100
