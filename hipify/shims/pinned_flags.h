// C has no default for the flags.
#define hipHostMalloc(address, bytes) hipHostMalloc(address, bytes, hipHostMallocDefault)
