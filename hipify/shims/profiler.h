// HIP's functions of these names return hipErrorNotSupported.
#define hipProfilerStart() hipSuccess
#define hipProfilerStop() hipSuccess
