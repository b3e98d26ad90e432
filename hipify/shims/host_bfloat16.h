// HIP 6's bfloat16 header includes the warp functions, which only hipcc can compile.
#if !defined(__HIP__) && HIP_VERSION_MAJOR < 7
#define HIP_INCLUDE_HIP_AMD_DETAIL_WARP_FUNCTIONS_H
#undef HIP_ENABLE_WARP_SYNC_BUILTINS
#endif
