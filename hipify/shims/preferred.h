// Of two overloads that fit a call equally well, clang takes the one with this attribute.
#define CUDA_TO_HIP_PREFER __attribute__((enable_if(true, "")))
// For the overloads that take CUDA's 32-bit lane mask. A 64-bit mask selects HIP's own.
#define CUDA_TO_HIP_IF_NARROW(Mask) __attribute__((enable_if(sizeof(Mask) <= 4, "")))
