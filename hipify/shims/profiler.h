// HIP's own return hipErrorNotSupported.
#define hipProfilerStart() hipSuccess
#define hipProfilerStop() hipSuccess
