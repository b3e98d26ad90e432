// A hint, in percent, that AMD GPUs pass over: their shared memory is apart from the cache.
#define cudaSharedmemCarveoutDefault (-1)
#define cudaSharedmemCarveoutMaxL1 0
#define cudaSharedmemCarveoutMaxShared 100
